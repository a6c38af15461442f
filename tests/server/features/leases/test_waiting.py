import asyncio
import json
import time
from contextlib import closing, contextmanager
from datetime import timedelta
from http.client import HTTPConnection

import httpx
import pytest
from prometheus_client import REGISTRY

from passdown.errors import LeaseHeld, TooManyRequests, Unauthenticated, Unavailable
from passdown.server.runtime import quotas
from passdown_domain.leases import line, rules
from tests.support.line import in_line, wait_for
from tests.support.servers import App
from tests.support.waiting import until


@contextmanager
def hanging_up(app, name, resource):
    """A claim that waits while the block runs, and whose connection is then closed."""
    body = json.dumps({"resource": resource, "wait_seconds": 30})
    connection = HTTPConnection(httpx.URL(app.url).netloc.decode())
    connection.request("POST", "/api/leases", body, {**app.http(name).headers, "content-type": "application/json"})
    with closing(connection):
        until(lambda: in_line(app))
        yield connection


def test_waiters_are_served_in_order_and_hold_no_connection(app, pool):
    ada = app.join("ada")
    lease = ada.claim("path:src/")
    claims = [wait_for(app, pool, ada, f"path:src/{'?' * (n % 3)}*") for n in range(14)]
    until(lambda: app.database._reader.pool.checkedout() + app.database._writer.pool.checkedout() == 0)
    for claim in claims:
        assert not claim.done()
        ada.release(lease)
        lease = claim.result(10)


def test_a_waiter_gets_its_full_time_when_the_holder_expires(app, pool):
    app.join("ada").claim("name:db", ttl_seconds=1)
    claim = wait_for(app, pool, app.join("bo"), "name:db", ttl_seconds=60)
    app.clock.move(100)
    assert claim.result(10).expires_at == app.clock.now + timedelta(seconds=60)


def test_a_waiter_for_several_holds_none_until_all_are_free(app, pool):
    ada = app.join("ada")
    first, second = ada.claim("name:a"), ada.claim("name:b")
    claim = wait_for(app, pool, app.join("bo"), ["name:a", "name:b"])
    ada.release(first)
    ada.release(ada.claim("name:a"))
    ada.release(second)
    assert claim.result(10).resources == ("name:a", "name:b")


def test_one_release_lets_in_all_who_would_share(lite, pool):
    ada = lite.join("ada")
    lease = ada.claim("name:db")
    claims = [wait_for(lite, pool, ada, "name:db", mode="shared") for _ in range(3)]
    ada.release(lease)
    assert [claim.result(10).fence - lease.fence for claim in claims] == [1, 2, 3]


def test_a_release_on_another_node_ends_the_wait(app, pool):
    lease = app.admin.claim("name:db")
    claim = wait_for(app, pool, app.join("bo"), "name:db")
    with App(app.database_url, app.clock) as other:
        other.admin.release(lease)
    assert claim.result(10).holder == "bo"


def test_the_client_asks_again_until_its_own_time_is_up(lite, monkeypatch):
    monkeypatch.setattr("passdown.client.operations.WAIT_MAX", 0.1)
    lite.join("ada").claim("name:db")
    started = time.monotonic()
    with pytest.raises(LeaseHeld, match="ada holds name:db"):
        lite.join("bo").claim("name:db", wait_seconds=0.5)
    assert time.monotonic() - started >= 0.5


def test_a_waiter_that_hangs_up_gets_nothing(app, pool):
    ada = app.join("ada")
    lease = ada.claim("name:db")
    with hanging_up(app, "bo", "name:db"):
        behind = wait_for(app, pool, ada, "name:db")
    until(lambda: in_line(app) == 1)
    ada.release(lease)
    assert behind.result(10).fence == lease.fence + 1


