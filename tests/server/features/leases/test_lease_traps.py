"""Failures that are known from other lock services."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from threading import Barrier

import pytest

from passdown.errors import LeaseHeld, LeaseLost
from passdown.server.eventstore.read_view import read_head
from passdown.server.features.leases.feature import FEATURE
from passdown.server.runtime.sweeper import Sweeper
from tests.support.cli import Cli
from tests.support.servers import ForkedServer
from tests.support.texts import HANDOFF, REPLY
from tests.support.waiting import until

YEAR = 365 * 24 * 3600


def test_one_of_eight_claimants_with_one_token_wins_across_server_processes(database_url, tmp_path):
    with ExitStack() as running:
        nodes = [running.enter_context(ForkedServer(tmp_path / "home", database_url)) for _ in range(2)]
        claimants, start = [nodes[n % 2].http() for n in range(8)], Barrier(8)

        def claim(claimant, resource):
            start.wait()
            return claimant.post("/api/leases", json={"resource": resource}).status_code

        with ThreadPoolExecutor(8) as pool:
            for turn in range(10):
                resources = [f"name:{turn}"] * 8 if turn % 2 else [f"path:{turn}/{'?' * n}*" for n in range(8)]
                assert sorted(pool.map(claim, claimants, resources)) == [201] + [409] * 7, "one-holder"
        assert len(nodes[0].events(type="lease.granted")) == 10


def test_a_claim_that_queued_for_the_lock_gets_its_full_time(app, monkeypatch):
    ada, asked = app.join("ada"), []
    workspace, writing = ada.whoami().workspace_id, app.database.writing
    with ThreadPoolExecutor(1) as pool:
        with writing() as connection:
            read_head(connection, workspace, lock=True)
            monkeypatch.setattr(app.database, "writing", lambda: asked.append(True) or writing())
            claim = pool.submit(ada.claim, "name:db", ttl_seconds=60)
            until(lambda: asked)
            with pytest.raises(TimeoutError):
                claim.result(0.2)
            app.clock.move(600)
        assert claim.result().expires_at == app.clock.now + timedelta(seconds=60)


@pytest.mark.parametrize("ending", ["expired", "released", "revoked", "handed_over"])
def test_every_write_under_an_ended_lease_is_refused(app, ending):
    ada, bo, cli = app.join("ada"), app.join("bo"), Cli(app, "ada")
    thread = ada.post(HANDOFF).id
    lease = cli.json("claim", thread, "--ttl", "60s")["id"]
    ada.offer(lease, "bo")
    {
        "expired": lambda: (app.clock.move(60), app.sweep()),
        "released": lambda: ada.release(lease),
        "revoked": lambda: app.admin.revoke_lease(lease, "Stuck."),
        "handed_over": lambda: bo.accept(lease),
    }[ending]()
    before = app.events()
    for write in (
        lambda: ada.renew(lease),
        lambda: ada.release(lease),
        lambda: ada.status(lease, "done", "All finished."),
        lambda: ada.offer(lease, "bo"),
        lambda: ada.reply(thread, REPLY, lease=lease),
        lambda: bo.accept(lease),
        lambda: bo.decline(lease),
    ):
        with pytest.raises(LeaseLost) as refusal:
            write()
        assert refusal.value.reason == ending
    for command in (["reply", thread, REPLY], ["status", "done"], ["renew"], ["reply", thread, REPLY], ["release"]):
        cli(*command, status=3)
    assert app.events() == before, "fenced"


def test_an_overdue_lease_is_taken_at_once_with_no_sweeper(app):
    crashed = app.join("ada").claim("path:src/", ttl_seconds=60)
    app.clock.move(60)
    assert app.join("bo").claim("path:**/a.py").fence > crashed.fence
    assert [event.type for event in app.events()[-2:]] == ["lease.expired", "lease.granted"]


def test_a_stalled_sweeper_leaves_a_renewed_lease_alone(app):
    ada, seen, resumed = app.join("ada"), [], asyncio.Event()
    lease = ada.claim("name:db", ttl_seconds=60)

    class Stalled:
        async def submit(self, workspace, command):
            seen.append(workspace)
            await resumed.wait()
            return await app.node.writer.submit(workspace, command)

    async def resume():
        resumed.set()

    app.clock.move(60)
    with ThreadPoolExecutor(1) as pool:
        sweeping = pool.submit(app.run, Sweeper(app.database, Stalled(), FEATURE.sweeps).sweep())
        until(lambda: seen)
        app.clock.move(-1)  # Stands for a renewal that was decided in time, and committed after the sweeper looked.
        ada.renew(lease)
        app.clock.move(1)
        app.run(resume())
        sweeping.result()
    assert ada.get_lease(lease).remaining_seconds == 59


def test_after_a_jump_of_a_year_and_back_nothing_revives_and_new_leases_expire_on_time(app):
    ada, bo = app.join("ada"), app.join("bo")
    old = ada.claim("name:old", ttl_seconds=60)
    app.clock.move(YEAR)
    during = bo.claim("name:during", ttl_seconds=60)
    app.clock.move(-YEAR)
    assert not ada.get_lease(old).active
    new = bo.claim("name:new", ttl_seconds=60)
    app.clock.move(59)
    assert [(each.id, each.remaining_seconds) for each in ada.leases().items] == [(during.id, 1), (new.id, 1)]
    app.clock.move(1)
    assert not ada.leases().items
    with pytest.raises(LeaseLost):
        ada.renew(old)


def test_patterns_conflict_exactly_when_some_path_matches_both(app):
    ada = app.join("ada")
    for number, (first, second, conflict) in enumerate(
        [
            ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
            ("app/[id]/page.tsx", "app/i/page.tsx", False),
            ("lib/*.py", "lib/a*", True),
            ("lib/*.py", "lib/*.md", False),
            ("lib/*", "lib/x/a.py", False),
            ("**/a.py", "a.py", True),
            ("docs/", "**/a.py", True),
            ("docs/", "docs2/a", False),
            ("café/a", ".\\x\\..\\cafe\u0301\\a", True),
        ]
    ):
        for way, (held, asked) in enumerate([(first, second), (second, first)]):
            ada.claim(f"path:{held}", repository=f"{number}-{way}")
            with pytest.raises(LeaseHeld) if conflict else ExitStack():
                ada.claim(f"path:{asked}", repository=f"{number}-{way}")


def test_a_list_of_leases_says_that_there_is_more(app):
    ada = app.join("ada")
    taken = [ada.claim(f"path:src/{n}").id for n in range(5)]
    for query in ({}, {"resource": "path:src/"}):
        assert ada.leases(limit=4, **query).next
        assert [lease.id for lease in ada.each(ada.leases, limit=2, **query)] == taken
    assert "There is more" in Cli(app)("leases", "-n", 4).stdout
