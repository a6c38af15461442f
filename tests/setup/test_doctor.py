"""`passdown doctor` finds each fault, and its remedy mends it."""

import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from passdown.client import profiles
from passdown.setup import linking
from passdown_domain.identity import agents
from tests.support.cli import Cli
from tests.support.handoffs import git


@pytest.fixture(autouse=True)
def _on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def complaints(cli, status):
    """What is amiss, by check."""
    report = cli.json("doctor", status=status)
    amiss = [each for each in report["findings"] if each["status"] in ("warning", "fault")]
    assert report["ok"] == (status == 0)
    assert all(each["remedy"] for each in amiss)
    return {each["check"]: f"{each['detail']} {each['remedy']}" for each in amiss}


def test_it_leads_from_nothing_to_a_sound_setup(cli, lite, shop, monkeypatch):
    profiles.path().unlink()
    assert "passdown login" in complaints(cli, 1)["identity"]
    lite.join("bo")
    cli("login", lite.url, stdin=lite.tokens["bo"])
    found = complaints(cli, 1)
    assert set(found) == {"identity", "mcp", "instructions"}
    assert all("Run `passdown setup`" in each for each in found.values())

    cli("setup", "claude", "codex", "cursor", "--hook")
    assert complaints(cli, 0) == {}
    assert "an agent of bo" in cli("doctor").stdout
    monkeypatch.chdir(shop.parent)
    assert complaints(cli, 0) == {}


def test_the_server_and_the_identity(cli, lite, unused_url, monkeypatch):
    member = cli.json("setup", "agents")["member"]
    with monkeypatch.context() as patched:
        patched.setattr(lite.database, "takes_writes", lambda _: False)
        assert "takes no writes" in complaints(cli, 1)["server"]
        patched.setenv("PASSDOWN_URL", unused_url)
        assert list(complaints(cli, 1)) == ["server"]
    with monkeypatch.context() as patched:
        patched.setenv("PASSDOWN_TOKEN", lite.admin.add_participant("bo").token)
        assert f"not as this working copy's member, {member}" in complaints(cli, 0)["identity"]
        patched.setenv("PASSDOWN_TOKEN", "mistyped")
        assert "unset PASSDOWN_TOKEN" in complaints(cli, 1)["identity"]
    lite.admin.revoke_participant(member)
    assert "Run `passdown setup`" in complaints(cli, 1)["identity"]
    cli("setup", "agents")
    assert complaints(cli, 0) == {}
    profiles.path().write_text("{")
    assert "Cannot read" in complaints(cli, 1)["identity"]


def test_a_repository_that_shares_no_name(cli, shop, monkeypatch):
    git(shop, "commit", "-q", "--allow-empty", "-m", "Second")
    git(shop, "clone", "-q", "--depth=1", shop.as_uri(), "../shallow")
    monkeypatch.chdir(shallow := shop / "../shallow")
    cli("setup", "agents")
    assert complaints(cli, 0) == {}
    git(shallow, "remote", "remove", "origin")
    assert "shallow" in complaints(cli, 1)["repository"]
    git(shallow, "config", "passdown.repository", "shop")
    assert complaints(cli, 0) == {}


def test_mcp_entries(cli, shop):
    cli("setup", "claude")
    for text, cause in (
        ("{}", "has no server named passdown. Run `passdown setup claude`"),
        ('{"mcpServers": ', "cannot be read"),
        ('{"mcpServers": {"passdown": 3}}', "no command"),
        ('{"mcpServers": {"passdown": {"command": "/gone/passdown", "args": ["mcp"]}}}', "not on PATH"),
        ('{"mcpServers": {"passdown": {"command": "passdown", "args": null,}}}', "without the argument"),
        ('{"mcpServers": {"passdown": {"command": "passdown", "disabled": true}}}', "switched off"),
    ):
        (shop / ".mcp.json").write_text(text)
        assert cause in complaints(cli, 1)["mcp"]


def test_setup_brings_the_first_releases_codex_entry_up_to_date(cli, shop):
    former = (
        '[mcp_servers.passdown]\ncommand = "passdown"\nargs = ["mcp"]\nenv_vars = ["PASSDOWN_HOME", "XDG_DATA_HOME"]\n'
    )
    (shop / ".codex").mkdir()
    (config := shop / ".codex/config.toml").write_bytes(before := f"{former}\n[tui]\n".replace("\n", "\r\n").encode())
    cli("setup", "agents")
    assert "lacks PASSDOWN_URL" in complaints(cli, 0)["mcp"]
    cli("setup", "codex")
    assert complaints(cli, 0) == {}
    listed = set(tomllib.loads(config.read_text())["mcp_servers"]["passdown"]["env_vars"])
    assert listed >= {"PASSDOWN_TOKEN", "PASSDOWN_PROFILE", "PASSDOWN_REPOSITORY", "https_proxy", "SSL_CERT_FILE"}
    cli("setup", "--undo")
    assert config.read_bytes() == before


