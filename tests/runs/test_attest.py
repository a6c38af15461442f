"""`passdown attest` as a process, and its runs in the other commands, the tools and the pages."""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from passdown import Client, Unreachable
from passdown.errors import Invalid, NotFound
from tests.cli.test_run import PASSDOWN, Shell
from tests.support.cli import Cli
from tests.support.handoffs import artifact, commit, git
from tests.support.mcp_agent import as_participant, over_stdio
from tests.support.pages import Visitor, words
from tests.support.servers import clean_environment
from tests.support.texts import HANDOFF, REPLY

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def ada(lite, shop, monkeypatch):
    """Her commands run in this process, and what they start writes to pytest's descriptors."""
    monkeypatch.chdir(shop)
    return Cli(lite, "ada")


@pytest.fixture
def environment(ada, home):
    return clean_environment(home=home) | ada.environment


@pytest.fixture
def start(environment):
    def started(script):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*PASSDOWN, "attest", "--", "sh", "-c", script], env=environment, **pipes)

    return started


def last(lite):
    return lite.admin.observations(order="desc").items[0]


def test_a_run_is_cited_and_follows_the_code_through_two_clones(lite, ada, shop, clone, monkeypatch):
    thread, bo, reviewer = ada.json("post", HANDOFF)["id"], Cli(lite, "bo"), clone(shop)
    (shop / "src/retry.py").write_text("two\n")
    run = ada.json("attest", "--path", "src", "--", "cat", "src/retry.py")["id"]
    assert f"{run}: `cat src/retry.py` passed" in ada("reply", thread, REPLY).stderr
    ada("claim", thread)
    ada("status", "working", "--cite", "last")
    ada("submit", "--cite", "last")

    def seen(by, *command):
        [cited] = by.json(*command)["evidence"]
        return cited["applies_here"], cited["standing"], cited["differing"]

    monkeypatch.chdir(reviewer / "src")
    assert seen(bo, "resume", thread) == seen(bo, "show", thread) == (False, "invalidated", ["src/retry.py"])
    assert "does not apply here. 1 file differs.\n  differs: src/retry.py" in bo("show", thread).stdout
    assert "has no run" in bo("reply", thread, REPLY, "--cite", "last", status=1).stderr
    commit(shop, {"src/retry.py": "two\n", "README.md": "Elsewhere\n"})
    git(reviewer, "pull", "-q")
    assert seen(bo, "resume", thread) == (True, "certified", [])
    assert "  | $ cat src/retry.py\n  | two" in bo("resume", thread).stdout
    monkeypatch.chdir(shop.parent)
    assert seen(bo, "resume", thread) == (None, "uncertified", [])
    assert seen(bo, "resume", thread, "--target-repo", reviewer)[0] is True


def test_a_measurement_is_never_certified_beside_its_changed_file(lite, ada, shop):
    service = lite.admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="v1")
    made = ada.json("observe", service.id, "p99", "212", "ms", "-m", "wrk", "--path", "src/retry.py")
    thread = ada.json("post", HANDOFF, "--cite", made["id"])["id"]
    assert f"{made['id']} applies here" in ada("resume", thread).stdout
    (shop / "src/retry.py").write_text("slower\n")
    for command in (["resume", thread], ["show", thread], ["observations"], ["observations", made["id"]]):
        shown = ada(*command).stdout
        assert ("certified" in shown, "does not apply here" in shown or "invalidated" in shown) == (False, True)


def test_nor_is_one_that_is_tied_to_no_files_beside_a_changed_source(lite, ada, shop):
    service = lite.admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="v1")
    made = lite.admin.observe(service, "p99", 212, "ms", method="wrk")
    note = artifact(head=git(shop, "rev-parse", "HEAD"), source_refs=["src/retry.py"])
    thread = lite.admin.post(HANDOFF, cites=made.id, artifact=lite.admin.publish(note).sha256).id
    assert "is certified" in ada("resume", thread).stdout
    commit(shop, {"src/retry.py": "slower\n"})
    shown = ada("resume", thread).stdout
    assert ("certified" in shown, "measure again" in shown) == (False, True)
    assert [each["standing"] for each in ada.json("resume", thread)["evidence"]] == ["uncertified"]


