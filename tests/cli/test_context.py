"""What holds for every command."""

import json
import os
import pty
import re
import subprocess
import sys
from itertools import chain, pairwise
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from passdown.cli.main import passdown
from passdown.client import profiles
from tests.support.cli import Cli
from tests.support.postgres import free_port
from tests.support.texts import HANDOFF, REPLY

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202eevil\x08\x7f"


def commands(group=passdown):
    for each in group.commands.values():
        yield from commands(each) if isinstance(each, click.Group) else [each]


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_every_command_has_help_and_takes_json(command):
    assert command.help
    assert any("--json" in parameter.opts for parameter in command.params)


def test_help_leads_with_the_ten_commands_of_daily_use_and_lists_every_command_once():
    shown = CliRunner().invoke(passdown, ["--help"]).stdout.partition("Show this message and exit.\n\n")[2]
    first, *others = [re.findall(r"(?m)^  ([a-z-]+)  ", section) for section in shown.split("\n\n")]
    assert shown.startswith("Daily use:\n")
    assert first == ["brief", "inbox", "add", "next", "show", "ask", "answer", "status", "submit", "post"]
    assert sorted(chain(first, *others)) == sorted(passdown.commands)
    assert "..." not in shown, "a summary is cut short"


@pytest.mark.parametrize(
    "listing", ["questions --to", "list --author", "list --holder", "leases --holder", "leases --offered-to"]
)
def test_a_filter_by_a_name_that_nobody_has_gets_a_warning(lite, listing):
    cli = Cli(lite, "ada")
    assert "No participant is named adda." in cli(*listing.split(), "adda").stderr
    assert cli(*listing.split(), "ADA").stderr == ""


def test_other_peoples_control_sequences_never_reach_the_terminal(lite):
    mallory, cli = lite.join("mallory"), Cli(lite, "ada")
    thread = mallory.post(f"{HANDOFF}\n{HOSTILE}", title=HOSTILE, keywords=[HOSTILE])
    lease = mallory.claim(f"thread:{thread.id}")
    mallory.reply(thread, f"{REPLY}\rError: {HOSTILE}")
    mallory.status(lease, "blocked", HOSTILE)
    mallory.release(lease)
    reads = (["list"], ["show", thread.id], ["log"], ["leases", lease.id])
    for arguments in (*reads, *([*each, "--json"] for each in reads), ["claim", thread.id]):
        output = cli(*arguments).output
        assert "evil" in output
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output), arguments
    assert cli.json("show", thread.id)["post"]["title"] == HOSTILE
    assert "\n  | Error: \\x1b]0;title" in cli("show", thread.id).output


def test_exit_statuses_tell_failures_apart(lite, monkeypatch):
    cli = Cli(lite, "ada")
    lite.admin.claim("name:x")
    assert cli.json("show", "th_none", status=1)["code"] == "not_found"
    assert "not a length of time" in cli("claim", "name:y", "--ttl", "soon", status=2).stderr
    assert cli.json("claim", "name:x", status=3)["holder"] == "admin"
    monkeypatch.setattr("passdown.cli.support.context.RETRY_SECONDS", 0)
    cli.environment["PASSDOWN_URL"] = f"http://127.0.0.1:{free_port()}"
    assert cli.json("list", status=4)["code"] == "unreachable"


def test_a_list_says_when_there_is_more(lite):
    cli = Cli(lite)
    newest = [lite.admin.post(HANDOFF).id for _ in range(3)][::-1]
    first = cli("list", "--limit", 2).stdout
    assert "There is more" in first
    assert [each["id"] for each in cli.json("list", "--cursor", first.split()[-1])["items"]] == newest[2:]
    assert [each["id"] for each in cli.json("list", "--limit", 1, "--all")["items"]] == newest


def test_a_run_of_renewals_is_folded_for_people_only(lite):
    cli, leases = Cli(lite), [lite.admin.claim(f"name:{name}") for name in "ab"]
    for lease in leases * 3:
        lite.admin.renew(lease)
    assert cli("log").stdout.count("3 renewals") == cli("log").stdout.count("lease.renewed") == 2
    assert len(cli.json("log", "--type", "lease.renewed")["items"]) == 6


def test_login_checks_the_token_and_keeps_earlier_profiles(lite):
    cli = Cli(lite)
    cli.environment = {}
    profiles.save("default", profiles.Profile(lite.url, lite.tokens["admin"]))
    cli("login", lite.url, stdin="wrong", status=1)
    assert list(profiles.load().profiles) == ["default"]

    token = json.loads(cli("participant", "add", "ada", "--json").stdout)["token"]
    cli("login", lite.url, stdin=f"{token}\r\n".encode("utf-16"))
    assert (cli.json("whoami")["name"], cli.json("whoami", "--profile", "default")["name"]) == ("ada", "admin")
    cli("participant", "rotate")
    assert (cli.json("whoami")["name"], token in profiles.path().read_text()) == ("ada", False)


def test_the_start_of_an_id_will_do_unless_it_is_ambiguous(app):
    cli = Cli(app)
    app.admin.put_topic("notes", {})
    ids = sorted(app.admin.post("A note.", topic="notes").id for _ in range(17))  # Two must share a first digit.
    thread, shared = ids[0], next(one[:4] for one, other in pairwise(ids) if one[:4] == other[:4])
    assert cli.json("show", thread[:12])["id"] == thread
    lease = cli.json("claim", f"thread:{thread[:12]}")
    assert cli.json("status", lease["id"][:6], "working", "--note", thread[:12])["status"]["note"] == thread[:12]
    assert cli("show", shared, status=2).stderr.count(f"  {shared}") >= 2
    assert "no lease" in cli("leases", lease["id"][:3] + ("0" if lease["id"][3] != "0" else "1"), status=1).stderr
    assert list(app.admin.each(app.admin.ids, "th_", limit=5)) == ids


def test_profiles_are_listed_without_tokens_chosen_and_removed(lite):
    cli = Cli(lite, "ada")
    cli.environment = {}
    for name in ("admin", "ada"):
        profiles.save(name, profiles.Profile(lite.url, lite.tokens[name]))
    assert cli.json("profile", "list")["items"][1] == {"name": "ada", "url": lite.url, "current": True}
    cli("profile", "use", "admin")
    assert cli.json("whoami")["name"] == "admin"
    cli("profile", "remove", "admin")
    assert cli.json("whoami", status=1)["code"] == "unauthenticated"
    assert "These are saved: ada" in cli("profile", "use", "admin", status=1).stderr


def test_bash_completes_commands_and_choices():
    script = 'eval "$(passdown completion bash)"; COMP_WORDS=(passdown list --state cl); COMP_CWORD=3'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", f'{script}; _passdown_completion passdown; echo "${{COMPREPLY[@]}}"'],
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.stdout == b"claimed\n", done.stderr


def test_no_color_turns_styles_off_on_a_terminal():
    def on_a_terminal(**environment):
        reader, writer = pty.openpty()
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run([sys.executable, "-m", "passdown", "whoami"], stderr=writer, env=inherited | environment)
        os.close(writer)
        with os.fdopen(reader, "rb", buffering=0) as terminal:
            return terminal.read(4096)

    assert on_a_terminal().startswith(b"\x1b[31mError")
    assert on_a_terminal(NO_COLOR="1").startswith(b"Error")


def test_a_command_imports_no_module_of_an_unrelated_one():
    code = "import sys; from passdown.cli.main import passdown; passdown.commands['ready']; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "passdown.cli.commands.planning" in imported
    assert not {"passdown.cli.commands.threads", "passdown.cli.commands.operating"} & set(imported)
