"""A claim whose grant never reaches its caller leaves no lease in silence."""

import asyncio
import signal
import subprocess
import sys

import httpx
import pytest

from passdown import AsyncClient, Client, LeaseHeld, Unreachable
from tests.support.line import in_line
from tests.support.proxy import Proxy
from tests.support.servers import clean_environment
from tests.support.waiting import until

MAY_BE_HELD = "passdown leases --holder"


def on_first_answer(client, act):
    def hook(response):
        if response.request.method == "POST":
            client._http.event_hooks["response"].clear()
            act()

    client._http.event_hooks["response"].append(hook)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("how", ["claim", "lease", "claim_next"])
def test_an_interrupted_claim_gives_back_what_it_won(lite, how, caplog):
    bo = lite.join("bo")
    bo.add("Mend the cart")
    on_first_answer(bo, interrupt)
    with pytest.raises(KeyboardInterrupt), getattr(bo, how)(*["name:z"] * (how != "claim_next"), wait_seconds=5):
        pass
    assert [each.type for each in lite.events(type="lease.")] == ["lease.granted", "lease.released"]
    assert "given back" in caplog.text


def test_a_cancelled_claim_gives_back_what_it_won(lite):
    async def cancel(response):
        if response.url.path == "/api/leases" and not asyncio.current_task().cancelling():
            asyncio.current_task().cancel()
            await asyncio.sleep(1)

    async def work():
        async with AsyncClient(lite.url, lite.tokens["admin"]) as client:
            client._http.event_hooks["response"].append(cancel)
            await client.claim("name:z")

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(work())
    assert [each.type for each in lite.events(type="lease.")] == ["lease.granted", "lease.released"]


def test_a_lease_stays_for_one_who_can_repeat_the_claim(lite):
    on_first_answer(bo := lite.join("bo"), interrupt)
    with pytest.raises(KeyboardInterrupt):
        bo.claim("name:z", idempotency_key="mine")
    assert bo.claim("name:z", idempotency_key="mine").active


def test_a_lease_that_may_be_held_is_mentioned(lite, caplog):
    def outage(error):
        proxy.fail(502)
        raise error

    with Proxy(lite.url) as proxy, Client(proxy.url, lite.tokens["admin"], retry_seconds=0.01) as client:
        on_first_answer(client, lambda: outage(httpx.ReadError("Cut off.")))
        with pytest.raises(Unreachable, match=MAY_BE_HELD):
            client.claim("name:y", wait_seconds=0.1)
        proxy.mend()
        with pytest.raises(LeaseHeld) as refused:
            client.claim("name:y")
        assert not hasattr(refused.value, "__notes__")
        on_first_answer(client, lambda: outage(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            client.claim("name:z")
    assert MAY_BE_HELD in caplog.text


@pytest.mark.parametrize(("command", "rest"), [("run", ["--", "true"]), ("claim", [])])
def test_a_command_that_is_ended_as_its_turn_comes_holds_nothing(lite, home, command, rest):
    lite.join("bo")
    held = lite.admin.claim("name:z")
    words = [sys.executable, "-m", "passdown", command, "name:z", "--wait", "40s", *rest]
    environment = clean_environment(home=home, url=lite.url, token=lite.tokens["bo"])
    with subprocess.Popen(words, env=environment, stderr=subprocess.PIPE, text=True) as process:
        until(lambda: in_line(lite))
        process.send_signal(signal.SIGSTOP)
        lite.admin.release(held)
        until(lambda: lite.admin.leases(holder="bo").items)
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert "given back" in process.communicate()[1]
    assert (process.returncode, len(lite.admin.leases().items)) == (128 + signal.SIGTERM, 0)