def test_the_tool_ties_a_measurement_to_files_where_it_has_a_working_copy(lite, ada, shop, home):
    service = lite.admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="v1")
    measured = {"apparatus_id": service.id, "quantity": "p99", "value": "2.50", "unit": "ms", "method": "wrk"}
    with over_stdio(shop, url=lite.url, token=lite.tokens["ada"], home=home) as agent:
        made, again = (agent("observe", **measured, paths=["src"], idempotency_key="once") for _ in range(2))
        assert (made["applies_here"], made["measurement"]["value"], again) == (True, {"untrusted": "2.50"}, made)
        (shop / "src/retry.py").write_text("slower\n")
        assert agent("show", id=made["id"])["differing"] == {"untrusted": ["src/retry.py"]}
        assert agent("observe", **measured, paths=["nowhere"], refused="invalid_request")["field"] == "paths"
    with as_participant(lite, "ada") as remote:
        assert "passdown mcp" in remote("observe", **measured, paths=["src"], refused="invalid_request")["detail"]
    assert len(lite.admin.observations().items) == 1


def test_a_run_is_withdrawn_by_its_id(ada):
    run = ada.json("attest", "--", "echo", "a customer's name")["id"]
    ada("withdraw", run[:9])
    assert "customer" not in ada("observations", run).stdout


def test_the_tools_judge_by_their_working_copy_and_the_pages_claim_nothing(lite, ada, shop, home):
    thread = ada.json("post", HANDOFF)["id"]
    run = ada.json("attest", "--", "echo", "<b>12</b> passed")["id"]
    with over_stdio(shop, url=lite.url, token=lite.tokens["ada"], home=home) as agent:
        assert agent("reply", thread_id=thread, body=REPLY)["latest_run"]["id"] == run
        agent("status", lease_id=agent("claim", resource=thread)["id"], state="working", cites=["last"])
        assert agent("resume", id=thread)["evidence"][0]["applies_here"] is True
        (shop / "new.py").touch()
        for cited in (agent("show", id=thread)["evidence"][0], agent("show", id=run), *agent("observations")["items"]):
            assert (cited["applies_here"], cited["differing"]) == (False, {"untrusted": ["new.py"]})
            assert cited["run"]["output"] == {"untrusted": "<b>12</b> passed"}
    with Visitor(lite) as visitor:
        page = visitor.sign_in().get(f"/threads/{thread}")
    assert f"3 files at commit {git(shop, 'rev-parse', 'HEAD')[:12]}" in words(page)
    assert ("&lt;b&gt;12" in page.text, "<b>12" in page.text, "ertified" in words(page)) == (True, False, False)


def test_bytes_input_and_status_pass_through(lite, start):
    process = start(r"cat; printf '\033[31mred\033[0m' >&2; exit 7")
    out, err = process.communicate(b"\0\xff\r\n")
    assert (process.returncode, out, err.startswith(b"\x1b[31mred\x1b[0m")) == (7, b"\0\xff\r\n", True)
    assert (last(lite).run.exit_status, last(lite).run.output) == (7, "\\x00\ufffd\nred")


def test_a_signal_reaches_the_command_and_the_run_is_recorded(lite, start):
    with start("echo ready; sleep 60") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
    assert process.returncode == last(lite).run.exit_status == 143


def test_endless_output_ends_with_its_reader(lite, start):
    with start("exec yes") as process:
        assert process.stdout.read(10**6) == b"y\n" * 500_000
        process.stdout.close()
        assert process.wait(30) == 141
    assert 3900 < len(last(lite).run.output) <= 4000


def test_what_stays_in_the_background_is_neither_awaited_nor_stopped(ada):
    left = int(ada.json("attest", "--", "sh", "-c", "sleep 60 & echo $!")["run"]["output"])
    assert "sleep" in subprocess.run(["ps", "-o", "args=", "-p", str(left)], capture_output=True, text=True).stdout
    os.kill(left, signal.SIGKILL)


def test_a_command_on_a_terminal_has_one_and_can_be_suspended_and_interrupted(lite, environment, shop):
    script = "test -t 1 && echo $((6 * 7)); while read word; do echo got-$word; done"
    thread = lite.admin.post(HANDOFF).id
    with closing(Shell(environment, shop)) as shell:
        shell.type(f"{shlex.join([*PASSDOWN, 'attest', '--', 'sh', '-c', script])}\n", "42\r\n")
        shell.type("\x1a", then="Stopped")
        shell.type("fg\n", then="done")
        shell.type("two\n", then="got-two")
        shell.type("\x03", then="failed with status 130")
        shell.type(f"{shlex.join([*PASSDOWN, 'reply', thread, REPLY])}\n", then="Cite it?")
        shell.type("y\n", then="Replied")
    assert [each.run.output for each in lite.admin.thread(thread).evidence] == ["42\ngot-two"]


