"""The retry policy, with a real server behind a proxy that fails."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown import AsyncClient, Client, LeaseHeld, Unreachable
from passdown.client import holding, operations, retries
from passdown.errors import Invalid
from tests.support.proxy import Proxy
from tests.support.servers import App
from tests.support.waiting import until

SLOW_DOWN = (429, json.dumps({"status": 429, "code": "too_many_requests", "detail": "Slow down."}), "application/json")
OUTAGES = [(500,), (521,), (200,), (403,), (200, "Maintenance", "text/plain"), SLOW_DOWN]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with App(f"sqlite:///{tmp_path_factory.mktemp('data') / 'passdown.db'}") as started:
        started.join("ada")
        yield started


@pytest.fixture
def proxy(server, monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_PAUSE_SECONDS", 0.01)
    with Proxy(server.url) as started:
        yield started


@pytest.fixture
def ada(server, proxy):
    with Client(proxy.url, server.tokens["ada"], retry_seconds=0.01) as client:
        yield client


@pytest.fixture
def name(tmp_path):
    return f"name:{tmp_path.name}"


@pytest.fixture
def sent(monkeypatch):
    claims, request = [], Client._request

    def noted(client, step):
        if step.path == "/api/leases" and step.body:
            claims.append((step.headers["Idempotency-Key"], json.loads(step.body).get("wait_seconds", 0)))
        return request(client, step)

    monkeypatch.setattr(Client, "_request", noted)
    return claims


def outage(proxy, how):
    before = proxy.failed
    proxy.fail(*how)
    until(lambda: proxy.failed >= before + 3)
    proxy.mend()


def test_a_wait_outlasts_every_kind_of_outage_under_one_key(server, proxy, ada, name, sent, caplog):
    held = server.admin.claim(name)
    sent.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ada.claim, name, wait_seconds=40)
        until(lambda: sent)
        for how in OUTAGES:
            proxy.fail(*how)
            until(lambda before=proxy.failed: proxy.failed > before)
        proxy.mend()
        server.admin.release(held)
        assert waiting.result().holder == "ada"
    keys, waits = zip(*sent, strict=True)
    assert len(set(keys)) == 1
    assert list(waits) == sorted(set(waits), reverse=True)
    assert caplog.text.count("The wait goes on.") == 1


def test_a_wait_ends_on_time_if_the_outage_does_not(server, proxy, ada, name):
    ada.whoami()
    proxy.fail(521)
    with pytest.raises(Unreachable, match="answered 521"):
        ada.claim(name, wait_seconds=0.3)
    assert proxy.failed > 2


def test_a_long_wait_is_many_requests_with_one_key_and_can_be_repeated(server, ada, name, sent, monkeypatch):
    monkeypatch.setattr(operations, "WAIT_MAX", 0.2)
    server.admin.claim(name, ttl_seconds=1)
    with pytest.raises(LeaseHeld):
        ada.claim(name, wait_seconds=0.3)
    sent.clear()
    first = ada.claim(name, wait_seconds=30)
    assert len(set(sent)) == 1
    assert ada.claim(name, wait_seconds=30, idempotency_key=sent[0][0]).id == first.id


@pytest.mark.parametrize("call", [lambda c: c.claim("name:x", wait_seconds=600), lambda c: next(c.watch())])
def test_an_address_where_passdown_never_answered_fails_at_once(proxy, ada, call):
    proxy.fail(500)
    with pytest.raises(Unreachable, match="Check the URL"):
        call(ada)
    assert proxy.failed == 1


@pytest.mark.parametrize("how", OUTAGES)
def test_the_feed_outlasts_an_outage_and_tells_of_it(server, proxy, ada, name, how):
    told, first = [], server.admin.claim(name)
    feed = ada.watch(subject=name, on_outage=told.append)
    assert next(feed).seq == first.seq
    with ThreadPoolExecutor() as pool:
        following = pool.submit(next, feed)
        outage(proxy, how)
        server.admin.release(first)
        assert following.result().type == "lease.released"
    feed.close()
    assert [bool(each) for each in told] == [True, False]


def test_a_proxys_page_is_not_taken_for_an_artifact(proxy, ada):
    proxy.fail(200)
    with pytest.raises(Unreachable):
        ada.artifact("0" * 64)


@pytest.mark.parametrize("how", [SLOW_DOWN, (521,)])
def test_the_release_after_a_block_is_retried(server, proxy, ada, name, how):
    with ThreadPoolExecutor() as pool, ada.lease(name) as held:
        pool.submit(outage, proxy, how)
        until(lambda: proxy.answer)
    assert server.admin.get_lease(held.id).end_reason == "released"


@pytest.mark.parametrize("awaiting", [False, True])
def test_a_release_that_keeps_failing_is_a_warning_with_the_id(server, proxy, ada, name, awaiting, monkeypatch, caplog):
    async def work():
        client = AsyncClient(proxy.url, server.tokens["ada"], retry_seconds=0)
        async with client, client.lease(name) as held:
            proxy.fail(*SLOW_DOWN)
        return held

    monkeypatch.setattr(holding, "_RELEASE_RETRY_SECONDS", 0.1)
    if awaiting:
        held = asyncio.run(work())
    else:
        with ada.lease(name) as held:
            proxy.fail(*SLOW_DOWN)
    assert f"passdown release {held.id}" in caplog.text


def test_work_that_ended_in_time_has_not_lost_a_lease_that_expires_during_the_release(server, ada, name):
    def slow(request):
        time.sleep(1.1 if request.url.path.endswith("/release") else 0)

    ada._http.event_hooks["request"].append(slow)
    with ada.lease(name, ttl_seconds=1) as held:
        pass
    assert server.admin.get_lease(held.id).end_reason == "expired"


@pytest.fixture
def no_proxies(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_a_socks_proxy_is_used(server, monkeypatch, no_proxies):
    with Proxy(server.url, socks=True) as socks:
        monkeypatch.setenv("ALL_PROXY", socks.url)
        with Client("http://passdown.invalid", server.tokens["ada"]) as client:
            assert client.whoami().name == "ada"
    assert b"passdown.invalid" in socks.asked_for[0]


@pytest.mark.parametrize("setting", ["socks4://ada:hush@127.0.0.1:1", "http://ada:hush@127.0.0.1:port"])
def test_an_unusable_proxy_is_named_unless_it_is_not_needed(monkeypatch, no_proxies, setting):
    monkeypatch.setenv("ALL_PROXY", setting)
    with pytest.raises(Invalid, match="ALL_PROXY") as refused:
        Client("http://passdown.invalid", "token")
    assert "hush" not in str(refused.value)
    monkeypatch.setenv("NO_PROXY", "passdown.invalid")
    Client("http://passdown.invalid", "token").close()
