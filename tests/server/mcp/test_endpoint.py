"""`/mcp` as an HTTP endpoint."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from passdown.server.mcp.origins import Misdirected, require_ours
from passdown_domain.errors import Forbidden
from tests.support.line import in_line
from tests.support.mcp_agent import CURRENT, WITH_INITIALIZE, as_participant, message, send
from tests.support.servers import App
from tests.support.waiting import until

LIST = message("tools/list")
PUBLIC = "https://passdown.example.org/team"


def test_neither_a_command_nor_the_server_imports_the_sdk():
    serving = "passdown.cli.main, passdown.cli.commands.operating.server, passdown.server.http.server"
    code = f"import sys, {serving}; print({{'mcp', 'mcp_types'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_it_needs_a_valid_token_and_keeps_no_session(lite):
    assert httpx.post(f"{lite.url}/mcp", json=LIST).status_code == 401
    http = lite.http("ada")
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    greeted = http.post("/mcp", json=message("initialize", **hello))
    assert greeted.json()["result"]["protocolVersion"] == "2025-03-26"
    assert (greeted.headers["content-type"], greeted.headers.get("mcp-session-id")) == ("application/json", None)
    assert [http.request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]
    lite.admin.revoke_participant("ada")
    assert http.post("/mcp", json=LIST).status_code == 401


def test_a_byte_order_mark_and_line_endings_change_nothing(lite):
    http, clean = lite.http("ada"), json.dumps(message("tools/call", name="find", arguments={"q": "é"}), indent=1)
    saved = (clean.encode(), clean.replace("\n", "\r\n").encode("utf-8-sig"))
    answers = [http.post("/mcp", content=each, headers={"Content-Type": "application/json"}).json() for each in saved]
    assert answers[0] == answers[1]
    assert answers[0]["result"]["isError"] is False


def test_a_body_that_is_too_large_or_unreadable_is_refused(lite):
    http, headers = lite.http("ada"), {"Content-Type": "application/json"}
    assert http.post("/mcp", content=b" " * (2**20 + 1), headers=headers).json()["code"] == "too_large"
    deep = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":' + b"[" * 100_000
    for body in (b"", b"{", b"[]", b"\xff", b'{"method": 1}', b'{"method": "tools/call", "params": 1}', deep):
        for version in (CURRENT, WITH_INITIALIZE):
            answer = http.post("/mcp", content=body, headers=headers | {"MCP-Protocol-Version": version})
            assert (answer.status_code, "error" in answer.json()) == (400, True), body[:50]


@pytest.mark.parametrize(
    ("host", "origin", "public", "refusal"),
    [
        ("localhost:7277", None, None, None),
        ("[::1]:7277", "http://localhost:6274", None, None),
        ("192.0.2.7:7277", None, None, None),
        ("Passdown.example.org:443", "https://passdown.example.org", PUBLIC, None),
        ("127.0.0.1:7277", "https://passdown.example.org:443", "passdown.example.org", None),
        ("passdown.example.org", None, None, Misdirected),
        ("localhost.example.org", None, PUBLIC, Misdirected),
        ("other.example@localhost", None, None, Misdirected),
        ("[", None, "https://", Misdirected),
        ("", None, None, Misdirected),
        ("localhost", "https://other.example", PUBLIC, Forbidden),
        ("localhost", "http://passdown.example.org", PUBLIC, Forbidden),
        ("192.0.2.7", "http://192.0.2.8", None, Forbidden),
        ("localhost", "null", None, Forbidden),
    ],
)
def test_which_hosts_and_origins_are_ours(host, origin, public, refusal):
    try:
        require_ours(host, origin, public)
        met = None
    except (Misdirected, Forbidden) as error:
        met = type(error)
    assert met is refusal


def test_the_public_name_is_a_setting_that_the_refusal_names(tmp_path):
    with App(f"sqlite:///{tmp_path / 'passdown.db'}", environment={"PASSDOWN_PUBLIC_URL": PUBLIC}) as server:
        http = server.http()
        assert http.post("/mcp", json=LIST, headers={"Host": "passdown.example.org"}).status_code == 200
        for header, value, status in (("Host", "other.example", 421), ("Origin", "https://other.example", 403)):
            answer = http.post("/mcp", json=LIST, headers={header: value})
            assert (answer.status_code, "PASSDOWN_PUBLIC_URL" in answer.json()["detail"]) == (status, True)


def test_a_waiting_claim_is_granted_in_its_turn(lite):
    held, http = lite.admin.claim("name:a"), lite.http("ada")
    with ThreadPoolExecutor() as pool:
        claimed = pool.submit(send, http, "claim", json.dumps({"resource": "name:a", "wait_seconds": 30}))
        until(lambda: in_line(lite))
        # Another caller's cancellation is not this one's, though the id is the same.
        lite.http("bo").post("/mcp", json=message("notifications/cancelled", None, requestId=1)).raise_for_status()
        lite.admin.release(held)
        assert claimed.result()["holder"] == "ada"


@pytest.mark.parametrize("version", [CURRENT, WITH_INITIALIZE])
def test_a_waiting_claim_that_the_client_gives_up_takes_nothing(lite, version):
    held = lite.admin.claim("name:a")
    with as_participant(lite, "ada", version=version) as ada:
        call = ada.portal.start_task_soon(ada.client.call_tool, "claim", {"resource": "name:a", "wait_seconds": 50})
        until(lambda: in_line(lite))
        call.cancel()
        until(lambda: not in_line(lite))
        lite.admin.release(held)
        assert ada("show", id="name:a")["held"] is False


def test_a_cancellation_ends_the_wait_though_the_connection_stays(lite):
    lite.admin.claim("name:a")
    first, second = lite.http("ada"), lite.http("ada")
    with ThreadPoolExecutor() as pool:
        claimed = pool.submit(send, first, "claim", json.dumps({"resource": "name:a", "wait_seconds": 30}))
        until(lambda: in_line(lite))
        assert second.post("/mcp", json=message("notifications/cancelled", None, requestId=1)).status_code == 202
        assert claimed.result()["code"] == "unavailable"
