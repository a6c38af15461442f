"""The pre-commit check, and the lease commands in the working copies that it guards."""

import os
import socket
import subprocess

import pytest

from passdown import Client
from passdown.cli.commands.agents import hook
from passdown.local import pre_commit
from tests.support.cli import Cli
from tests.support.handoffs import commit, git, repository

NAME = "example.com/acme/shop"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    root = repository(tmp_path)
    git(root, "remote", "add", "origin", "git@example.com:acme/shop.git")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def ada(lite, root):
    return Cli(lite, "ada")


def stage(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("changed\n")
    git(root, "add", "-A")


def stopped(cli):
    return sorted(file for each in cli.json("hook", "check", status=3)["collisions"] for file in each["files"])


def committing(cli, root, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Change"]
    environment = os.environ | cli.environment
    return subprocess.run([*command, *arguments], cwd=root, env=environment, capture_output=True, text=True)


def test_git_refuses_a_commit_under_anothers_lease_and_says_whose_and_until_when(lite, ada, root):
    ada("hook", "install")
    lease = lite.join("bo").claim("path:src/", repository=NAME)
    (root / "src/retry.py").write_text("two\n")
    (root / "README.md").write_text("The shop\n")
    refused = committing(ada, root, "-a")
    assert refused.returncode == 1
    assert f"bo holds path:src/** until {lease.expires_at.astimezone():%Y-%m-%d %H:%M:%S}" in refused.stderr
    assert "  src/retry.py\n" in refused.stderr
    assert committing(ada, root, "README.md").returncode == 0
    lite.clock.move(lease.ttl_seconds)
    assert committing(ada, root, "-a").returncode == 0


def test_only_the_working_copy_that_took_a_lease_may_commit_under_it(ada, root, tmp_path):
    git(root, "worktree", "add", "-q", "../tree")
    ada("hook", "install")
    ada("claim", "path:src")
    for copy in (root, tmp_path / "tree"):
        stage(copy, "src/retry.py")
    assert committing(ada, root).returncode == 0
    assert "ada holds path:src/**" in committing(ada, tmp_path / "tree").stderr


def test_a_shared_lease_admits_those_who_share_it(lite, ada, root):
    lite.join("bo").claim("path:src/", repository=NAME, mode="shared")
    stage(root, "src/retry.py", "src/old.py")
    ada("claim", "path:src/retry.py", "--shared")
    assert stopped(ada) == ["src/old.py"]


def test_both_names_of_a_rename_and_a_deletion_count(lite, ada, root):
    lite.join("bo").claim(["path:src/", "path:docs/"], repository=NAME)
    git(root, "mv", "src/retry.py", "retry.py")
    git(root, "rm", "-q", "src/old.py")
    (root / "docs").mkdir()
    git(root, "mv", "README.md", "docs")
    assert stopped(ada) == ["docs/README.md", "src/old.py", "src/retry.py"]


def test_a_merge_is_not_blamed_for_what_it_brings_in(lite, ada, root):
    git(root, "switch", "-qc", "theirs")
    commit(root, {"src/retry.py": "theirs\n"})
    git(root, "switch", "-q", "main")
    git(root, "merge", "-q", "--no-ff", "--no-commit", "theirs")
    lite.join("bo").claim("path:src/", repository=NAME)
    stage(root, "src/old.py")
    assert stopped(ada) == ["src/old.py"]


def test_a_first_commit_is_checked(lite, ada, root):
    git(root, "switch", "-q", "--orphan", "fresh")
    lite.join("bo").claim("path:a", repository=NAME)
    stage(root, "a")
    assert stopped(ada) == ["a"]


@pytest.mark.parametrize(("page", "singly"), [(1000, 20), (2, 20), (2, 0)])
def test_file_names_are_taken_literally_however_the_leases_are_fetched(lite, ada, root, monkeypatch, page, singly):
    monkeypatch.setattr(hook, "PAGE_MAX", page)
    monkeypatch.setattr(hook, "_ASKED_SINGLY_MAX", singly)
    bo = lite.join("bo")
    for pattern in ("a.py", "app/[id]/page.tsx", "café", "odd/"):
        bo.claim(f"path:{pattern}", repository=NAME)
    bo.claim("path:**", repository="another")
    leased = ["app/[id]/page.tsx", "cafe\u0301", "odd/new\nline\x1b[2J ", os.fsdecode(b"odd/\xff")]
    stage(root, "*.py", "?.py", "app/i/page.tsx", *leased)
    assert stopped(ada) == sorted([*leased[:3], "odd/\\xff"])
    assert "\x1b" not in ada("hook", "check", status=3).stderr


def test_a_large_commit_takes_two_requests(lite, ada, root, monkeypatch):
    sent, request = [], Client._request
    lite.join("bo").claim("path:src/", repository=NAME)
    stage(root, *(f"src/{n}.py" for n in range(300)))
    monkeypatch.setattr(Client, "_request", lambda client, step: sent.append(step.path) or request(client, step))
    assert "and 290 more" in ada("hook", "check", status=3).stderr
    assert sent == ["/api/leases", "/api/whoami"]


def test_without_a_server_the_check_says_what_it_does(ada, root, monkeypatch):
    monkeypatch.setattr(Client, "_retry_seconds", property(lambda _: 0, lambda *_: None), raising=False)
    stage(root, "a")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        ada.environment["PASSDOWN_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "the commit is refused" in ada("hook", "check", status=4).stderr
        assert "the commit goes ahead" in ada("hook", "check", "--allow-offline").stderr


def test_an_existing_hook_keeps_working_and_comes_back_as_it_was(ada, root):
    file, script = root / ".git/hooks/pre-commit", '#!/usr/bin/env bash\necho "I am ${0##*/}"\nexit 1'
    file.parent.mkdir()
    file.write_text(script)
    file.chmod(0o700)
    ada("hook", "install")
    ada("hook", "install", "--allow-offline")
    assert file.read_text().count("hook check") == 1
    stage(root, "a")
    refused = committing(ada, root)
    assert (refused.returncode, refused.stderr) == (1, "I am pre-commit\n")
    ada("hook", "remove")
    assert (file.read_text(), file.stat().st_mode & 0o777) == (script, 0o700)


def test_a_hook_that_held_only_the_check_goes_with_it(ada, root):
    ada("hook", "install")
    ada("hook", "remove")
    assert list((root / ".git/hooks").iterdir()) == []
    assert "not installed" in ada("hook", "remove").stdout


@pytest.mark.parametrize("cause", ["not a shell script", "switched off", "link", "core.hooksPath"])
def test_a_hook_that_cannot_be_changed_safely_is_left_alone(ada, root, cause):
    file, script = root / ".git/hooks/pre-commit", f"#!{'/usr/bin/python3' if 'script' in cause else '/bin/sh'}\n"
    file.parent.mkdir()
    if cause == "link":
        file.symlink_to(root / "README.md")
    if cause == "core.hooksPath":
        git(root, "config", "--file", os.environ["GIT_CONFIG_GLOBAL"], cause, str(root.parent / "hooks"))
    file.write_text(script)
    file.chmod(0o644 if cause == "switched off" else 0o755)
    said = ada("hook", "install", status=1).stderr
    assert cause in said
    assert "passdown hook check" in said
    assert file.read_text() == script


def test_a_path_is_claimed_listed_and_released_as_typed_in_a_subfolder(lite, ada, root, monkeypatch):
    monkeypatch.chdir(root / "src")
    lite.join("bo").claim("path:**", repository="another")
    assert f"ada holds path:src/new/** in {NAME}" in ada("claim", "path:new/").stdout
    ada("claim", "name:db")
    assert [each["holder"] for each in ada.json("leases", "path:new/a.py")["items"]] == ["ada"]
    assert "Name one of" in ada("release", status=2).stderr
    assert ada.json("renew", "path:src/new/**")["active"]
    assert ada.json("release", "path:new/")["resources"] == ["path:src/new/**"]
    assert ada.json("release")["resources"] == ["name:db"]


def test_an_accepted_lease_becomes_the_recipients_to_commit_under(lite, ada, root):
    bo = Cli(lite, "bo")
    ada("claim", "path:src/")
    ada("offer", "--to", "bo")
    bo("decline")
    ada("offer", "--to", "bo")
    stage(root, "src/retry.py")
    assert stopped(bo) == ["src/retry.py"]
    assert "Before: ada" in bo("accept").stdout
    bo("hook", "check")
    assert stopped(ada) == ["src/retry.py"]


def test_the_check_is_installed_from_its_installing_to_its_removal(root):
    assert not pre_commit.installed(root)
    pre_commit.install(root).write_text("#!/bin/sh\nmake lint\n")
    assert not pre_commit.installed(root)
    pre_commit.install(root)
    assert pre_commit.installed(root)
    pre_commit.remove(root)
    assert not pre_commit.installed(root)


def test_a_claim_in_another_repository_leaves_this_ones_lease_remembered(ada, root):
    ada("claim", "path:src/")
    ada("claim", "path:src/", "--repository", "example.com/acme/other")
    stage(root, "src/a.py")
    assert ada.json("hook", "check")["collisions"] == []


def test_a_space_after_the_colon_is_no_part_of_a_path_in_a_subfolder(ada, root, monkeypatch):
    stage(root, "src/a.py")
    monkeypatch.chdir(root / "src")
    assert ada.json("claim", "path: a.py")["resources"] == ["path:src/a.py"]


def test_a_server_that_hangs_gets_two_short_tries(ada, root, monkeypatch):
    timeouts, request = [], Client._request
    monkeypatch.setattr(Client, "_request", lambda c, step: timeouts.append(c._timeout) or request(c, step))
    monkeypatch.setattr(hook, "_OFFLINE_AFTER_SECONDS", 0.4)
    stage(root, "a")
    with socket.create_server(("127.0.0.1", 0)) as hung:
        ada.environment["PASSDOWN_URL"] = f"http://127.0.0.1:{hung.getsockname()[1]}"
        assert "the commit goes ahead" in ada("hook", "check", "--allow-offline").stderr
    assert timeouts == [0.4, 0.4]


def test_releasing_one_path_of_a_lease_says_that_all_are_released(ada):
    ada("claim", "path:a.py", "path:b.py", "path:c.py")
    released = ada("release", "path:a.py")
    assert "path:a.py, path:b.py, path:c.py" in released.stdout
    assert "all 3 of its resources were released" in released.stderr


def test_a_claim_of_a_thread_and_a_path_shows_the_last_note_on_each(lite, ada):
    bo = lite.join("bo")
    thread = bo.add("Mend the retry").id
    bo.release(bo.status(bo.claim(f"thread:{thread}"), "blocked", "The sandbox is down."))
    bo.status(bo.claim("path:a.py", repository=NAME), "done", "Renamed the module.")
    said = ada("claim", thread, "path:a.py").stdout
    assert said.index("The sandbox is down.") < said.index("Renamed the module.")
