"""One fair line, on any number of nodes."""

import asyncio
import gc
import time
from concurrent.futures import wait
from contextlib import suppress
from unittest.mock import Mock

import httpx
import pytest

from passdown.errors import LeaseHeld, TooManyRequests, Unauthenticated, Unavailable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import commands, waiting
from passdown.server.features.leases.waiting_room import WaitingRoom
from passdown.server.runtime import log_watcher
from passdown_domain.leases import line
from tests.support.line import wait_for
from tests.support.servers import App, ForkedServer
from tests.support.waiting import until


@pytest.fixture
def attempts(monkeypatch):
    tried, grant_in_turn = [], commands.grant_in_turn
    monkeypatch.setattr(commands, "grant_in_turn", lambda *asked: (tried.append(asked), grant_in_turn(*asked))[1])
    return tried


def test_waiters_on_two_nodes_are_served_in_order_of_arrival(app, pool):
    lease = app.admin.claim("name:db")
    with App(app.database_url, app.clock) as other:
        nodes = [other, app, app, other, app, other]
        claims = [wait_for(node, pool, node.admin, "name:db") for node in nodes]
        for claim in claims:
            app.admin.release(lease)
            lease = claim.result(10)


def test_shared_waiters_do_not_overtake_an_exclusive_one(lite, pool):
    ada, bo = lite.join("ada"), lite.join("bo")
    first = ada.claim("path:src/", mode="shared")
    exclusive = wait_for(lite, pool, bo, "path:src/a.py")
    shared = wait_for(lite, pool, ada, "path:src/*.py", mode="shared")
    assert ada.claim("path:src/b.md", mode="shared", wait_seconds=5).active
    with pytest.raises(LeaseHeld, match="bo has waited longer") as refusal:
        ada.claim("path:SRC/a.py", mode="shared", wait_seconds=0.05)
    assert (refusal.value.lease_id, refusal.value.ahead) == (first.id, "bo")
    ada.release(first)
    bo.release(exclusive.result(10))
    assert shared.result(10).fence == exclusive.result().fence + 1


def test_a_waiter_is_not_behind_one_in_another_repository(lite, pool):
    lease = lite.admin.claim("name:db")
    first = wait_for(lite, pool, lite.admin, ["name:db", "path:a.py"], repository="shop")
    assert lite.admin.claim("path:a.py", repository="blog", wait_seconds=5).active
    lite.admin.release(lease)
    assert first.result(10).active


def test_those_behind_a_waiter_that_gives_up_go_on(lite, pool):
    lite.admin.claim("name:a")
    first = wait_for(lite, pool, lite.admin, ["name:a", "name:b"], wait_seconds=1)
    assert lite.admin.claim("name:b", wait_seconds=30).active
    assert isinstance(first.exception(10), LeaseHeld)


@pytest.mark.parametrize("keyed", [True, False])
def test_a_long_wait_keeps_its_place_from_one_request_to_the_next(lite, pool, monkeypatch, keyed):
    monkeypatch.setattr(waiting, "WAIT_MAX", 0.1)
    lease, bo = lite.admin.claim("name:db"), lite.http("bo", "member")

    def ask(seconds):
        body = {"resource": "name:db", "wait_seconds": seconds}
        return bo.post("/api/leases", json=body, headers={"Idempotency-Key": "one"} if keyed else {})

    assert ask(0.1).status_code == 409
    later = wait_for(lite, pool, lite.join("cy"), "name:db")
    lite.admin.release(lease)
    assert not wait([later], 0.4).done
    won = ask(0.05).json()
    assert won["fence"] == lease.fence + 1
    if keyed:
        assert ask(7).json()["id"] == won["id"]
    lite.join("bo").release(won["id"])
    assert later.result(10).holder == "cy"


def test_a_place_that_nobody_comes_back_to_lapses(lite, pool, monkeypatch):
    monkeypatch.setattr(waiting, "WAIT_MAX", 0.1)
    lease = lite.admin.claim("name:db")
    assert lite.http().post("/api/leases", json={"resource": "name:db", "wait_seconds": 0.1}).status_code == 409
    later = wait_for(lite, pool, lite.join("cy"), "name:db")
    lite.admin.release(lease)
    lite.clock.move(5)
    assert later.result(10).holder == "cy"


def test_the_waiters_of_a_dead_node_leave_the_line_and_those_of_a_live_one_stay(cluster, home, pool):
    url = cluster.new_database()
    with App(url) as app, ForkedServer(home, url) as doomed, App(url) as third:
        lease = app.admin.claim("name:db")
        lost = pool.submit(doomed.http().post, "/api/leases", json={"resource": "name:db", "wait_seconds": 30})
        with app.database.reading() as connection:
            connection.exec_driver_sql("COMMIT")
            until(lambda: connection.exec_driver_sql("SELECT count(*) FROM lines").scalar())
        claims = [wait_for(node, pool, node.admin, "name:db") for node in (third, app)]
        doomed.kill()
        assert isinstance(lost.exception(10), httpx.TransportError)
        for claim in claims:
            app.admin.release(lease)
            lease = claim.result(20)