def test_a_waiter_that_hangs_up_is_not_counted_as_a_fault_of_the_server(lite):
    def counted(status):
        labels = {"method": "POST", "route": "/api/leases", "status": status}
        return REGISTRY.get_sample_value("passdown_request_seconds_count", labels) or 0

    lite.admin.claim("name:db")
    faults, gone = counted("503"), counted("408")
    with hanging_up(lite, "bo", "name:db"):
        until(lambda: in_line(lite) == 1)
    until(lambda: counted("408") == gone + 1)
    assert counted("503") == faults


def test_a_lease_that_is_won_as_its_waiter_hangs_up_is_given_back(app, monkeypatch):
    ada, write = app.join("ada"), app.database.write
    ada.claim("name:db", ttl_seconds=1)
    with hanging_up(app, "bo", "name:db") as connection:

        async def write_once_it_has_gone(work):
            connection.close()
            while in_line(app):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            return await write(work)

        monkeypatch.setattr(app.database, "write", write_once_it_has_gone)
        app.clock.move(1)
        until(lambda: app.events(type="lease.released"))
    assert [event.type for event in app.events(actor="bo")] == ["lease.granted", "lease.released"]


def test_a_waiter_who_is_revoked_gets_nothing(lite, pool):
    lease = lite.admin.claim("name:db")
    claim = wait_for(lite, pool, lite.join("bo"), "name:db")
    lite.admin.revoke_participant("bo")
    lite.admin.release(lease)
    with pytest.raises(Unauthenticated):
        claim.result(10)


def test_the_line_is_bounded_and_a_shutdown_ends_it(tmp_path, pool, monkeypatch):
    monkeypatch.setattr(line, "WAITERS_MAX", 1)
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as app:
        app.admin.claim("name:db")
        claim = wait_for(app, pool, app.admin, "name:db")
        with pytest.raises(Unavailable, match="Too many"):
            app.admin.claim("name:db", wait_seconds=30)
        app._server.should_exit = True
        with pytest.raises(Unavailable, match="shutting down"):
            claim.result(10)


def test_one_participant_cannot_fill_the_line(lite, pool, monkeypatch):
    monkeypatch.setattr(line, "WAITERS_EACH_MAX", 1)
    ada, bo, lease = lite.join("ada"), lite.join("bo"), lite.admin.claim("name:db")
    first = wait_for(lite, pool, ada, "name:db", mode="shared")
    with pytest.raises(TooManyRequests, match="claims waiting"):
        ada.claim("name:db", wait_seconds=30)
    second = wait_for(lite, pool, bo, "name:db", mode="shared")
    lite.admin.release(lease)
    assert [first.result(10).holder, second.result(10).holder] == ["ada", "bo"]


def test_a_waiter_whose_token_is_past_its_share_fails_alone(lite, pool, monkeypatch):
    ada, bo, lease = lite.join("ada"), lite.join("bo"), lite.admin.claim("name:db")
    claims = [wait_for(lite, pool, who, "name:db", mode="shared") for who in (ada, ada, bo)]
    monkeypatch.setattr(quotas, "PENDING_MAX", 1)
    lite.admin.release(lease)
    assert [claims[0].result(10).holder, claims[2].result(10).holder] == ["ada", "bo"]
    assert isinstance(claims[1].exception(10), TooManyRequests)
    assert len(lite.admin.leases().items) == 2


@pytest.mark.parametrize("leaving", [0, 1])
def test_a_waiter_for_a_crowded_resource_gets_in_when_any_sharer_leaves(lite, pool, monkeypatch, leaving):
    monkeypatch.setattr(rules, "SHARERS_MAX", 2)
    sharers = [lite.admin.claim("name:db", mode="shared") for _ in range(2)]
    bo = lite.join("bo")
    with pytest.raises(LeaseHeld, match="share one resource"):
        bo.claim("name:db", mode="shared")
    claim = wait_for(lite, pool, bo, "name:db", mode="shared")
    lite.admin.release(sharers[leaving])
    assert claim.result(10).holder == "bo"
