"""The console script never blocks an agent."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from passdown.client import profiles
from passdown.hook import links

SCRIPT = Path(sys.executable).with_name("passdown-hook")
# The deadline is lifted where the answer matters, since this machine may be busy.
PATIENT = "from passdown.hook import main; main._DEADLINE_SECONDS = 60; main.main()"


def run(*arguments, stdin=b"", script=(SCRIPT,)):
    done = subprocess.run([*script, *arguments], input=stdin, capture_output=True, timeout=60, check=True)
    return done.stdout, done.stderr.decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_answers_without_the_clients_libraries(shop, bo, encoding):
    bo.claim("path:café/")
    event = json.dumps(shop.edit("cursor", "café/a.py"), ensure_ascii=False).encode(encoding)
    output, imported = run("cursor", stdin=event, script=(sys.executable, "-X", "importtime", "-c", PATIENT))
    assert json.loads(output)["permission"] == "deny"
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "http.client" in modules
    assert modules.isdisjoint({"httpx", "click", "msgspec", "subprocess", "asyncio"})


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"", "Usage"),
        (["claude", "--fast"], b"{}", "Usage"),
        (["gemini"], b"{}", "Usage"),
        (["claude"], b"", "JSONDecodeError"),
        (["codex"], b"\xff\x00[", "Error"),
        (["cursor"], b"[1]", "Error"),
        (["claude"], b'{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 3}', "Error"),
        (["claude"], b'{"hook_event_name": "Stop"}', ""),
    ],
)
def test_what_it_does_not_understand_blocks_nothing(arguments, stdin, cause):
    output, errors = run(*arguments, stdin=stdin)
    assert output == b""
    assert cause in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("hung", [False, True], ids=["down", "hung"])
def test_a_server_that_does_not_answer_blocks_nothing(shop, bo, hung):
    bo.claim("path:held/")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if hung:
            listener.listen()
        name = links.link_of(shop.top).member.profile
        with profiles.changing() as saved:
            saved.profiles[name] = profiles.Profile(f"http://127.0.0.1:{listener.getsockname()[1]}", "token")
        shop.link()
        output, errors = run("claude", stdin=json.dumps(shop.edit("claude", "held/a.py")).encode())
    assert output == b""
    assert ("no answer within 1.5 seconds" if hung else "gave up") in errors


def test_input_that_never_ends_blocks_nothing():
    with subprocess.Popen([SCRIPT, "claude"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait(60) == 0


def test_a_revoked_member_blocks_nothing(shop, lite, bo):
    bo.claim("path:held/")
    lite.admin.revoke_participant(shop.name)
    event = json.dumps(shop.edit("claude", "held/a.py")).encode()
    output, errors = run("claude", stdin=event, script=(sys.executable, "-c", PATIENT))
    assert (output, "status 401" in errors) == (b"", True)
