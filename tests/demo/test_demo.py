from passdown import Client
from passdown.client import profiles
from passdown.demo.day import fill
from tests.support.cli import Cli
from tests.support.servers import App


def test_the_day_has_all_that_a_lead_looks_for(lite):
    admin = lite.admin
    fill(admin, lite.clock.move)

    threads, leases = admin.threads().items, admin.leases().items
    assert {thread.state for thread in threads} == {"open", "claimed", "blocked", "done", "abandoned", "superseded"}
    assert max(thread.takeovers for thread in threads) == 2
    assert {lease.resources[0].partition(":")[0] for lease in leases} == {"thread", "path", "name"}
    [offered] = [lease for lease in leases if lease.offered_to]
    assert b"## Decisions" in admin.artifact(admin.thread(offered.resources[0]).post.artifact)
    assert len(admin.invalidated_threads(unfinished=True).items) == 1
    assert (admin.scorecard().correct, admin.scorecard().wrong, admin.scorecard().supported) == (1, 1, 1)
    assert any(wait.abandoned for each in threads for wait in each.waiting_on)
    assert {wait.kind for each in threads for wait in each.waiting_on} == {"dependency", "child", "question", "review"}
    assert {notice.kind for notice in admin.inbox().items} == {"question", "review_requested", "offer", "mention"}
    logged = {event.type for event in lite.events()}
    assert logged >= {"thread.commented", "question.answered", "observation.run", "thread.reviewed"}
    assert {each.owner for each in admin.participants().items if "agent" in each.name} == {"demo-lead"}
    assert all(each.name.startswith("demo-") for each in admin.participants().items if each.name != "admin")


def test_each_run_has_its_own_workspace_and_leaves_the_users_alone(tmp_path):
    with App(f"sqlite:///{tmp_path}/passdown.db") as server:
        profiles.save("mine", profiles.Profile(server.url, server.tokens["admin"]))
        cli, before = Cli(server), len(server.events())

        first, second = cli.json("demo"), cli("demo").stdout

        assert first == {"workspace": "demo", "profile": "demo", "url": server.url}
        assert profiles.load().current == "mine"
        assert [event.type for event in server.events()[before:]] == ["workspace.added"] * 2
        with Client(profile="demo") as one, Client(profile="demo-2") as other:
            assert len(one.threads().items) == len(other.threads().items) == 18
        tour = [line.split("  ")[0].split()[1:] for line in second.splitlines() if line.startswith("passdown ")]
        assert len(tour) == 7
        for arguments in tour:
            cli(*[word for word in arguments if word != "--open"])


def test_a_member_is_told_that_it_needs_an_admin(lite):
    said = Cli(lite, "bo")("demo", status=1).stderr
    assert "needs the role admin" in said
    assert "--profile" in said
    assert not profiles.load().profiles
