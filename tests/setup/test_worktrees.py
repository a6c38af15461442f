"""Who acts in a clone that was not set up, and in a new worktree of one that was."""

import json
import shutil
import subprocess
import sys

import pytest

from passdown import Client
from passdown.client import enrolment, profiles
from passdown.errors import Unreachable
from passdown_domain.identity import agents
from tests.support.cli import Cli
from tests.support.handoffs import commit, git
from tests.support.mcp_agent import over_stdio


def owners(server):
    return {each.name: each.owner for each in server.admin.participants().items if each.owner and not each.revoked_at}


@pytest.fixture
def enter(shop, monkeypatch):
    def worktree(folder, clone=shop):
        git(clone, "worktree", "add", "-q", "--detach", str(shop / folder))
        monkeypatch.chdir(shop / folder)
        return (shop / folder).resolve()

    return worktree


def test_a_colleague_logs_in_works_as_herself_and_sets_her_clone_up(cli, lite, shop, monkeypatch):
    commit(shop, {name: (shop / name).read_text() for name in cli.json("setup", "claude")["files"]})
    git(shop, "clone", "-q", ".", "../hers")
    monkeypatch.chdir(shop / "../hers")
    assert "must not act as an admin" in cli("list", status=1).stderr

    lite.join("bo")
    cli("login", lite.url, stdin=lite.tokens["bo"])
    assert (cli.json("whoami")["name"], cli.json("list")["items"]) == ("bo", [])
    profiles.save("bo", profiles.Profile(lite.url, lite.tokens["bo"]))  # As the first release saved it, with no role.
    assert cli.json("whoami")["name"] == "bo"

    done = cli.json("setup", "claude")
    assert (done["files"], cli.json("whoami")["owner"]) == ({}, "bo")
    cli("setup", "--undo")
    assert done["member"] not in owners(lite)


def test_each_new_worktree_enrols_itself_and_never_acts_as_the_admin(cli, lite, shop, enter, monkeypatch):
    first = cli.json("setup", "agents")["member"]
    enter("../beside")
    beside = Cli(lite, "admin").json("whoami")  # The shell still has the token that ran the setup.
    enter(".claude/worktrees/inside")
    monkeypatch.chdir("src")
    assert Cli(lite, "bo").json("whoami")["name"] == "bo"
    assert len(owners(lite)) == 2
    with Client() as client:
        inside = client.whoami().name

    assert (beside["role"], cli.json("whoami")["name"]) == ("member", inside)
    assert owners(lite) == {first: "admin", beside["name"]: first, inside: first}
    monkeypatch.chdir(shop)
    assert f"revoke the member {inside} of the worktree" in cli("setup", "--undo").stdout
    assert (owners(lite), profiles.load().working_copies, list(profiles.load().profiles)) == ({}, {}, ["default"])


def test_programs_that_start_at_once_get_one_agent(cli, lite, enter):
    cli("setup", "agents")
    enter("../new")
    command = [sys.executable, "-m", "passdown", "whoami", "--json"]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    (name,) = {json.loads(each.communicate()[0])["name"] for each in started}
    assert len(owners(lite)) == 2
    assert name in owners(lite)


def test_an_enrolment_that_was_cut_short_makes_no_second_agent(cli, lite, enter, monkeypatch):
    cli("setup", "agents")
    enter("../new")
    with monkeypatch.context() as cut_short:
        cut_short.setattr(enrolment, "bind", lambda *_: sys.exit(9))
        cli("whoami", status=9)
    made = owners(lite)
    assert (cli.json("whoami")["name"] in made, len(made), owners(lite)) == (True, 2, made)


def test_a_name_that_was_taken_meanwhile_is_replaced(cli, lite, enter):
    first = cli.json("setup", "agents")["member"]
    top = enter("../new")
    with profiles.changing() as saved:
        saved.enrolling[str(top)] = "admin"
    assert cli.json("whoami")["owner"] == first
    assert profiles.load().enrolling == {}


