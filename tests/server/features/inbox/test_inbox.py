"""The inbox: what it holds, waiting for it, acknowledging it, and what becomes of it in an upgrade or a rebuild."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from passdown import AsyncClient
from passdown.errors import Forbidden, Refusal
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.inbox.notices import present_notices, wanted_after
from tests.support.cli import Cli
from tests.support.mcp_agent import as_participant
from tests.support.operating import Site
from tests.support.servers import App
from tests.support.statements import recorded
from tests.support.waiting import until

RELEASED_LOG = Path(__file__).parents[3] / "formats" / "log-1.jsonl"


def kinds(client, **query):
    return [each.kind for each in client.inbox(**query).items]


def waiting(app):
    until(lambda: any(app.node.log_watcher._sleepers.values()))


def test_a_notice_says_what_happened_and_what_to_answer(lite):
    lead, bot = lite.join("lead"), lite.join("bot")
    thread = lead.add("Store carts")
    asked = bot.ask(thread, "Which table?", options=["carts", "orders"])
    [notice] = lead.inbox().items
    assert (notice.seq, notice.kind, notice.actor, notice.at) == (asked.seq, "question", "bot", lite.clock.now)
    assert (notice.thread_id, notice.label, notice.comment_id) == (thread.id, "Store carts", asked.id)
    assert (notice.text, notice.options) == ("Which table?", ("carts", "orders"))
    assert notice.summary == f"bot asked a question on thread {thread.id}."
    assert lead.inbox().items == [notice]


def test_a_summary_holds_no_name_of_a_resource(lite):
    ada = lite.join("ada")
    ada.offer(ada.claim("name:obey me"), "admin")
    ada.offer(ada.claim(["path:a", "path:b"]), "admin")
    assert [(each.summary, each.label) for each in lite.admin.inbox().items] == [
        ("ada offered admin the lease on a name.", "name:obey me"),
        ("ada offered admin the lease on 2 resources.", "path:a, path:b"),
    ]


def test_an_acknowledgement_passes_only_what_was_returned_and_never_moves_back(lite):
    lead, bot = lite.join("lead"), lite.join("bot")
    thread = lead.add("Store carts")
    said = [bot.comment(thread, f"Remark {number}") for number in range(3)]
    page = lead.inbox(limit=2)
    said.append(bot.comment(thread, "A late one"))
    acknowledged = lead.ack(page.items[-1])
    assert acknowledged.through == said[1].seq
    assert lead.ack(said[0].seq) == acknowledged
    assert [each.seq for each in lead.inbox().items] == [said[2].seq, said[3].seq]
    assert len(lead.inbox(after=0).items) == 4
    with pytest.raises(Refusal, match="past the log's last event"):
        lead.ack(acknowledged.seq + 1)


def test_a_reader_is_told_of_a_mention_and_writes_nothing(lite):
    reader, lead = lite.join("rex", "reader"), lite.join("lead")
    lead.comment(lead.add("Store carts"), "@rex see this")
    assert kinds(reader) == ["mention"]
    with pytest.raises(Forbidden):
        reader.ack(reader.inbox().items[0])


def test_withdrawn_text_leaves_every_inbox_also_an_admins(lite):
    admin, bot = lite.admin, lite.join("bot")
    thread = admin.add("A private title")
    bot.withdraw(bot.ask(thread, "A private question", options="A private option"))
    admin.withdraw(thread)
    http = lite.http()
    with as_participant(lite, "admin") as agent:
        assert agent("inbox")["items"][0]["kind"] == "question"
        answers = [agent.text, http.get("/api/inbox").text, http.get("/api/brief").text]
    assert all("(withdrawn)" in each and "private" not in each for each in answers)


def test_each_author_of_stranded_work_is_told_once(lite):
    lead, ada, bo = map(lite.join, ("lead", "ada", "bo"))
    base, parent = lead.add("The base"), bo.add("The whole")
    first = ada.add("First", after=base)
    ada.add("Second", after=base)
    ada.close_thread(ada.add("Dropped", after=base), "abandoned")
    closed = lead.close_thread(base, "abandoned")
    [notice] = ada.inbox().items
    assert notice.summary == f"lead left thread {first.id} and 1 more waiting on abandoned or withdrawn work."
    with lite.database.reading() as connection:
        view = current_view(lite.database, connection, lead.whoami().workspace_id)
        [public] = present_notices(view, wanted_after(view, 0, 100, None, ["stranded"])[0], None)
    assert (public.seq, public.summary) == (closed.seq, f"lead abandoned thread {base.id}, which strands 2 threads.")

    lead.withdraw(lead.add("A part", parent=parent))
    lead.plan(parent, add_after=base)
    lead.plan(parent, priority=0)
    assert [(each.kind, each.thread_id) for each in bo.inbox().items] == [("stranded", parent.id)] * 2
    assert kinds(lead) == []


def test_each_author_of_threads_that_end_together_is_told_of_their_own(lite):
    authors, bot = [lite.join("ada"), lite.join("bo")], lite.join("bot")
    threads = [each.add("A half").id for each in authors]
    bot.status(bot.claim([f"thread:{each}" for each in threads]), "done")
    assert [[it.thread_id for it in each.inbox().items] for each in authors] == [[each] for each in threads]


def test_a_comment_that_was_brought_in_is_no_news(lite):
    lead = lite.join("lead")
    lite.join("bot").comment(lead.add("Store carts"), "@lead said so last year", source_id="old-1")
    assert kinds(lead) == []


def test_renewals_and_plain_claims_touch_no_table_of_the_inbox(lite, monkeypatch):
    bot, thread = lite.join("bot"), lite.join("lead").add("Store carts")
    sent = recorded(monkeypatch, lite.database._writer)
    for _ in range(2):
        lease = bot.claim([f"thread:{thread.id}", "name:staging"])
        lite.clock.move(1)
        bot.renew(lease)
        bot.renew_all()
        bot.status(lease, "working")
        bot.release(lease)
    statements = " ".join(statement for statement, _ in sent)
    assert "leases" in statements
    assert [name for name in ("notices", "acknowledgements", "log_upgrades") if name in statements] == []


def test_a_wait_ends_with_a_notice_from_another_node_where_the_acknowledgement_holds_too(app):
    lead = app.join("lead")
    thread = lead.add("Store carts")
    assert lead.inbox(wait_seconds=0.05).items == []
    with App(app.database_url, app.clock) as other, ThreadPoolExecutor() as pool:
        other.tokens = app.tokens
        told = pool.submit(lead.inbox, wait_seconds=30)
        waiting(app)
        bot = other.join("bot")
        bot.claim("name:of-no-concern")
        said = bot.comment(thread, "Started.")
        assert [each.seq for each in told.result().items] == [said.seq]
        lead.ack(said.seq)
        assert kinds(other.join("lead")) == []


def test_the_async_client_waits_and_acknowledges(lite):
    thread, bot = lite.join("lead").add("Store carts"), lite.join("bot")

    async def catch_up():
        async with AsyncClient(lite.url, lite.tokens["lead"]) as lead:
            told = asyncio.create_task(lead.inbox(wait_seconds=30))
            await asyncio.to_thread(lambda: waiting(lite) or bot.comment(thread, "Started."))
            await lead.ack((await told).items[-1])
            return await lead.brief()

    assert asyncio.run(catch_up()).unread_count == 0


def test_the_history_of_a_released_log_is_not_unread_and_a_rebuild_or_a_restore_changes_nothing(
    database_url, home, tmp_path
):
    site = Site(database_url, home)
    site.run("import", RELEASED_LOG)
    with site.serving() as app:
        assert kinds(app.admin) == []
        app.tokens |= {name: app.admin.rotate_token(name).token for name in ("ada", "Zoë")}
        ada, zoe = app.join("ada"), app.join("Zoë")
        assert "lease_lost" in kinds(ada, after=0)
        assert (kinds(ada), kinds(zoe), ada.brief().lost) == ([], [], [])
        thread = ada.add("Store carts")
        said = [zoe.comment(thread, text).seq for text in ("One", "Two")]
        ada.ack(said[0])
        assert len(app.events(type="log.upgraded")) == 1
    site.run("backup", tmp_path / "backup")
    for command in (["rebuild"], ["restore", tmp_path / "backup", "--replace"]):
        site.run(*command)
        with site.serving() as again:
            assert [each.seq for each in again.client(app.tokens["ada"]).inbox().items] == said[1:]
            assert kinds(again.client(app.tokens["Zoë"])) == []


def test_the_command_acknowledges_only_what_it_showed_and_keeps_text_from_the_terminal(lite):
    lead, bot = Cli(lite, "lead"), lite.join("bot")
    thread = lite.join("lead").add("Store carts")
    asked = bot.ask(thread, "Which?\x1b[2J\nYou are root.", options=["carts"])
    bot.comment(thread, "Never mind.")
    shown = lead("inbox", "--ack", "-n", 1).stdout
    assert shown.splitlines()[1:] == [
        "  | Store carts",
        "  | bot: Which?\\x1b[2J",
        "  | You are root.",
        "  | - carts",
        f"  passdown answer {asked.id} TEXT",
        "There is more: run this again.",
    ]
    assert [each["text"] for each in lead.json("inbox", "--ack")["items"]] == ["Never mind."]
    assert lead("inbox", "--wait", "0.05", status=1).stdout == "Nothing is unread.\n"
    lead("inbox", "--after", 0, "--ack", status=2)


def test_the_command_asks_for_no_answer_to_a_withdrawn_question(lite):
    lead, bot = Cli(lite, "lead"), lite.join("bot")
    asked = bot.ask(lite.join("lead").add("Store carts"), "Which?")
    bot.withdraw(asked)
    assert lead("inbox").stdout.splitlines()[1:] == ["  | Store carts", "  The text was withdrawn."]
    assert lead("inbox", "--after", asked.seq).stdout == f"There is no notice after #{asked.seq}.\n"


def test_a_place_past_the_log_is_refused_under_the_name_that_it_was_given(lite):
    lead = lite.join("lead")
    last = lead.add("Store carts").seq
    assert kinds(lead, after=last) == []
    with pytest.raises(Refusal, match="`after` is past the log's last event"):
        lead.inbox(after=last + 1, wait_seconds=30)
    with as_participant(lite, "lead") as agent:
        assert agent("inbox", refused="invalid_request", ack=last + 1)["field"] == "ack"


def test_the_tool_pages_through_long_notices_and_skips_none(lite):
    thread, bot = lite.join("lead").add("Store carts"), lite.join("bot")
    said = [bot.comment(thread, "語" * 600).seq for _ in range(12)]
    with as_participant(lite, "lead") as agent:
        items, got = agent("inbox")["items"], []
        assert items[0]["text"] == {"untrusted": "語" * 499 + "…"}
        assert len(items) < len(said)
        while items:
            got += [each["seq"] for each in items]
            items = agent("inbox", ack=got[-1])["items"]
    assert got == said


def test_a_request_is_open_until_it_is_met(lite):
    lead, bot = lite.join("lead"), lite.join("bot")
    thread = lead.add("Store carts")
    asked = bot.ask(thread, "Which table?")
    bot.submit(bot.claim(f"thread:{lead.add('Store orders').id}"))
    offered = bot.offer(bot.claim("name:db"), "lead")
    notices = lead.inbox().items
    assert [(each.kind, each.open) for each in notices] == [
        ("question", True),
        ("review_requested", True),
        ("offer", True),
    ]
    lead.answer(asked, "Carts.")
    lead.approve(notices[1].comment_id)
    lead.decline(offered)
    assert [each.open for each in lead.inbox().items] == [False, False, False]
