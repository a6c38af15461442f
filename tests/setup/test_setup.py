"""`passdown setup`, in real git working copies and against a real server."""

import json
import os
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from passdown import Client
from passdown.cli.support import setting_up
from passdown.client import profiles
from tests.support.cli import Cli
from tests.support.handoffs import commit, git
from tests.support.mcp_agent import over_stdio

ALL = ("claude", "codex", "cursor", "agents")
USERS_FILES = {
    "AGENTS.md": "\ufeff# Café\r\n\r\nRun the tests.".encode(),
    "CLAUDE.md": "# Notes\n".encode("utf-16"),
    ".mcp.json": b'{\n\t"mcpServers": {\n\t\t"db": {"command": "db"} // ours\n\t}\n}\n',
    ".codex/config.toml": b'# Mine\r\nmodel = "m"  # fast\r\n',
}


def contents(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() if path.is_file() else None for path in paths}


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def members(server):
    return [each.name for each in server.admin.participants().items if each.role == "member" and not each.revoked_at]


def test_it_previews_applies_repeats_and_undoes(cli, lite, shop):
    put(shop, USERS_FILES)
    (shop / ".mcp.json").chmod(0o640)
    before = contents(shop)

    preview = cli("setup", *ALL, "--dry-run").stdout
    assert "change .codex/config.toml\n  +\n  +mcp_optional_startup_grace_ms" in preview
    assert "\n  +[mcp_servers.passdown]" in preview
    assert (contents(shop), members(lite)) == (before, [])

    done = cli.json("setup", *ALL, "--hook")
    after = contents(shop)
    assert set(done["files"]) == {name for name, raw in after.items() if raw != before.get(name)}
    assert len(done["files"]) == 10
    assert all(after[name].startswith(USERS_FILES[name]) for name in ("AGENTS.md", "CLAUDE.md", ".codex/config.toml"))
    assert tomllib.loads(after[".codex/config.toml"].decode())["mcp_servers"]["passdown"]["args"] == ["mcp"]
    assert stat.S_IMODE((shop / ".mcp.json").stat().st_mode) == 0o640
    private = [done["member"], str(shop), sys.prefix, lite.url, *(p.token for p in profiles.load().profiles.values())]
    assert not [text for text in private for raw in after.values() if raw and text.encode() in raw]

    assert cli.json("setup", *ALL, "--hook") == done | {"files": {}}
    assert (contents(shop), members(lite)) == (after, [done["member"]])

    cli("setup", "--undo")
    assert (contents(shop), members(lite)) == (before, [])
    assert not (shop / ".git/hooks/pre-commit").exists()
    assert (cli.json("whoami")["name"], list(profiles.load().profiles)) == ("admin", ["default"])
    assert "no setup to undo" in cli("setup", "--undo").stdout


