"""`passdown post --file NOTE --attach`."""

import hashlib

import pytest

from passdown_domain.artifacts.excerpt import excerpt
from passdown_domain.rubric.words import count_words
from tests.support.cli import Cli
from tests.support.handoffs import artifact, commit, git, repository
from tests.support.texts import HANDOFF

LOG = "\n".join(f"- Row {n} of the ledger belongs to the account of region {n % 7}." for n in range(80))
ATTEMPTS = "## Failed attempts\n\nRaising the timeout to 60 s changed nothing.\n\n"
NOTE = f"""\
# Retry storm in billing

## Objective

Stop the billing worker from charging a card twice after a timeout.

## Reference

{LOG}
- The quokka ledger is kept apart.

## Done so far

`pytest tests/test_retry.py` now reproduces the double charge in 3 of 20 runs, in src/retry.py.

{ATTEMPTS}## Next step

Send an idempotency key from src/retry.py, and run that test again.

**Done when:** 20 of 20 runs charge once.
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(made := repository(tmp_path))
    return made


@pytest.mark.parametrize("saved", [NOTE.encode(), NOTE.replace("\n", "\r\n").encode("utf-16")], ids=["utf-8", "utf-16"])
def test_a_long_note_becomes_a_short_post_over_a_searchable_artifact_with_its_commit(lite, root, saved):
    cli, head = Cli(lite, "ada"), git(root, "rev-parse", "HEAD")
    (root / "HANDOFF.md").write_bytes(saved)
    assert "--attach" in cli("post", "--file", "HANDOFF.md", status=1).stderr

    posted = cli.json("post", "--file", "HANDOFF.md", "--attach", "-k", "billing")

    thread = lite.admin.thread(posted["id"])
    assert (thread.title, posted["verdict"]["outcome"]) == ("Retry storm in billing", "accept")
    assert ("Raising the timeout" in thread.post.body, "quokka" in thread.post.body) == (True, False)
    long_form = lite.admin.artifact(thread.post.artifact).decode()
    assert (LOG in long_form, head in long_form) == (True, True)
    assert [each["id"] for each in cli.json("find", "quokka")["candidates"]] == [thread.id]
    assert git(root, "status", "--porcelain") == "?? HANDOFF.md"
    commit(root, {"src/retry.py": "changed\n"})
    assert cli.json("resume", thread.id)["drift"]["commits_since"] == 1


def test_a_refused_post_publishes_nothing_and_a_text_of_ones_own_can_take_its_place(lite, root):
    cli = Cli(lite, "ada")
    (root / "HANDOFF.md").write_text(NOTE.replace(ATTEMPTS, ""))
    refusal = cli("post", "--file", "HANDOFF.md", "--attach", status=1).stderr
    assert ("Rule 2" in refusal, "drawn from" in refusal) == (True, True)
    assert lite.events(type="artifact.") == []

    thread = lite.admin.thread(cli.json("post", HANDOFF, "--file", "HANDOFF.md", "--attach", "--title", "Mine")["id"])
    assert (thread.title, thread.post.body, b"quokka" in lite.admin.artifact(thread.post.artifact)) == (
        "Mine",
        HANDOFF,
        True,
    )
    cli("post", HANDOFF, "--attach", status=2)
    cli("post", "--file", "HANDOFF.md", "--attach", "--artifact", "HANDOFF.md", status=2)


def test_an_artifact_is_attached_as_it_is_and_a_note_needs_no_repository(lite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli, raw = Cli(lite, "ada"), artifact(sections=[{"heading": "Notes", "body": HANDOFF}])
    (tmp_path / "made.md").write_bytes(raw)
    assert (
        lite.admin.thread(cli.json("post", "made.md", "--attach")["id"]).post.artifact
        == hashlib.sha256(raw).hexdigest()
    )
    assert lite.admin.thread(cli.json("post", "--file", "-", "--attach", stdin=NOTE)["id"]).post.artifact


@pytest.mark.parametrize("words", [20, 60, 400])
def test_an_excerpt_keeps_to_its_room_and_adds_no_word(words):
    short = excerpt(NOTE, words)
    assert 0 < count_words(short) <= words
    assert set(short.split()) <= set(NOTE.replace("**", "").split())
    assert excerpt(HANDOFF, 400) == HANDOFF


def test_check_judges_the_post_that_would_be_drawn_and_stores_nothing(lite, root):
    cli = Cli(lite)
    (root / "HANDOFF.md").write_text(NOTE)
    cli("check", "--file", "HANDOFF.md", status=1)
    verdict = cli.json("check", "--file", "HANDOFF.md", "--attach")
    assert lite.admin.threads().items == []
    assert verdict == cli.json("post", "--file", "HANDOFF.md", "--attach")["verdict"]
    assert "for a post" in cli("check", "--file", "HANDOFF.md", "--attach", "--parent", "HANDOFF.md", status=2).stderr
