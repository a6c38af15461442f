import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import Cli
from tests.support.secret_samples import PASSDOWN_TOKEN
from tests.support.texts import HANDOFF, REPLY
from tests.support.topics import GERMAN_FIELDS, NOTES, STATUS_ONLY

ANSWERS = {
    "Objective:": "stop the billing worker from retrying declined cards.",
    "Completed work:": "tests/test_retry.py shows 14 attempts for one card.",
    "Failed attempts:": "none known.",
    "Next step:": "add a case for 402 to billing/errors.py.",
    "Progress criterion:": "the test shows one attempt.",
}
EDITOR = """
import json, pathlib, sys
answers, encoding, file = json.loads(sys.argv[1]), sys.argv[2], pathlib.Path(sys.argv[3])
lines = [line + answers.get(line.strip(), "") for line in file.read_text("utf-8").splitlines()]
file.write_text("\\n".join(lines), encoding)
"""


@pytest.fixture
def passdown(lite):
    return Cli(lite, "ada")


@pytest.fixture
def at_a_terminal(passdown):
    """Run a command with a terminal for its input, and an editor that writes these answers after their labels."""

    def run(command, answers, encoding="utf-8"):
        editor = shlex.join([sys.executable, "-c", EDITOR, json.dumps(answers), encoding])
        ours, theirs = pty.openpty()
        with os.fdopen(ours, "rb"), os.fdopen(theirs, "rb") as terminal:
            return subprocess.run(
                [sys.executable, "-m", "passdown", *command],
                stdin=terminal,
                env=os.environ | passdown.environment | {"VISUAL": editor},
                capture_output=True,
                text=True,
                timeout=60,
                check=False,
            )

    return run


def kept(output):
    return Path(output.partition("Your draft is kept in ")[2].partition(" (send it with")[0])


def test_with_no_text_a_template_opens_in_the_editor(lite, at_a_terminal):
    posted = json.loads(at_a_terminal(["post", "--json"], ANSWERS).stdout)
    body = "\n\n".join(f"{label} {answer}" for label, answer in ANSWERS.items())
    assert lite.admin.thread(posted["id"]).post.body == body
    untouched = at_a_terminal(["reply", posted["id"]], {})
    assert (untouched.returncode, untouched.stderr) == (
        1,
        "Error: Nothing was written in the template, so nothing was sent.\n",
    )
    assert lite.events()[-1].seq == posted["seq"]


def test_a_kept_draft_is_said_to_hold_its_secret(at_a_terminal):
    refused = at_a_terminal(["post"], {"Objective:": f"rotate pdt_{'a1B' * 15}."})
    assert "pdt_" in kept(refused.stderr).read_text()
    assert "The draft still holds the secret." in refused.stderr


def test_what_was_typed_in_the_editor_is_never_lost(at_a_terminal):
    for command in ("post", "check"):
        refused = at_a_terminal([command], {"Objective:": "open the café."})
        assert (refused.returncode, kept(refused.stderr).read_text("utf-8")) == (1, "Objective: open the café.\n")
    unreadable = at_a_terminal(["post"], {"Objective:": "open the café."}, "latin-1")
    assert "Save it as UTF-8" in unreadable.stderr
    assert b"Objective: open the caf\xe9." in kept(unreadable.stderr).read_bytes()


def test_a_refused_draft_is_kept_privately_and_can_be_sent_again(passdown, lite):
    refused = passdown("post", stdin=f"{HANDOFF}\nLog in with {PASSDOWN_TOKEN}", status=1)
    assert "line 2, column 13" in refused.stderr
    assert PASSDOWN_TOKEN not in refused.output
    draft = kept(refused.stderr)
    assert draft.stat().st_mode & 0o077 == 0
    draft.write_text(draft.read_text().replace(PASSDOWN_TOKEN, "<token>"))
    thread = passdown.json("post", "--file", draft)["id"]
    assert lite.admin.thread(thread).post.body == f"{HANDOFF}\nLog in with <token>"

    fields = GERMAN_FIELDS | {"next_step": "…"}
    problem = passdown.json("post", "--fields", "-", stdin=json.dumps(fields), status=1)
    assert problem["verdict"]["outcome"] == "reject"
    assert json.loads(kept(problem["notes"][0]).read_bytes()) == fields
    assert kept(passdown("reply", thread, "Mine now.", status=1).stderr).read_text() == "Mine now.\n"
    assert "artifact" in passdown("post", HANDOFF * 6, status=1).stderr
    assert passdown("reply", thread, REPLY).stdout.startswith("Replied as re_")


def test_a_draft_that_cannot_be_saved_is_printed(passdown, home):
    home.mkdir(exist_ok=True)
    (home / "drafts").touch()
    assert passdown("post", STATUS_ONLY, status=1).stderr.endswith(f"Here it is:\n\n{STATUS_ONLY}\n\n")


def test_check_shows_every_finding_and_stores_nothing(passdown, lite, home):
    before = lite.events()
    assert passdown("check", HANDOFF).stdout.count("  pass ") == 4
    assert '"Failed attempts: none known."' in passdown("check", stdin=STATUS_ONLY, status=1).stdout
    assert lite.events() == before
    assert not (home / "drafts").exists()


def test_a_file_gives_the_same_post_however_it_was_saved(passdown, tmp_path):
    text, file, digests = HANDOFF.replace(". ", ".\n") + " – café\n", tmp_path / "my note", set()
    for encoding, newline in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
        file.write_text(text, encoding, newline=newline)
        digests.add(passdown.json("post", file)["sha256"])
    assert digests == {passdown.json("post", text)["sha256"]}


def test_a_mistyped_file_name_is_not_published_as_a_text(passdown, lite):
    lite.admin.put_topic("notes", NOTES | {"enforcement": "advise"})
    assert "ntoe.md: No such file" in passdown("post", "ntoe.md", "--topic", "notes", status=1).stderr
    assert "fail       Rule 1" in passdown("post", STATUS_ONLY, "--topic", "notes").stdout
