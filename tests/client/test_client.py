import asyncio
import inspect
import subprocess
import sys

import httpx
import pytest

from passdown import AsyncClient, Client, LeaseHeld, LeaseLost, Refusal, Unreachable
from passdown.client import profiles
from passdown.client.profiles import Profile, locate
from passdown.errors import Conflict, Invalid, Unauthenticated, Unavailable
from passdown.wire.problems import from_problem
from tests.support.postgres import free_port
from tests.support.texts import HANDOFF


def unreliable(server, *mishaps):
    """A client whose first requests reach the server, but whose answers meet these mishaps on the way back."""
    client, pending = Client(server.url, server.tokens["admin"], retry_seconds=30), list(mishaps)

    def interfere(response):
        if pending:
            response.read()
            pending.pop(0)(response)

    client._http.event_hooks["response"].append(interfere)
    return client


def lost(response):
    raise httpx.ReadError("the connection was cut")


def bad_gateway(response):
    response.status_code = 502


def test_a_write_whose_answers_are_lost_is_made_once(lite):
    with unreliable(lite, lost, bad_gateway, lost) as client:
        posted = client.post(HANDOFF)
    assert [thread.id for thread in lite.admin.threads().items] == [posted.id]


def test_a_claim_that_ended_before_its_answer_came_is_not_a_grant(lite):
    def lost_for_an_hour(response):
        lite.clock.move(3600)
        lost(response)

    with unreliable(lite, lost_for_an_hour) as client, pytest.raises(LeaseLost, match="before the answer arrived"):
        client.claim("name:x")


def test_the_client_waits_as_long_as_the_server_asks():
    with Client("http://127.0.0.1:1", "token") as client:
        plan = Client.whoami(client)
        next(plan)
        problem = {"status": 503, "code": "unavailable", "detail": "busy"}
        assert plan.send(httpx.Response(503, json=problem, headers={"Retry-After": "3"})).seconds >= 3
        next(plan)
        with pytest.raises(Unavailable, match="busy"):
            plan.send(httpx.Response(503, json=problem, headers={"Retry-After": "3600"}))


def test_refusals_are_typed_and_carry_their_facts(lite):
    lease = lite.join("bo").claim("name:x")
    with pytest.raises(LeaseHeld) as held:
        lite.admin.claim("name:x")
    assert (held.value.holder, held.value.expires_at, held.value.status) == ("bo", lease.expires_at, 409)


def test_a_refusal_from_a_later_release_is_the_general_one_for_its_status():
    known = from_problem({"status": 409, "code": "new_thing", "detail": "no", "why": "because"})
    unknown = from_problem({"status": 451, "code": "other", "detail": "no"})
    assert (type(known), known.code, known.why) == (Conflict, "new_thing", "because")
    assert (type(unknown), unknown.status) == (Refusal, 451)


def test_an_id_cannot_reach_another_route(lite):
    for hostile in ("..", "x/../../participants", ""):
        with pytest.raises(Invalid):
            lite.admin.thread(hostile)
    with pytest.raises(Refusal, match="no thread 'x\\?as_of=1#'"):
        lite.admin.thread("x?as_of=1#")


def test_no_server_or_another_kind_of_server_is_unreachable():
    with Client(f"127.0.0.1:{free_port()}", "token", retry_seconds=0) as client:
        with pytest.raises(Unreachable, match="passdown serve"):
            client.whoami()
        for status in (200, 404):
            plan = Client.whoami(client)
            next(plan)
            with pytest.raises(Unreachable, match="as Passdown does"):
                plan.send(httpx.Response(status, text="<html>", request=httpx.Request("GET", client.url)))


def test_the_async_client_has_the_same_operations(lite):
    async def work():
        async with AsyncClient(lite.url, lite.tokens["admin"]) as client:
            posted = await asyncio.gather(*(client.post(HANDOFF) for _ in range(3)))
            assert inspect.signature(client.post) == inspect.signature(lite.admin.post)
            return posted, [thread async for thread in client.each(client.threads, limit=2)]

    posted, listed = asyncio.run(work())
    assert {each.id for each in posted} == {each.id for each in listed}
    assert {name for name in dir(Client) if name[0] != "_"} == {name for name in dir(AsyncClient) if name[0] != "_"}


def test_arguments_come_before_the_environment_and_that_before_the_profile(monkeypatch):
    profiles.save("other", Profile("https://other.example", "other"))
    profiles.save("team", Profile("https://team.example", "saved"))
    assert locate(None, None, None) == ("https://team.example", "saved")
    monkeypatch.setenv("PASSDOWN_TOKEN", "from-environment\r\n")
    assert locate(None, None, None) == ("https://team.example", "from-environment")
    assert locate("localhost:80/", "given", None) == ("http://localhost:80", "given")
    assert locate(None, None, "other") == ("https://other.example", "other")


def test_a_saved_token_is_not_sent_to_another_server(monkeypatch):
    profiles.save("team", Profile("https://team.example", "saved"))
    monkeypatch.setenv("PASSDOWN_URL", "https://elsewhere.example")
    with pytest.raises(Unauthenticated, match=r"no token for https://elsewhere\.example"):
        locate(None, None, None)


def test_the_client_and_the_commands_import_no_server_library_nor_what_httpx_has_for_its_own_command():
    unwanted = {"litestar", "sqlalchemy", "uvicorn", "mcp", "pygments", "rich.console"}
    every_command = "from passdown.cli.main import passdown; dict(passdown.commands)"
    code = f"import sys; {every_command}; print(*sorted({unwanted} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.threads(author="caf\udce9"),
        lambda client: client.events(actor="x" * 70_000),
        lambda client: client.claim("name:x", idempotency_key="é"),
        lambda client: client.claim("name:x", idempotency_key="job 1\n"),
        lambda client: client.renew("ls_1", ttl_seconds=float("inf")),
    ],
)
def test_what_cannot_be_sent_is_refused_and_not_taken_for_an_outage(call):
    with Client("http://127.0.0.1:1", "token", retry_seconds=0) as client, pytest.raises(Invalid):
        call(client)
