"""Several server processes on one PostgreSQL database, directly and through PgBouncer in transaction mode."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice
from types import SimpleNamespace

import httpx
import pytest

from passdown.errors import Unauthenticated
from passdown.server.eventstore.databases.postgres import Postgres
from tests.support import postgres
from tests.support.servers import ForkedServer
from tests.support.shared import unavailable
from tests.support.waiting import until

NODES = 3


def blocked(site):
    """How many transactions are waiting for a lock."""
    query = f"SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = '{site.name}'"
    return len(site.cluster.sql(query))


def transaction(site):
    import psycopg

    return psycopg.connect(site.cluster.url(site.name))


@pytest.fixture(scope="module", params=["direct", "pgbouncer"])
def site(request, cluster, tmp_path_factory):
    """Nodes that found an empty database, and were let at it in the same moment."""
    url, home = cluster.new_database(), tmp_path_factory.mktemp("nodes") / "home"
    site = SimpleNamespace(cluster=cluster, name=url.rpartition("/")[2])
    with ExitStack() as stack:
        if request.param == "pgbouncer":
            if not postgres.pgbouncer_program():
                unavailable("PgBouncer was not found, so its tests did not run")
            url = stack.enter_context(postgres.pgbouncer(cluster, url))
        site.nodes = [ForkedServer(home, url) for _ in range(NODES)]
        with ThreadPoolExecutor(NODES) as pool, transaction(site) as gate:
            gate.execute(f"SELECT pg_advisory_xact_lock({Postgres._MAINTENANCE_LOCK})")
            starts = [pool.submit(stack.enter_context, node) for node in site.nodes]
            until(lambda: blocked(site) == NODES or any(start.done() for start in starts), 120)
        for start in starts:
            start.result()
        yield site


def test_nodes_that_start_together_migrate_once_and_share_one_workspace_and_one_key(site):
    first = site.nodes[0]
    assert site.cluster.sql("SELECT count(*) FROM heads WHERE first", site.name) == [(1,)]
    assert len(first.events(type="workspace.created")) == 1
    assert [node.http().get("/readyz").status_code for node in site.nodes] == [200] * NODES
    assert len({node.http().get("/api/log/checkpoint").raise_for_status().text for node in site.nodes}) == 1


def test_a_claim_that_waits_on_one_node_is_woken_by_a_release_on_another(site):
    one, two, _ = site.nodes
    held = one.admin.claim("name:awaited")
    with ThreadPoolExecutor(1) as pool, transaction(site) as lock:
        # Its first try is seen to wait for this lock, and so it comes before the release.
        lock.execute("SELECT FROM heads WHERE first FOR UPDATE")
        request = {"resource": "name:awaited", "wait_seconds": 50}
        waiting = pool.submit(two.http().post, "/api/leases", json=request)
        until(lambda: blocked(site))
        lock.rollback()
        until(lambda: not blocked(site))
        one.admin.release(held)
        won = waiting.result(30).json()  # At the end of its wait it would have tried again unwoken.
    assert (won["previous"]["id"], won["fence"]) == (held.id, held.fence + 1)


def test_gapless_a_feed_has_the_writes_of_every_node_and_goes_on_from_another(site):
    one, two, three = site.nodes
    start = one.admin.claim("name:fed").seq
    with closing(three.admin.watch(after=start - 1)) as feed, ThreadPoolExecutor(4) as pool:
        assert next(feed).seq == start
        writers = [one.admin, two.admin] * 20
        made = list(pool.map(lambda number: writers[number].claim(f"name:fed-{number}"), range(40)))
        seen = list(islice(feed, 40))
    assert [event.seq for event in seen] == list(range(start + 1, start + 41))
    assert {event.data["lease_id"] for event in seen} == {lease.id for lease in made}

    with three.http().stream("GET", "/api/events/stream", params={"after": start}) as stream:
        cursor = next(line for line in stream.iter_lines() if line.startswith("id: ")).removeprefix("id: ")
    with one.http().stream("GET", "/api/events/stream", headers={"Last-Event-ID": cursor}) as stream:
        assert f'"seq":{start + 1},' in next(line for line in stream.iter_lines() if line.startswith("data: "))


def test_a_token_that_is_revoked_on_one_node_is_refused_at_once_by_those_that_know_it(site):
    one, two, three = site.nodes
    token = one.admin.add_participant("leaver").token
    reader, writer = two.client(token), three.client(token)
    assert reader.whoami().name == writer.whoami().name == "leaver"
    with two.http(token=token).stream("GET", "/api/events/stream", params={"only_new": True}) as feed:
        one.admin.revoke_participant("leaver")
        with pytest.raises(Unauthenticated):
            reader.leases()
        with pytest.raises(Unauthenticated):
            writer.claim("name:too-late")
        one.admin.claim("name:after-leaving")
        lines = list(islice(feed.iter_lines(), 12))
    assert len(lines) < 12, "the feed did not end"
    assert "after-leaving" not in "".join(lines)


def test_once_one_key_sent_to_every_node_at_the_same_moment_writes_once(site):
    senders, together = [node.http() for node in site.nodes] * 3, threading.Barrier(3 * NODES)

    def send(http):
        together.wait()
        return http.post("/api/participants", json={"name": "twin", "role": "member"}, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(len(senders)) as pool:
        answers = list(pool.map(send, senders))
    assert {(answer.status_code, answer.text) for answer in answers} == {(201, answers[0].text)}
    assert sum("idempotent-replayed" not in answer.headers for answer in answers) == 1
    assert len(site.nodes[0].events(subject="participant:twin")) == 1


def test_one_holder_a_lease_that_a_retry_was_told_of_is_not_given_back_by_the_node_that_it_left(site):
    one, two, _ = site.nodes
    claim = {"json": {"resource": "name:retried", "wait_seconds": 30}, "headers": {"Idempotency-Key": "retried"}}
    first, second = one.http(), two.http()
    with ThreadPoolExecutor(1) as pool, transaction(site) as lock:
        lock.execute("SELECT FROM heads WHERE first FOR UPDATE")
        with pytest.raises(httpx.ReadTimeout):
            first.post("/api/leases", timeout=1, **claim)
        until(lambda: blocked(site) == 1)
        retry = pool.submit(second.post, "/api/leases", **claim)
        until(lambda: blocked(site) == 2)
        lock.rollback()
        assert retry.result().json()["active"]
    # This one stands in the first node's line, behind all that is done for the claim that hung up.
    assert first.post("/api/leases", json={"resource": "name:retried", "wait_seconds": 0.1}).status_code == 409


def test_a_workspace_does_not_wait_for_the_lock_of_another(site):
    one, two, _ = site.nodes
    token = one.admin.add_workspace("elsewhere").token
    here, elsewhere = one.admin, [one.client(token), two.client(token)]
    with ThreadPoolExecutor(1) as pool, transaction(site) as lock:
        lock.execute("SELECT FROM heads WHERE first FOR UPDATE")
        stuck = pool.submit(here.claim, "name:behind-the-lock")
        until(lambda: blocked(site))
        assert [client.claim(f"name:{number}").fence for number, client in enumerate(elsewhere)] == [1, 2]
        assert not stuck.done()
        lock.rollback()
        assert stuck.result().active
