"""Real server processes under contention, a full disk and a lost database."""

import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from passdown import Unreachable
from tests.support.postgres import Cluster
from tests.support.servers import ForkedServer
from tests.support.shared import unavailable


def test_sixteen_simultaneous_claims_give_one_success_and_one_event(tmp_path, database_url):
    with ForkedServer(tmp_path / "a", database_url) as one, ForkedServer(tmp_path / "a", database_url) as two:
        nodes, together = (one.http(), two.http()), threading.Barrier(16)

        def claim(number, name):
            together.wait()
            return nodes[number % 2].post("/api/leases", json={"resource": name}).status_code

        with ThreadPoolExecutor(16) as pool:
            for name in (f"name:round-{each}" for each in range(5)):
                assert sorted(pool.map(claim, range(16), [name] * 16)) == [201] + [409] * 15
                assert [event.type for event in one.events(subject=name)] == ["lease.granted"]


def test_every_acknowledged_write_survives_a_kill_in_mid_flight(tmp_path, database_url):
    with ForkedServer(tmp_path / "server", database_url) as server:
        admin, acknowledged, enough = server.admin, [], threading.Event()

        def claim(worker):
            for number in range(2000):
                try:
                    acknowledged.append(admin.claim(f"name:{worker}-{number}").id)
                except Unreachable:
                    return
                if len(acknowledged) >= 100:
                    enough.set()

        with ThreadPoolExecutor(8) as pool:
            workers = [pool.submit(claim, worker) for worker in range(8)]
            enough.wait(60)
            server.kill()
        assert [worker.exception() for worker in workers] == [None] * 8
        server.start()
        events = server.events()
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert len(acknowledged) >= 100
        assert set(acknowledged) <= {event.data.get("lease_id") for event in events}


def test_a_full_disk_answers_503_loses_nothing_and_heals(tmp_path):
    if sys.platform != "linux":
        unavailable("only Linux can limit the files of a running process")
    with ForkedServer(tmp_path / "server") as server:
        http, pid = server.http(), server.process.pid
        kept = server.admin.claim("name:before")
        before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))  # The server's own log is full too.

        refused = http.post("/api/leases", json={"resource": "name:during"}, headers={"Idempotency-Key": "k"})
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert [lease.id for lease in server.admin.leases().items] == [kept.id]

        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
        healed = http.post("/api/leases", json={"resource": "name:during"}, headers={"Idempotency-Key": "k"})
        assert (healed.status_code, healed.json()["seq"]) == (201, kept.seq + 1)


@pytest.mark.usefixtures("cluster")
def test_an_unreachable_database_answers_503_loses_nothing_and_heals(tmp_path):
    with Cluster() as own, ForkedServer(tmp_path / "server", own.url()) as server:
        http = server.http()
        kept = server.admin.claim("name:before")
        own.stop()
        answers = [http.post("/api/leases", json={"resource": "name:x"}), http.get("/api/leases"), http.get("/readyz")]
        assert [answer.status_code for answer in answers] == [503] * 3
        assert httpx.get(f"{server.url}/healthz").status_code == 200

        own.start()
        assert http.get("/readyz").status_code == 200
        assert server.admin.claim("name:x").seq == kept.seq + 1

        own.stop()
        own.start()
        assert server.admin.renew(kept).active  # Connections that died while idle cost no request.