def test_undo_keeps_what_was_written_since(cli, shop):
    cli("setup", *ALL)
    servers = json.loads((shop / ".mcp.json").read_text())["mcpServers"] | {"db": {"command": "db"}}
    (shop / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    for name, line in (("AGENTS.md", "Be brief.\n"), (".claude/skills/passdown/SKILL.md", "Mine.\n")):
        (shop / name).write_text((shop / name).read_text() + line)
    (shop / ".cursor/mcp.json").write_text(json.dumps(json.loads((shop / ".cursor/mcp.json").read_text())))

    cli("setup", "--undo")

    assert json.loads((shop / ".mcp.json").read_text()) == {"mcpServers": {"db": {"command": "db"}}}
    assert (shop / "AGENTS.md").read_text() == "Be brief.\n"
    assert (shop / ".claude/skills/passdown/SKILL.md").read_text().endswith("Mine.\n")
    assert not any((shop / name).exists() for name in (".cursor", ".codex", ".agents", "CLAUDE.md"))


def test_inside_the_working_copy_nothing_falls_back_to_the_admin(cli, lite, shop, monkeypatch):
    member = cli.json("setup", "agents")["member"]
    monkeypatch.chdir(shop / "src")
    with Client() as client:
        assert client.whoami().name == member
    assert cli.json("whoami")["role"] == "member"
    assert Cli(lite, "admin").json("whoami")["name"] == member
    assert Cli(lite, "bo").json("whoami")["name"] == "bo"
    assert cli.json("whoami", "--profile", "default")["name"] == "admin"

    cli("participant", "rotate", "--profile", "default")
    monkeypatch.setenv("PASSDOWN_PROFILE", "default")
    assert cli.json("whoami")["name"] == member
    monkeypatch.chdir(shop.parent)
    assert cli.json("whoami")["name"] == "admin"


def test_each_worktree_and_clone_can_be_set_up_with_a_member_of_its_own(cli, lite, shop, monkeypatch):
    first = cli.json("setup", "claude")
    git(shop, "worktree", "add", "-q", "../early")
    commit(shop, {name: (shop / name).read_text() for name in first["files"]})
    git(shop, "worktree", "add", "-q", "nested")
    git(shop, "clone", "-q", ".", "../clone")

    for folder in ("../early", "nested", "../clone"):
        monkeypatch.chdir(shop / folder)
        done = cli.json("setup", "claude")
        assert cli.json("whoami")["name"] == done["member"]
    assert len(members(lite)) == 4

    cli("setup", "--undo")
    assert git(shop / "../clone", "status", "--porcelain") == ""


def test_where_only_admins_make_agents_a_teammate_brings_a_token(cli, lite, shop):
    lite.admin.set_agent_policy(allowed=False)
    for name in ("bo", "bos-agent"):
        lite.join(name)
    profiles.save("default", profiles.Profile(lite.url, lite.tokens["bo"]))
    before = contents(shop)

    assert "passdown setup --token -" in cli("setup", status=1).stderr
    assert "must be a member's" in cli("setup", "--token", "-", stdin=lite.tokens["admin"], status=1).stderr
    assert contents(shop) == before

    cli("setup", "--token", "-", stdin=lite.tokens["bos-agent"] + "\r\n")
    assert cli.json("whoami")["name"] == "bos-agent"
    cli("setup", "--undo")
    assert (cli.json("whoami")["name"], "bos-agent" in members(lite)) == ("bo", True)


def test_a_revoked_member_is_replaced_and_undo_finds_the_right_admin(cli, lite):
    cli("setup", "--name", "first")
    assert "already acts as first" in cli("setup", "--name", "other", status=1).stderr
    lite.admin.revoke_participant("first")
    cli("setup", "--name", "second")
    profiles.save("elsewhere", profiles.Profile(lite.url, lite.admin.add_workspace("elsewhere").token))

    assert "another workspace" in cli("setup", "--undo", "--profile", "elsewhere", status=1).stderr
    assert cli.json("whoami")["name"] == "second"
    cli("setup", "--undo")
    assert members(lite) == []

    cli("setup", "--name", "third", "--profile", "default")
    cli("setup", "--undo", "--no-revoke")
    assert members(lite) == ["third"]


def test_a_file_that_cannot_be_changed_safely_stops_everything(cli, lite, shop, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    for name, make, cause in (
        (".mcp.json", lambda path: path.write_text('{\n"a": }'), "line 2"),
        (".mcp.json", lambda path: path.write_text("[" * 100_000), "nested too deeply"),
        (".mcp.json", lambda path: path.write_text(" " * 2**21), "over the limit"),
        ("AGENTS.md", lambda path: path.write_bytes(b"caf\xe9"), "Save it as UTF-8"),
        ("AGENTS.md", lambda path: path.write_bytes("Заметки: notes\n".encode("utf-16-le")), "Save it as UTF-8"),
        ("AGENTS.md", os.mkfifo, "not an ordinary file"),
        ("AGENTS.md", lambda path: path.symlink_to(outside / "new.md"), "symlink"),
        ("AGENTS.md", lambda path: path.symlink_to(".git/config"), "symlink"),
        (".cursor", lambda path: path.symlink_to(outside), "symlink"),
        (".cursor", Path.touch, "Not a directory"),
    ):
        make(shop / name)
        before = contents(shop)
        error = cli("setup", *ALL, status=1).stderr
        assert name in error
        assert cause in error
        assert (contents(shop), members(lite), list(outside.iterdir())) == (before, [], [])
        (shop / name).unlink()


def test_claude_shares_an_agents_file_that_is_there(cli, shop):
    put(shop, {"AGENTS.md": b"# Shop\n"})
    cli("setup", "claude")
    assert (shop / "CLAUDE.md").read_text() == "@AGENTS.md\n"
    assert cli.json("setup", "claude", "agents")["files"] == {".agents/skills/passdown/SKILL.md": "create"}
    cli("setup", "--undo")

    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    cli("setup", "claude", "codex")
    assert (shop / "CLAUDE.md").is_symlink()
    assert (shop / "AGENTS.md").read_text().count("## Passdown") == 1
    cli("setup", "--undo")
    assert (shop / "CLAUDE.md").read_text() == "# Shop\n"


def test_at_a_terminal_it_asks_first_and_offers_the_hook(cli, lite, shop, monkeypatch):
    monkeypatch.setattr(setting_up, "_at_a_terminal", lambda: True)
    before = contents(shop)
    cli("setup", "agents", stdin="n\n", status=1)
    assert (contents(shop), members(lite)) == (before, [])

    cli("setup", "agents", stdin="y\ny\n")
    lite.join("bo").claim("path:src/**", repository=git(shop, "rev-parse", "HEAD"))
    with pytest.raises(subprocess.CalledProcessError) as refused:
        commit_with_our_environment(shop)
    assert "bo holds path:src/**" in refused.value.stderr


def commit_with_our_environment(root):
    (root / "src/retry.py").write_text("two\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, "commit", "-qam", "Change"], cwd=root, check=True, capture_output=True, text=True)


def test_cursors_entry_acts_as_the_member_from_any_folder(cli, lite, shop, home):
    member = cli.json("setup", "cursor")["member"]
    entry = json.loads((shop / ".cursor/mcp.json").read_text())["mcpServers"]["passdown"]
    assert (entry["command"], entry["args"]) == ("passdown", ["mcp"])
    assert entry["env"] == {"PASSDOWN_WORKING_COPY": "${workspaceFolder}"}
    with over_stdio(shop.parent, home=home, working_copy=shop) as agent:
        assert agent("claim", resource="name:staging")["holder"] == member


def test_choosing_a_profile_says_that_the_working_copy_keeps_its_member(cli):
    member = cli.json("setup", "agents")["member"]
    assert f"still acts as {member}" in cli("profile", "use", profiles.load().current).stderr
    assert cli.json("whoami")["name"] == member


def test_the_pre_commit_check_says_how_to_replace_a_revoked_member(cli, lite, shop):
    cli("setup", "agents", "--name", "shop-agent")
    lite.admin.revoke_participant("shop-agent")
    (shop / "src/retry.py").write_text("changed\n")
    git(shop, "add", "src/retry.py")
    assert "a new one with `passdown setup`" in cli("hook", "check", status=1).stderr
    cli("setup", "agents")
    cli("hook", "check")