def test_mcp_and_the_pre_commit_check_enrol_too(cli, lite, shop, home, enter):
    first = cli.json("setup", "agents", "--hook")["member"]
    with over_stdio(enter("../one"), home=home) as agent:
        holder = agent("claim", resource="path:src/retry.py")["holder"]
    assert owners(lite)[holder] == first

    two = enter("../two")
    commit_it = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Change"]
    for name, refused in (("notes.txt", False), ("src/retry.py", True)):
        (two / name).write_text("changed\n")
        git(two, "add", name)
        done = subprocess.run(commit_it, capture_output=True, text=True, check=False)
        assert (bool(done.returncode), f"{holder} holds" in done.stderr) == (refused, refused), done.stderr
    assert len(owners(lite)) == 3


def test_pruning_keeps_a_member_whose_worktrees_are_in_use(cli, lite, shop, enter, monkeypatch):
    git(shop, "clone", "-q", "--bare", ".", "../bare.git")
    bare = shop.parent / "bare.git"
    main = enter("../main", bare)
    first = cli.json("setup", "agents")["member"]
    old = enter("../old", bare)
    gone = cli.json("claim", "name:staging")["holder"]
    shutil.rmtree(main), shutil.rmtree(old)
    new = enter("../new", bare)
    kept = cli.json("whoami")["name"]

    assert cli.json("agent", "prune", "--dry-run")["items"] == [{"name": gone, "working_copy": str(old)}]
    assert gone in owners(lite)
    assert gone in cli("agent", "prune").stdout
    assert (owners(lite), lite.admin.leases().items) == ({first: "admin", kept: first}, [])

    monkeypatch.chdir(shop)
    shutil.rmtree(new)
    cli("agent", "prune")
    assert (owners(lite), list(profiles.load().profiles)) == ({}, ["default"])


def test_at_the_limit_a_worktree_takes_the_place_of_one_that_is_gone(cli, lite, enter, monkeypatch):
    monkeypatch.setattr(agents, "AGENTS_MAX", 2)
    first = cli.json("setup", "agents")["member"]
    one = enter("../one")
    cli("whoami")
    enter("../two")
    assert "passdown agent prune" in cli("whoami", status=1).stderr
    shutil.rmtree(one)
    me = cli.json("whoami")["name"]
    assert set(owners(lite)) == {first, me}


def test_a_worktree_that_cannot_enrol_says_why_and_acts_as_nobody(cli, lite, shop, enter, monkeypatch):
    first = cli.json("setup", "agents")["member"]
    new = enter("../new")
    lite.admin.set_agent_policy(allowed=False)
    assert "only admins make agents" in cli("whoami", status=1).stderr
    lite.admin.set_agent_policy(allowed=True)
    lite.admin.revoke_participant(first)
    assert "Run `passdown setup` in the clone" in cli("whoami", status=1).stderr

    monkeypatch.chdir(shop)
    second = cli.json("setup", "agents")["member"]
    monkeypatch.chdir(new)
    me = cli.json("whoami")
    assert me["owner"] == second
    lite.admin.revoke_participant(me["name"])
    assert "revoked" in cli("whoami", status=1).stderr


def test_a_commit_may_go_ahead_offline_before_the_worktree_has_enrolled(cli, enter, unused_url):
    member = cli.json("setup", "agents")["member"]
    with profiles.changing() as saved:
        saved.profiles[member] = profiles.Profile(unused_url, saved.profiles[member].token)
    new = enter("../new")
    (new / "notes.txt").touch()
    git(new, "add", "notes.txt")
    assert "the commit goes ahead" in cli("hook", "check", "--allow-offline").stderr
    with pytest.raises(Unreachable):
        Client(retry_seconds=0)


def test_a_member_of_the_first_release_enrols_worktrees_and_is_revoked_by_its_admin(
    cli, lite, shop, enter, monkeypatch
):
    lite.join("old")
    stored = json.loads(profiles.path().read_text())
    stored["profiles"]["old"] = {"url": lite.url, "token": lite.tokens["old"]}
    member = {"name": "old", "profile": "old", "workspace_id": lite.admin.whoami().workspace_id}
    stored["working_copies"] = {str(shop): member | {"added_with": profiles.hash_token(lite.tokens["admin"])}}
    profiles.path().write_text(json.dumps(stored))

    enter("../new")
    assert cli.json("whoami")["owner"] == "old"
    monkeypatch.chdir(shop)
    cli("setup", "--undo")
    assert [each.name for each in lite.admin.participants().items if not each.revoked_at] == ["admin"]
