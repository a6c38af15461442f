"""The report, and its Markdown."""

from datetime import timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from passdown.cli.commands.inbox.report import literal
from passdown.errors import Refusal
from passdown.server.features.inbox import report
from passdown_domain.text import one_line
from tests.support.cli import Cli
from tests.support.servers import NOON

HOUR = 3600
DAY = 24 * HOUR


def a_week(app):
    """Returns the time at which the period starts."""
    lead, ada, bo = map(app.join, ("lead", "ada", "bo"))

    def take(client, title, ttl_seconds=DAY):
        return client.claim(f"thread:{lead.add(title).id}", ttl_seconds=ttl_seconds)

    ada.status(take(ada, "Before the period"), "done")
    blocked = take(ada, "Blocked")
    ada.status(blocked, "blocked", "No account.")
    app.clock.move(HOUR)
    since = app.clock.now
    ada.status(ada.claim([f"thread:{lead.add(title).id}" for title in ("Done", "Done with it")]), "done")
    reopened = lead.add("Reopened")
    lead.close_thread(reopened, "done")
    lead.reopen_thread(reopened)
    lead.approve(bo.submit(take(bo, "Approved")).conversation.submission)
    bo.ask(lead.add("Asked"), "Which?", to="ada")
    taken = take(ada, "Taken over", 60)
    take(ada, "Lapsed", 1.5 * HOUR)
    base = lead.add("Abandoned")
    lead.add("Stranded", after=base)
    app.clock.move(HOUR)
    lead.close_thread(base, "abandoned")
    bo.status(bo.claim(taken.resources, ttl_seconds=DAY), "working", "Half *way*.")
    ada.status(blocked, "blocked", "Still no account.")
    app.clock.move(HOUR)
    bo.submit(take(bo, "In review"))
    app.clock.move(HOUR)
    return since


def test_it_says_what_was_finished_by_whom_and_what_is_stuck_for_how_long(app):
    since = a_week(app)
    found = app.join("rex", "reader").report(since)
    assert [(each.label, each.by, each.approved_by) for each in found.done] == [
        ("Done", "ada", None),
        ("Done with it", "ada", None),
        ("Approved", "bo", "lead"),
    ]
    assert [(each.label, each.by) for each in found.abandoned] == [("Abandoned", "lead")]
    assert [(each.label, each.reason, each.seconds / HOUR, each.by, each.to, each.note) for each in found.stuck] == [
        ("Blocked", "blocked", 4, "ada", None, "Still no account."),
        ("Asked", "question", 3, "bo", "ada", None),
        ("Stranded", "stranded", 2, "lead", None, None),
        ("Lapsed", "lease_lost", 1.5, "ada", None, None),
        ("In review", "review", 1, "bo", None, None),
    ]
    assert [(each.label, each.holder, each.seconds / HOUR) for each in found.under_way] == [("Taken over", "bo", 2)]
    assert [(each.label, each.by, each.previous_holder) for each in found.takeovers] == [("Taken over", "bo", "ada")]
    app.sweep()
    assert app.admin.report(since) == found

    earlier = app.admin.report(NOON, since + timedelta(seconds=1))
    assert [each.label for each in earlier.done] == ["Before the period", "Done", "Done with it", "Approved"]
    assert [each.label for each in earlier.stuck] == ["Blocked", "Asked"]
    assert ([each.holder for each in earlier.under_way], earlier.takeovers) == (["ada", "ada"], [])


def test_a_list_that_is_cut_says_so_and_a_period_cannot_run_backward(lite, monkeypatch):
    monkeypatch.setattr(report, "LISTED_MAX", 2)
    for title in ("One", "Two", "Three"):
        lite.admin.close_thread(lite.admin.add(title), "done")
    found = lite.admin.report("0001-01-01")
    assert ([each.label for each in found.done], found.truncated) == (["Two", "Three"], ["done"])
    assert "This list is cut short." in Cli(lite)("report", "--since", "2026-01-01").stdout
    assert lite.admin.report("2000-01-01", "2001-01-01").done == lite.admin.report("2999-01-01").done == []
    with pytest.raises(Refusal, match="before `since`"):
        lite.admin.report("2026-03-02", "2026-03-01")


def test_the_command_warns_of_a_period_that_has_not_begun(lite):
    cli = Cli(lite)
    assert "--since is in the future" in cli("report", "--since", "2026-03-05").stderr
    assert "future" not in cli("report", "--since", "2026-03-01").stderr


def test_the_command_prints_markdown_and_nothing_else(lite):
    since, cli = a_week(lite), Cli(lite)
    text = cli("report", "--since", since.isoformat()).stdout
    assert [line for line in text.splitlines() if line.startswith("## ")] == [
        "## Finished (3)",
        "## Abandoned (1)",
        "## Stuck (5)",
        "## Under way (1)",
        "## Takeovers (1)",
    ]
    assert text.startswith("# Work from ")
    assert "`): for 4h, blocked by ada. Last note: Still no account.\n" in text
    assert "`): bo, for 2h. Last note: `Half *way*.`\n" in text
    assert "## Stuck" in cli("report", "--since", "monday").stdout


PIECES = [*"*_`~#[]()<>!\\&;|@:./-+1 \n$=", "www", "a", "com", "amp", "語", "\x1b", "http"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join).filter(str.strip))
@example("[click](https://example.com)")
@example("Ping @channel about #12")
@example("See example.com")
@example("1. First")
def test_a_title_stays_text_and_can_neither_link_nor_mention(title):
    tokens = MarkdownIt("commonmark").enable(["strikethrough", "table"]).parse(f"- {literal(title)} (x)")
    assert [each.tag for each in tokens] == ["ul", "li", "p", "", "p", "li", "ul"]
    parts = tokens[3].children
    assert "".join(each.content for each in parts) == f"{one_line(title)} (x)"
    assert {each.type for each in parts} <= {"text", "code_inline"}
    outside = "".join(each.content for each in parts if each.type == "text")
    assert not any(sign in outside for sign in ("@", "#", "://", ".com", "<"))