def test_a_claim_that_comes_back_after_an_outage_has_its_turn_again(lite, pool, monkeypatch):
    lease, bo = lite.admin.claim("name:db"), lite.join("bo")
    first = wait_for(lite, pool, bo, "name:db", idempotency_key="one")
    with monkeypatch.context() as outage:
        outage.setattr(lite.database, "read", Mock(side_effect=Unavailable("The database is away.")))
        outage.setattr(commands, "grant_in_turn", Mock(side_effect=Unavailable("The database is away.")))
        assert isinstance(first.exception(10), Unavailable)
    lite.clock.move(30)
    later = wait_for(lite, pool, lite.join("cy"), "name:db")
    again = wait_for(lite, pool, bo, "name:db", idempotency_key="one")
    lite.admin.release(lease)
    bo.release(again.result(10))
    assert later.result(10).fence == lease.fence + 2


def test_a_waiter_keeps_no_batch_in_memory(lite, pool):
    lease = lite.admin.claim("name:db")
    claim = wait_for(lite, pool, lite.admin, "name:db")

    def batches():
        gc.collect()
        return [each for each in gc.get_objects() if type(each) is UnitOfWork and each.workspace == workspace]

    workspace = lite.admin.whoami().workspace_id
    until(lambda: not batches())
    lite.admin.release(lease)
    assert claim.result(10).active


def test_a_waiter_who_is_revoked_holds_nobody_up(lite, pool):
    lite.admin.claim("name:a")
    revoked = wait_for(lite, pool, lite.join("bo"), ["name:a", "name:b"])
    behind = wait_for(lite, pool, lite.admin, "name:b")
    lite.admin.revoke_participant("bo")
    assert isinstance(revoked.exception(10), Unauthenticated)
    assert behind.result(10).active


def test_waiters_for_many_other_paths_neither_refuse_a_claim_nor_hold_it_up(lite, pool):
    def paths(own):
        return [f"path:{top}/{own}{n}/**/*.{{ts,tsx,css}}" for top in ("apps", "libs") for n in range(8)]

    lease = lite.admin.claim("name:gate")
    waiters = [wait_for(lite, pool, lite.admin, ["name:gate", *paths(f"w{n}-")], mode="shared") for n in range(12)]
    assert lite.admin.claim(paths("free"), wait_seconds=5).active
    lite.admin.release(lease)
    assert all(each.result(10).active for each in waiters)


def test_a_release_wakes_only_the_one_that_it_can_serve(lite, pool, attempts):
    count = 20
    lease = lite.admin.claim("name:db")
    elsewhere = [lite.admin.claim(f"path:src/{n}.py") for n in range(count)]
    claims = [wait_for(lite, pool, lite.admin, "name:db") for _ in range(count)]
    unrelated = [wait_for(lite, pool, lite.admin, f"path:src/{n}.py") for n in range(count)]
    for claim, other, waiter in zip(claims, elsewhere, unrelated, strict=True):
        lite.admin.release(lease)
        lite.admin.release(other)
        lease = claim.result(10)
        assert waiter.result(10).active
    assert len(attempts) == 2 * (len(claims) + len(unrelated))


def test_one_participant_cannot_fill_the_line_with_long_claims(lite, pool, monkeypatch):
    monkeypatch.setattr(line, "CHARACTERS_MAX", 400)
    lease = lite.admin.claim("path:**")
    first = wait_for(lite, pool, lite.admin, "path:" + "a" * 70 + ".py")
    with pytest.raises(TooManyRequests, match="characters in all"):
        lite.admin.claim("path:" + "b" * 70 + ".py", wait_seconds=30)
    lite.admin.release(lease)
    assert first.result(10).active


def test_a_commit_on_another_node_is_heard_without_the_poll(cluster, monkeypatch):
    monkeypatch.setattr(log_watcher, "_POLL_SECONDS", 3600)
    url = cluster.new_database()
    with App(url) as one, App(url) as other:
        who = one.admin.whoami()

        async def heard(seq):
            await asyncio.wait_for(other.node.log_watcher.beyond(who.workspace_id, seq), 0.5)
            return True

        def a_write_is_heard():
            with suppress(TimeoutError):
                return other.run(heard(one.admin.claim(f"name:{time.monotonic()}").seq - 1))

        assert until(a_write_is_heard)


def test_a_quoted_idempotency_key_is_the_bare_one(lite):
    answers = [
        lite.http().post(
            "/api/leases", json={"resource": "name:db", "mode": "shared"}, headers={"Idempotency-Key": key}
        )
        for key in ('"abc"', "abc", '"abc"')
    ]
    assert len({answer.json()["id"] for answer in answers}) == 1


def test_a_release_on_another_node_wakes_its_waiter_without_a_look(cluster, pool, monkeypatch):
    async def only_watch(self, workspace, room):
        self._log_watcher.hints.watching(workspace)
        await asyncio.sleep(0.05)

    monkeypatch.setattr(WaitingRoom, "_wake_and_watch", only_watch)
    url = cluster.new_database()
    with App(url) as one, App(url) as other:
        lease = one.admin.claim("name:db")
        claim = wait_for(other, pool, other.admin, "name:db")
        until(lambda: one.node.log_watcher.hints._watched(one.admin.whoami().workspace_id))
        one.admin.release(lease)
        assert claim.result(10).fence == lease.fence + 1


def test_a_release_that_is_refused_leaves_the_waiter_in_its_place(lite, pool):
    lease = lite.admin.claim("name:db")
    first, second = (wait_for(lite, pool, lite.join(name), "name:db") for name in ("bo", "cy"))
    assert lite.http("cy").post(f"/api/leases/{lease.id}/release").is_client_error
    assert not wait([first, second], 0.1).done
    lite.admin.release(lease)
    lite.join("bo").release(first.result(10))
    assert second.result(10).fence == lease.fence + 2
