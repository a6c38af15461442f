"""What an operator sees of a real server: its log, its metrics, its readiness and its workers."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from passdown import Client, PassdownError
from passdown.server.eventstore.databases import base as database
from tests.support.postgres import Cluster
from tests.support.servers import App, ServerProcess
from tests.support.texts import HANDOFF
from tests.support.waiting import until


def logged(server, event):
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    return [line for line in lines if line["event"] == event]


def claims_counted(http):
    samples = (
        sample for family in text_string_to_metric_families(http.get("/metrics").text) for sample in family.samples
    )
    labels = {"method": "POST", "route": "/api/leases", "status": "201"}
    return sum(each.value for each in samples if (each.name, each.labels) == ("passdown_request_seconds_count", labels))


def test_each_request_is_logged_under_its_id_with_nothing_that_the_caller_wrote(home):
    with ServerProcess(home) as server:
        http = server.http("ada")
        posted = http.post("/api/topics/handoffs/posts", json={"body": HANDOFF})
        http.get("/api/threads/private-path?as_of=private-query", headers={"X-Request-Id": server.tokens["ada"]})
        proxied = http.get("/api/leases", headers={"X-Request-Id": "6f1e0c1c-58d6-4c9b-9d52-0b6f6f0f7a11"})
    by_id = {line["request_id"]: line for line in logged(server, "request")}
    line = by_id[posted.headers["x-request-id"]]
    assert (line["route"], line["status"], line["actor"]) == ("/api/topics/{topic}/posts", 201, "ada")
    assert proxied.headers["x-request-id"] == "6f1e0c1c-58d6-4c9b-9d52-0b6f6f0f7a11"
    assert [each for each in ("private", "billing", *server.tokens.values()) if each in server.log.read_text()] == []


def test_metrics_are_for_the_first_workspace(lite):
    reader = lite.http("prometheus", "reader")
    before = claims_counted(reader)
    lite.admin.claim("name:x")
    assert claims_counted(reader) == before + 1
    assert httpx.get(f"{lite.url}/metrics").status_code == 401
    assert lite.http(token=lite.admin.add_workspace("other").token).get("/metrics").status_code == 403


def test_a_node_is_not_ready_once_another_release_has_migrated_the_database(app):
    assert [ask(f"{app.url}/readyz").status_code for ask in (httpx.get, httpx.head)] == [200, 200]
    with app.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "schema" in httpx.get(f"{app.url}/readyz").json()["detail"]


def test_a_shutdown_answers_every_write_that_it_makes(home):
    with ServerProcess(home) as server:
        admin, acknowledged = server.admin, []

        def claim(worker):
            for number in range(2000):
                if len(acknowledged) > 100 and worker == 0:
                    return server.process.terminate()
                try:
                    acknowledged.append(admin.claim(f"name:{worker}-{number}").id)
                except PassdownError:
                    return None
            return None

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(claim, range(8)))
        assert server.process.wait(60) == 0
        server.start()
        assert {event.data["lease_id"] for event in server.events(type="lease.granted")} == set(acknowledged)


def test_workers_share_the_port_and_the_metrics_and_a_dead_one_is_replaced(home, database_url):
    with ServerProcess(home, database_url, arguments=("--workers", "2")) as server:

        def claim(number):
            with Client(server.url, server.tokens["admin"], retry_seconds=60) as client:
                return client.claim(f"name:{number}").fence

        with ThreadPoolExecutor(8) as pool:
            assert sorted(pool.map(claim, range(40))) == list(range(1, 41))
        assert claims_counted(server.http()) == 40

        os.kill(logged(server, "a worker started")[0]["pid"], signal.SIGKILL)
        assert claim(40) == 41
        for _ in range(600):
            if len(workers := logged(server, "a worker started")) == 3:
                break
            time.sleep(0.1)
        assert len(workers) == 3
    assert server.process.returncode == 0
    assert [worker for worker in workers if Path(f"/proc/{worker['pid']}").exists()] == []


@pytest.mark.usefixtures("cluster")
def test_a_database_that_takes_no_writes_is_not_ready_and_metrics_outlast_it(monkeypatch):
    with Cluster() as own, App(own.url()) as app:
        http = app.http()

        def becomes(setting, value):
            own.sql(f"ALTER SYSTEM SET {setting} = '{value}'")
            own.sql("SELECT pg_reload_conf()")

        def claim(name):
            return http.post("/api/leases", json={"resource": f"name:{name}"}, headers={"Idempotency-Key": str(name)})

        for value, status in (("on", 503), ("off", 200)):
            becomes("default_transaction_read_only", value)
            until(lambda status=status: http.get("/readyz").status_code == status)

        with monkeypatch.context() as impatient:
            impatient.setattr(database, "WRITE_SECONDS", 2)
            becomes("synchronous_standby_names", "lost")
            hanging = next(number for number in range(1000) if claim(number).status_code == 503)
            assert http.get("/readyz").status_code == 503
        becomes("synchronous_standby_names", "")
        until(lambda: http.get("/readyz").status_code == 200)
        assert claim(hanging).headers["Idempotent-Replayed"] == "true"

        assert http.get("/metrics").status_code == 200
        own.stop()
        assert "passdown_storage_faults_total" in http.get("/metrics").text
