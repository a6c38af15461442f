"""Which lease a command means, and which repository a path is in."""

import pytest

from tests.support.cli import Cli
from tests.support.handoffs import commit, git, repository


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.chdir(root := repository(tmp_path))
    return root


@pytest.fixture
def ada(lite, root):
    return Cli(lite, "ada")


@pytest.fixture
def submodule(root, tmp_path):
    git(tmp_path, "init", "-q", "lib")
    commit(tmp_path / "lib", {"l.py": "text"})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "lib"), "vendor/lib")
    return root / "vendor/lib"


def test_under_run_a_bare_command_means_what_the_script_took_and_else_the_outer_lease(ada):
    ada("claim", "name:earlier")
    ada.environment["PASSDOWN_LEASE_ID"] = outer = ada.json("claim", "name:outer")["id"]
    assert ada.json("renew")["id"] == outer
    ada("claim", "name:inner")
    assert ada.json("release")["resources"] == ["name:inner"]
    assert ada.json("status", "working")["id"] == outer


def test_a_claim_tells_once_of_an_ended_lease_and_bare_commands_pass_over_it(lite, ada):
    ada("claim", "path:n1", "--ttl", "1s")
    lite.clock.move(2)
    assert "path:n1 has ended (expired)" in ada("claim", "path:n2").stderr
    assert ada.json("release")["resources"] == ["path:n2"]
    assert not ada("claim", "path:n3").stderr


def test_a_bare_command_that_may_mean_a_lost_lease_finishes_no_other_work(lite, ada):
    thread = lite.admin.add("Mend the cart").id
    ada("claim", thread, "--ttl", "1s")
    other = ada.json("claim", "path:n2")["id"]
    lite.clock.move(2)
    assert f"{thread} has ended (expired)" in ada("status", "done", status=2).stderr
    assert lite.admin.get_lease(other).active
    assert ada.json("status", "done")["id"] == other
    assert "--no-lease" in ada("reply", thread, "Still at it.", status=3).stderr


@pytest.mark.parametrize("typed", ["vendor/lib", ":/src/../vendor/lib/l.py"])
def test_a_submodules_file_has_one_holder(lite, ada, submodule, typed, monkeypatch):
    bo = Cli(lite, "bo")
    assert not ada("claim", f"path:{typed}").stderr
    assert "ada" in bo("leases", "path:vendor/lib/l.py").stdout
    assert "ada" in bo("who", "vendor/lib/l.py").stdout
    bo("claim", "path:l.py")
    monkeypatch.chdir(submodule)
    bo("claim", "path:l.py", status=3)
    git(submodule, "rm", "-q", "l.py")
    ada("hook", "check")
    bo("hook", "check", status=3)


def test_a_submodules_file_is_not_taken_for_its_namesake_outside(ada, submodule):
    ada("claim", "path:l.py")
    inner = ada.json("claim", "path:vendor/lib/l.py")["id"]
    assert ada.json("release", "path:vendor/lib/l.py")["id"] == inner
    ada("release", "path:vendor/lib/l.py", status=2)


def test_a_claim_that_spans_a_submodule_and_more_warns(ada, submodule):
    for typed in (["vendor"], ["**/*.py"], ["."], ["README.md", "vendor/lib/l.py"]):
        assert "vendor/lib is a submodule" in ada("claim", "--shared", *(f"path:{each}" for each in typed)).stderr
    assert not ada("claim", "--shared", "path:*.py", "path:vendor/other/").stderr
