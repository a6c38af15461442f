import asyncio
import socket
import threading

import pytest

from passdown import Client
from passdown.server.features.leases.commands import claim_lease
from passdown.server.http import requests, server
from passdown.server.runtime import quotas
from passdown.server.runtime.context import create_context
from passdown.server.runtime.quotas import Quota
from passdown.wire.leases import NewLease
from passdown_domain.errors import TooManyRequests
from tests.support.servers import App


def test_a_share_holds_one_second_of_requests_and_refills():
    now = [0.0]
    quota = Quota("ada", 10, lambda: now[0])

    def spendable():
        for count in range(100):
            try:
                quota.spend()
            except TooManyRequests:
                return count
        return None

    assert spendable() == 10
    now[0] += 0.5
    assert spendable() == 5
    now[0] += 3600
    assert spendable() == 10


def test_a_token_past_its_rate_gets_429_which_the_client_waits_out_and_others_do_not_feel(tmp_path):
    with App(f"sqlite:///{tmp_path / 'db'}", environment={"PASSDOWN_RATE_LIMIT": "3"}) as app:
        greedy, modest = app.http("greedy"), app.join("modest")
        refused = next(answer for _ in range(1000) if (answer := greedy.get("/api/whoami")).status_code != 200)
        assert (refused.status_code, refused.json()["code"], refused.headers["retry-after"]) == (
            429,
            "rate_limited",
            "1",
        )
        assert modest.claim("name:x").active
        with Client(app.url, app.tokens["greedy"], retry_seconds=30) as patient:
            assert [patient.whoami().name for _ in range(6)] == ["greedy"] * 6


def test_one_token_cannot_fill_the_writers_queue(lite, monkeypatch):
    monkeypatch.setattr(quotas, "PENDING_MAX", 5)
    lite.join("greedy"), lite.join("modest")

    async def flood():
        calls = [await create_context(lite.node, lite.tokens[name]) for name in ["greedy"] * 8 + ["modest"]]
        claims = (claim_lease(call, NewLease(resource=f"name:{number}")) for number, call in enumerate(calls))
        return [type(each).__name__ for each in await asyncio.gather(*claims, return_exceptions=True)]

    assert lite.run(flood()) == ["Lease"] * 5 + ["TooManyRequests"] * 3 + ["Lease"]
    assert lite.join("greedy").claim("name:later").active


def test_one_tokens_slow_reads_leave_threads_for_others(lite):
    modest, finish = lite.join("modest"), threading.Event()

    async def hog():
        call = await create_context(lite.node, lite.tokens["admin"])
        reads = asyncio.gather(*(call.read(None, lambda _: finish.wait(60)) for _ in range(20)))
        name = (await asyncio.to_thread(modest.whoami)).name
        finish.set()
        return name, await reads

    assert lite.run(hog()) == ("modest", [True] * 20)


@pytest.mark.parametrize("framing", ["Content-Length: 100\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"])
def test_a_body_that_never_ends_is_cut_off(lite, monkeypatch, framing):
    monkeypatch.setattr(requests, "BODY_SECONDS", 0.1)
    with socket.create_connection(("127.0.0.1", int(lite.url.rpartition(":")[2])), timeout=60) as connection:
        head = f"POST /api/leases HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {lite.tokens['admin']}\r\n"
        connection.sendall(f"{head}{framing}".encode())
        with connection.makefile("rb") as answer:
            assert answer.read().startswith(b"HTTP/1.1 408")  # Reading ends only when the server closes.


@pytest.mark.parametrize(
    "sent", ["", "GET /healthz HTT", "POST /api/leases HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"]
)
def test_a_request_that_never_arrives_whole_is_cut_off_even_after_its_refusal(lite, monkeypatch, sent):
    monkeypatch.setattr(server, "ARRIVAL_SECONDS", 0.1)
    with socket.create_connection(("127.0.0.1", int(lite.url.rpartition(":")[2])), timeout=30) as connection:
        connection.sendall(sent.encode())
        with connection.makefile("rb") as answer:
            assert answer.read()[:12] == (b"HTTP/1.1 401" if "POST" in sent else b"")
