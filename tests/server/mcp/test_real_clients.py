"""The whole loop by tools alone, with arguments as models really send them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown.mcp import catalogue
from passdown.mcp.habits import as_meant
from tests.support.handoffs import repository
from tests.support.mcp_agent import over_stdio, send
from tests.support.texts import HANDOFF

SCHEMAS = {tool["name"]: tool["inputSchema"] for tool in catalogue.for_participants()}
BLANKS = {"string": "", "array": [], "object": {}, "boolean": False}


def nulls(schema):
    return {name: nulls(each) if "properties" in each else None for name, each in schema["properties"].items()}


def blanks(schema):
    return {
        name: each.get("default", 0 if name == "wait_seconds" else BLANKS.get(each["type"]))
        for name, each in schema["properties"].items()
    }


HABITS = {
    "plain": lambda _, meant: meant,
    "nulls": lambda schema, meant: nulls(schema) | meant,
    "blanks": lambda schema, meant: blanks(schema) | meant,
    "strings": lambda schema, meant: {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in (blanks(schema) | meant).items()
    },
}


def agent(server, name, habit="plain"):
    http = server.http(name)

    def call(tool, **meant):
        answer = send(http, tool, json.dumps(HABITS[habit](SCHEMAS[tool], meant)))
        assert "code" not in answer, answer
        return answer

    return call


@pytest.mark.parametrize("habit", HABITS)
def test_the_whole_loop(lite, habit):
    ada, bo = agent(lite, "ada", habit), agent(lite, "bo", habit)
    thread = ada("post", topic="backlog", title="Round the tax", keywords=["tax"], priority=0)["id"]
    assert bo("brief")["ready_count"] == 1
    lease = bo("claim", next=True, ttl_seconds=60)
    assert lease["ttl_seconds"] == 60

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(bo, "comment", id=thread, act="ask", body="How?", options=["up", "even"], wait_seconds=50)
        [asked] = ada("inbox", wait_seconds=50)["items"]
        assert bo("show", id=asked["comment_id"], wait_seconds=0.01)["open"]
        ada("comment", id=asked["comment_id"], body="even")
        assert asking.result()["answer"]["body"] == {"untrusted": "even"}

    for act, state in [("request_changes", "open"), ("approve", "done")]:
        bo("status", lease_id=lease["id"], state="submit", note="See tax.py")
        [asked] = ada("inbox", ack=asked["seq"])["items"]
        ada("comment", id=asked["comment_id"], act=act, body="Mind the refunds.")
        assert bo("show", id=thread)["state"] == state
        lease = bo("claim", next=True)
    assert not lease["active"]
    assert [each["kind"] for each in bo("inbox")["items"]] == ["answer", "changes_requested", "approved"]


@pytest.mark.parametrize("habit", HABITS)
def test_no_habit_changes_what_any_tool_is_asked(habit):
    for name, schema in SCHEMAS.items():
        meant = dict.fromkeys(schema.get("required", ()), "x")
        assert json.loads(as_meant(name, json.dumps(HABITS[habit](schema, meant)).encode())) == meant


def test_an_unused_argument_clears_nothing_of_a_plan(lite):
    ada = agent(lite, "ada", "nulls")
    parent = ada("post", topic="backlog", title="Billing")["id"]
    thread = ada("post", topic="backlog", title="Round the tax", parent=parent, priority=1)["id"]
    assert ada("plan", id=thread, priority=0)["parent"] == parent
    cleared = ada("plan", id=thread, clear=["parent"])
    assert (cleared["priority"], "parent" in cleared) == (0, False)
    both = send(lite.http("ada"), "plan", json.dumps({"id": thread, "priority": 1, "clear": ["priority"]}))
    assert both["field"] == "clear"


def test_text_that_looks_like_json_stays_text_and_a_number_keeps_its_digits():
    assert as_meant("comment", b'{"id": "null", "body": "[1]"}') == b'{"id":"null","body":"[1]"}'
    assert as_meant("observe", b'{"value": 1.10000000000000000001}') == b'{"value":1.10000000000000000001}'


def test_the_routes_and_a_tasks_tools_stay_strict(lite):
    assert lite.http().post("/api/leases", json={"resource": "name:a", "ttl_seconds": "60"}).status_code == 422
    assert as_meant("finish", b'{"answer": null}') == b'{"answer": null}'


def test_over_stdio_paths_in_a_string_are_still_those_of_the_working_copy(lite, tmp_path, home):
    (folder := repository(tmp_path) / "src").mkdir(exist_ok=True)
    with over_stdio(folder, url=lite.url, token=lite.tokens["admin"], home=home) as call:
        lease = call("claim", **HABITS["strings"](SCHEMAS["claim"], {"resources": ["path:a.py"]}))
    assert lease["resources"] == {"untrusted": ["path:src/a.py"]}


def test_a_refusal_lists_only_what_failed_and_only_once(lite):
    draft = HANDOFF.partition("Next step")[0]
    findings = lite.admin.check(draft).findings
    assert {each.status for each in findings} >= {"pass", "fail"}
    refusal = send(lite.http(), "post", json.dumps({"body": draft}))
    assert refusal["detail"] == "The post was not published."
    failed = [(each.message, each.fix) for each in findings if each.status == "fail"]
    assert [(each["message"], each["fix"]) for each in refusal["verdict"]["findings"]] == failed