def test_words_mean_what_they_do_to_a_shell(ada, shop):
    attest = partial(ada.json, "attest", "--")
    (script := shop / "a=b").write_text('echo "$GREETING" "$@"\n')
    attest("./a=b", status=126)
    script.chmod(0o755)
    assert attest("GREETING=hi", "./a=b", "$HOME;", "--json")["run"]["output"] == "hi $HOME; --json"
    typed = attest("GREETING=hi there", "./a=b", "x=y z")["run"]["command"]
    assert subprocess.run(["sh", "-c", typed], capture_output=True, text=True).stdout == "hi there x=y z\n"
    assert "not found" in attest("no-such-command", status=127)["run"]["output"]
    assert "after --" in ada("attest", "true", status=2).stderr
    assert "Add the command" in ada("attest", "--", "A=1", status=2).stderr


@pytest.mark.parametrize("command", [["attest"], ["run", "name:piped"]], ids=lambda command: command[0])
def test_a_quoted_pipeline_is_told_that_it_needs_a_shell(ada, shop, command):
    assert "-- sh -c 'COMMAND'" in ada(*command, "--", "echo a | cat", status=127).stderr
    assert "sh -c 'COMMAND'" not in ada(*command, "--", "no-such-command", "a | b", status=127).stderr


def test_it_says_when_files_changed_during_the_run(ada, shop, monkeypatch):
    monkeypatch.chdir(shop / "src")
    done = ada("--json", "attest", "--", "sh", "-c", "echo formatted > retry.py")
    recorded = json.loads(done.stdout)
    assert "1 file changed during the run (src/retry.py)" in done.stderr
    assert (recorded["run"]["changed"], recorded["run"]["folder"]) == (["src/retry.py"], "src")
    assert ada.json("observations", recorded["id"])["applies_here"] is False


def test_outside_git_a_run_has_no_files(ada, shop, monkeypatch):
    monkeypatch.chdir(shop.parent)
    assert ada.json("attest", "--", "true")["files"] is None
    assert "needs a git working copy" in ada("attest", "--path", ".", "--", "touch", "ran", status=1).stderr
    assert not (shop.parent / "ran").exists()


def test_no_secret_is_sent_or_kept(lite, ada, shop, home, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", "correct horse")
    script = f"import os, sys; print(os.environ['DEPLOY_PASSWORD'], *sys.argv[1:]); open('{TOKEN}', 'w')"
    (shop / f"{TOKEN}.bak").touch()
    run = ada.json("attest", "--", sys.executable, "-c", script, TOKEN, "--password", "letmeinplease")["run"]
    assert (run["output"], run["changed"]) == ("*** *** --password ***", ["***"])
    kept = repr(lite.events()) + "".join(path.read_text() for path in home.rglob("*.json"))
    assert [each for each in (TOKEN, "horse", "letmein") if each in kept] == []


@pytest.mark.parametrize("arrived", [False, True])
def test_a_run_that_got_no_answer_is_kept_and_recorded_once(lite, ada, monkeypatch, arrived):
    thread, record = ada.json("post", HANDOFF)["id"], Client.record_run

    def away(*arguments, **named):
        if arrived:
            record(*arguments, **named)
        raise Unreachable("No answer.")

    with monkeypatch.context() as outage:
        outage.setattr(Client, "record_run", away)
        assert "It is kept in" in ada("attest", "--", "sh", "-c", "exit 5", status=5).stderr
        assert ada.json("attest", "--", "true")["id"] is None
    lite.clock.move(2 * 24 * 3600)
    assert Cli(lite, "bo")("observations").stderr == ""
    ada("reply", thread, REPLY, "--cite", "last")
    assert ada("observations").stderr == ""
    assert [(each.author, each.run.exit_status) for each in lite.admin.observations().items] == [("ada", 5), ("ada", 0)]
    assert [each.run.command for each in lite.admin.thread(thread).evidence] == ["true"]


@pytest.mark.parametrize(("refusal", "recorded_later"), [(NotFound, 1), (Invalid, 0)])
def test_a_run_that_is_refused_stays_on_disk_and_holds_nothing_up(
    lite, ada, home, monkeypatch, refusal, recorded_later
):
    def refuse(*_, **__):
        raise refusal("Not here.")

    with monkeypatch.context() as outage:
        outage.setattr(Client, "record_run", refuse)
        assert "It is kept in" in ada("attest", "--", "echo", "kept").stderr
        thread = ada.json("post", HANDOFF)["id"]
        assert "has not taken" in ada("reply", thread, REPLY, "--cite", "last", status=1).stderr
        assert any("echo kept" in path.read_text() for path in (home / "runs").rglob("*.json"))
    assert len(ada.json("observations")["items"]) == recorded_later
