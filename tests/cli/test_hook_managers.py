"""The pre-commit check beside other tools that manage git's hooks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from passdown.local import pre_commit
from tests.support.cli import Cli
from tests.support.handoffs import commit, git, repository

HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    root = repository(tmp_path)
    commit(root, {".pre-commit-config.yaml": "repos: []\n"})
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def ada(lite, root):
    lite.join("bo").claim("path:src/", repository=git(root, "rev-list", "--max-parents=0", "HEAD"))
    return Cli(lite, "ada")


def framework(*arguments):
    subprocess.run([sys.executable, "-m", "pre_commit", *arguments], check=True, capture_output=True)


def husky(root):
    """As husky 9 lays it out: git starts a script that is made anew at each install, and gives the user's to `sh`."""
    (root / ".husky/_").mkdir(parents=True, exist_ok=True)
    (root / ".husky/_/pre-commit").write_text("#!/bin/sh\n[ ! -f .husky/pre-commit ] || sh -e .husky/pre-commit\n")
    (root / ".husky/_/pre-commit").chmod(0o755)
    git(root, "config", "core.hooksPath", ".husky/_")


def stops(cli, root):
    """Whether git refuses to delete a leased file, which must be just when the check is reported installed."""
    git(root, "rm", "-q", "--ignore-unmatch", "src/old.py")
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Change"]
    done = subprocess.run(command, cwd=root, env=os.environ | cli.environment, capture_output=True, text=True)
    assert (done.stdout + done.stderr).count("bo holds") == done.returncode == pre_commit.installed(root), done
    git(root, "reset", "-q", "--soft", "HEAD" if done.returncode else "HEAD^")
    return bool(done.returncode)


@pytest.mark.parametrize("framework_first", [True, False])
def test_the_check_outlasts_the_frameworks_installs_and_can_be_removed(ada, root, framework_first):
    if framework_first:
        framework("install")
    ada("hook", "install")
    framework("install")
    framework("install")
    assert stops(ada, root)
    assert "pre-commit.legacy" in ada("hook", "remove").stdout
    assert not stops(ada, root)


@pytest.mark.parametrize("answer", ["install", "remove"])
def test_a_check_that_was_overwritten_is_missed_until_it_is_installed_or_removed(ada, root, answer):
    ada("hook", "install")
    framework("install", "-f")
    assert "git no longer runs" in ada("claim", "path:README.md").stderr
    assert "git no longer runs" in ada("run", "path:docs/", "--", "true").stderr
    ada("hook", answer)
    assert not ada("claim", "path:docs/").stderr


def test_a_step_in_the_frameworks_own_script_moves_to_where_it_lasts(ada, root):
    step = pre_commit.install(root).read_text().splitlines(keepends=True)[1]
    framework("install", "--overwrite")
    assert not pre_commit.installed(root)
    hook = root / ".git/hooks/pre-commit"
    generated = hook.read_text()
    hook.write_text(generated.replace("\n", f"\n{step}", 1))
    ada("hook", "install")
    assert (hook.read_text(), pre_commit.installed(root)) == (generated, True)


def test_the_framework_runs_the_published_hook(ada, root, tmp_path):
    git(tmp_path, "init", "-q", "published")
    revision = commit(tmp_path / "published", {HOOKS.name: HOOKS.read_text()})
    listed = f"repos:\n- repo: {tmp_path / 'published'}\n  rev: '{revision}'\n  hooks:\n  - id: passdown-leases\n"
    commit(root, {".pre-commit-config.yaml": listed})
    assert not pre_commit.installed(root)
    framework("install")
    assert stops(ada, root)
    assert "still runs the check" in ada("hook", "remove").stdout


def test_under_husky_the_step_can_be_committed_and_acts_only_where_it_was_installed(ada, root, tmp_path):
    commit(root, {".husky/pre-commit": "true\n"})
    ada("hook", "install")
    husky(root)
    assert not stops(ada, root)
    assert "git no longer runs" in ada("claim", "path:README.md").stderr
    ada("hook", "install")
    husky(root)
    assert stops(ada, root)
    assert not ada("claim", "path:docs/").stderr
    assert sys.executable not in (root / ".husky/pre-commit").read_text()
    shutil.copytree(root, colleagues := tmp_path / "colleagues", ignore=shutil.ignore_patterns("hooks"))
    assert not stops(ada, colleagues)
    ada("hook", "remove")
    assert ((root / ".husky/pre-commit").read_text(), list((root / ".git/hooks").iterdir())) == ("true\n", [])


@pytest.mark.parametrize("folder", [".githooks", "../hooks"])
def test_the_step_goes_where_core_hooks_path_points(ada, root, folder):
    git(root, "config", "core.hooksPath", folder)
    ada("hook", "install")
    assert stops(ada, root)
    ada("hook", "remove")
    assert not stops(ada, root)


def test_hooks_that_are_switched_off_are_not_reported_as_running(ada, root):
    pre_commit.install(root).chmod(0o644)
    assert not stops(ada, root)
    git(root, "config", "core.hooksPath", os.devnull)
    assert "not in a folder" in ada("hook", "install", status=1).stderr
    git(root, "config", "core.hooksPath", ".husky/_")
    assert "npx husky" in ada("hook", "install", status=1).stderr