def test_instructions_that_codex_would_never_read(cli, shop):
    (shop / "AGENTS.md").write_text("Be brief.\n" * 3300)
    assert "first 32 KiB" in cli("setup", "codex").stderr
    assert "to the top" in complaints(cli, 0)["instructions"]
    (shop / "AGENTS.md").unlink()
    (shop / "AGENTS.override.md").write_text("Be brief.\n")
    assert "AGENTS.override.md" in cli("setup", "codex").stderr
    (shop / "AGENTS.override.md").write_text((shop / "AGENTS.md").read_text())
    assert complaints(cli, 0) == {}


def test_the_pre_commit_check(cli, shop):
    cli("setup", "agents", "--hook")
    hook = shop / ".git/hooks/pre-commit"
    hook.write_text(hook.read_text().replace(sys.executable, "'/old venv/python'"))
    assert "/old venv/python, which is gone" in complaints(cli, 1)["pre-commit"]
    cli("hook", "install")
    git(shop, "config", "core.hooksPath", ".githooks")
    assert "no longer runs it" in complaints(cli, 1)["pre-commit"]
    cli("hook", "install")
    assert complaints(cli, 0) == {}


def test_the_hooks(cli, shop, tmp_path, monkeypatch):
    cli("setup", "claude", "codex", "--no-agent-hooks")
    assert complaints(cli, 0) == {}
    cli("setup", "claude", "codex", "--agent-hooks")
    settings = shop / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"PreToolUse"', '"Stop"'))
    assert "at PreToolUse. Run `passdown setup claude --agent-hooks`" in complaints(cli, 0)["hooks"]
    cli("setup", "claude", "--agent-hooks")
    assert complaints(cli, 0) == {}
    for name, off in [
        (".claude/settings.local.json", '{"disableAllHooks": true}'),
        (".codex/config.toml", "[features]\nhooks = false"),
    ]:
        with (shop / name).open("a") as file:
            file.write(off)
        assert f"{name} switches all hooks off" in complaints(cli, 0)["hooks"]
    (shop / ".claude/settings.local.json").unlink()
    with monkeypatch.context() as patched:
        member_of = linking.member_of
        patched.setattr(
            linking, "member_of", lambda top, client: member_of(top, client)._replace(url=f"{client.url}/old")
        )
        assert "status 404. Upgrade the server" in complaints(cli, 1)["hooks"]
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "`passdown-hook`, which is not on PATH" in complaints(cli, 1)["hooks"]


def test_a_refusal_says_that_the_command_acted_as_the_working_copys_member(cli, lite):
    cli("setup", "agents")
    name = cli.json("whoami")["name"]
    assert f"acts as {name}" in (refused := cli("participant", "add", "bo", status=1).stderr)
    assert "--profile NAME" in refused
    lite.admin.revoke_participant(name)
    assert "a new one with `passdown setup`" in cli("list", status=1).stderr
    cli("setup")
    cli("list")
    cli.environment = Cli(lite, "cy").environment
    assert "acts as" not in cli("participant", "add", "bo", status=1).stderr


def test_the_setup_says_when_it_is_the_persons_own_token_that_is_refused(cli, lite):
    lite.join("bo")
    cli("login", lite.url, "--token", lite.tokens["bo"])
    cli("setup", "agents")
    lite.admin.revoke_participant("bo")
    assert "your own token" in cli("setup", status=1).stderr


def test_a_worktree_that_may_not_enrol_is_given_a_remedy_that_works(cli, lite, shop, monkeypatch):
    cli("setup", "agents")
    lite.admin.set_agent_policy(allowed=False)
    git(shop, "worktree", "add", str(shop.parent / "side"))
    monkeypatch.chdir(shop.parent / "side")
    remedy = complaints(cli, 1)["identity"]
    assert ("agent policy on" in remedy, "Run `passdown setup`," in remedy) == (True, False)
    cli("agent", "policy", "on", "--profile", "default")
    assert "identity" not in complaints(cli, 1)


def test_a_worktree_past_the_limit_of_agents_is_sent_to_the_clone(cli, shop, monkeypatch):
    cli("setup", "agents")
    monkeypatch.setattr(agents, "AGENTS_MAX", 1)
    git(shop, "worktree", "add", str(shop.parent / "side"))
    monkeypatch.chdir(shop.parent / "side")
    assert "Do that in the clone" in complaints(cli, 1)["identity"]
