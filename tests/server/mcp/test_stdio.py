"""`passdown mcp`, as a process in a working copy."""

import json
import socket
import subprocess

import httpx
import pytest

from passdown.cli.support.local_leases import LocalLeases
from passdown.client import profiles
from passdown.mcp import results
from passdown.mcp.relay import Relay
from passdown_domain.errors import Unavailable
from tests.support.cli import Cli
from tests.support.evidence import CERTIFIED
from tests.support.line import in_line
from tests.support.mcp_agent import COMMAND, WITH_INITIALIZE, message, over_stdio
from tests.support.servers import clean_environment
from tests.support.texts import HANDOFF
from tests.support.waiting import until


def test_it_starts_with_no_server_says_what_to_do_and_recovers(lite, tmp_path, home):
    with socket.socket() as ours, over_stdio(tmp_path, "--profile", "agent", home=home) as agent:
        assert len(agent.tools()) == 16
        assert "names none that is saved" in agent("find", refused="invalid_request")["detail"]

        ours.bind(("127.0.0.1", 0))  # Bound and not listening, so it refuses and nobody else can take it.
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        profiles.save("agent", profiles.Profile(url, lite.tokens["admin"]))
        detail = agent("find", refused="unreachable")["detail"]
        assert url in detail
        assert "passdown serve" in detail

        profiles.save("agent", profiles.Profile(lite.url, "not-a-token-of-this-server"))
        assert "Ask an admin" in agent("find", refused="unauthenticated")["detail"]
        profiles.save("agent", profiles.Profile(lite.url, lite.tokens["admin"]))
        assert agent("find")["candidates"] == []
        agent("post", body="x" * 2**20, refused="too_large")


def test_paths_and_leases_mean_what_they_do_to_the_commands_in_this_working_copy(lite, tmp_path, home, monkeypatch):
    (tmp_path / "src").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "remote", "add", "origin", "https://git.example/team/shop.git"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    cli, ada = Cli(lite, "ada"), lite.join("ada")
    with over_stdio(tmp_path, url=lite.url, token=lite.tokens["ada"], home=home) as agent:
        folder = agent("claim", resource=f"path:{tmp_path / 'src'}")
        name = agent("claim", resources=["name:staging"], ttl_seconds=5)
        assert (folder["repository"], name.get("repository")) == ({"untrusted": "git.example/team/shop"}, None)
        Cli(lite, "bo")("claim", "path:src/a.py", status=3)
        assert agent("show", id="path:src/a.py")["leases"][0]["id"] == folder["id"]
        assert LocalLeases(ada).ids() == {folder["id"], name["id"]}

        lite.clock.move(6)
        agent("release", lease_id=name["id"], refused="lease_lost")
        assert cli.json("renew")["id"] == folder["id"]
        agent("status", lease_id=folder["id"], state="done")
        assert LocalLeases(ada).ids() == set()


def test_started_elsewhere_it_works_in_the_folder_that_is_named(lite, tmp_path, home, monkeypatch):
    inside = tmp_path / "shop" / "src"
    inside.mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=inside.parent, check=True)
    subprocess.run(["git", "remote", "add", "origin", "https://git.example/team/shop.git"], cwd=inside, check=True)
    monkeypatch.chdir(inside.parent)
    with over_stdio(tmp_path, url=lite.url, token=lite.tokens["admin"], home=home, working_copy="shop/src") as agent:
        lease = agent("claim", resource="path:a.py")
        assert len(agent("history", subject="path:a.py")["items"]) == 1
    Cli(lite, "bo")("claim", "path:src/a.py", status=3)
    assert LocalLeases(lite.admin).ids() == {lease["id"]}


def test_outside_any_repository_a_path_still_meets_the_commands_claims(lite, tmp_path, home, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Cli(lite, "bo")("claim", "path:a.py")
    with over_stdio(tmp_path, url=lite.url, token=lite.tokens["admin"], home=home) as agent:
        agent("claim", resource="path:a.py", refused="lease_held")


@pytest.mark.parametrize("leaving", ["cancels", "closes", "dies"])
def test_a_waiting_claim_goes_with_its_agent(lite, tmp_path, home, leaving):
    held = lite.join("bo").claim("name:a")
    environment = clean_environment(url=lite.url, token=lite.tokens["admin"], home=home)
    hello = {"protocolVersion": WITH_INITIALIZE, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(COMMAND, cwd=tmp_path, env=environment, stdin=-1, stdout=-1, text=True) as process:

        def say(said):
            print(json.dumps(said), file=process.stdin, flush=True)

        say(message("initialize", **hello))
        say(message("notifications/initialized", None))
        say(message("tools/call", 2, name="claim", arguments={"resource": "name:a", "wait_seconds": 50}))
        until(lambda: in_line(lite))
        cancellation = message("notifications/cancelled", None, requestId=2)
        {"cancels": lambda: say(cancellation), "closes": process.stdin.close, "dies": process.kill}[leaving]()
        until(lambda: not in_line(lite))
        lite.join("bo").release(held)
        process.stdin.close()
        assert process.wait(20) == (-9 if leaving == "dies" else 0)
    assert lite.admin.leases().items == []


def _with_first_answer_spoiled(server, token, tool, arguments, spoil):
    async def call():
        async with Relay(server.url, token) as relay:
            faults = [spoil]

            async def hook(response):
                await response.aread()
                if faults:
                    faults.pop()(response)

            relay._http.event_hooks["response"].append(hook)
            result = await relay.use(tool, json.dumps(arguments).encode())
            assert not faults
            return json.loads(result.text)

    return server.run(call())


def _lose(response):
    raise httpx.ReadError("the connection broke")


def _leave_unknown(response):
    refusal = results.refused(Unavailable("The connection to the database was lost in COMMIT."))
    response._content = json.dumps({"result": {"content": [{"text": refusal.text}], "isError": True}}).encode()


@pytest.mark.parametrize("spoil", [_lose, _leave_unknown])
def test_a_write_whose_answer_is_lost_is_retried_and_made_once(lite, spoil):
    posted = _with_first_answer_spoiled(lite, lite.tokens["admin"], "post", {"body": HANDOFF}, spoil)
    assert [each.id for each in lite.admin.threads().items] == [posted["id"]]
    task = lite.admin.open_task(lite.admin.register_apparatus(CERTIFIED))
    assert _with_first_answer_spoiled(lite, task.token, "search_memory", {"query": "a"}, spoil)["decisions_left"] == 7
