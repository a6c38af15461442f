"""Whole jobs through the official client."""

import json

import pytest

from passdown_domain.evidence.dynamics import DYNAMICS
from tests.support.evidence import CERTIFIED, calibrated
from tests.support.mcp_agent import CURRENT, WITH_INITIALIZE, as_participant, over_http, over_stdio, send
from tests.support.texts import HANDOFF, REPLY

SIX = {"search_memory", "retrieve_memory", "run_calibration", "estimate_parameters", "integrate_public_rules", "finish"}


@pytest.fixture(params=["http", "stdio"])
def connect(request, lite, tmp_path, home):
    def connected(token, version=CURRENT):
        if request.param == "http":
            return over_http(lite, token, version)
        return over_stdio(tmp_path, version=version, url=lite.url, token=token, home=home)

    return connected


@pytest.mark.parametrize("version", [CURRENT, WITH_INITIALIZE])
def test_the_main_job(lite, connect, version):
    """Ada hands off, Bo claims and vanishes, Cy takes over and finishes, and the log tells all of it."""
    for name in ("ada", "bo", "cy"):
        lite.join(name)
    with (
        connect(lite.tokens["ada"], version) as ada,
        connect(lite.tokens["bo"], version) as bo,
        connect(lite.tokens["cy"], version) as cy,
    ):
        assert "claim before you start" in ada.client.instructions
        assert ada("check", body="Please fix the billing.")["outcome"] == "reject"
        rejected = ada("post", body="Please fix the billing.", refused="rubric_rejected")
        assert all(each["fix"] for each in rejected["verdict"]["findings"] if each["status"] == "fail")
        assert ada("check", body=HANDOFF)["outcome"] == "accept"
        thread = ada("post", body=HANDOFF, title="Retry storm")["id"]

        found = bo("find", q="declined cards")
        assert ([each["id"] for each in found["candidates"]], found["selection_required"]) == ([thread], True)
        assert "tests/test_retry.py" in bo("resume", id=thread)["proposed_next"]["untrusted"]
        old = bo("claim", next=True, ttl_seconds=60)
        assert old["resources"] == {"untrusted": [f"thread:{thread}"]}
        bo("status", lease_id=old["id"], state="working", note="402 is missing")
        assert cy("claim", resource=f"thread:{thread}", refused="lease_held")["holder"] == "bo"
        assert cy("claim", next=True)["active"] is False

        lite.clock.move(61)
        new = cy("claim", resource=thread)
        assert new["fence"] > old["fence"]
        assert new["previous"]["status"]["note"] == {"untrusted": "402 is missing"}
        bo("status", lease_id=old["id"], state="done", refused="lease_lost")
        bo("reply", thread_id=thread, body=REPLY, lease_id=old["id"], refused="lease_lost")
        bo("release", lease_id=old["id"], refused="lease_lost")
        cy("reply", thread_id=thread, body=REPLY, lease_id=new["id"])
        assert cy("status", lease_id=new["id"], state="done")["active"] is False

        shown = ada("show", id=thread)
        assert (shown["state"], shown["replies"]["items"][0]["body"]) == ("done", {"untrusted": REPLY})
        assert ada("show", id=thread, as_of=str(old["seq"]))["holder"] == "bo"
        assert [(each["type"], each["actor"]) for each in ada("history", subject=thread, type="lease.")["items"]] == [
            ("lease.granted", "bo"),
            ("lease.status", "bo"),
            ("lease.expired", "system:server"),
            ("lease.granted", "cy"),
            ("lease.renewed", "cy"),
            ("lease.status", "cy"),
        ]


def test_a_scripted_agent_finishes_a_task_from_memory(lite, connect):
    apparatus = lite.admin.register_apparatus(CERTIFIED, coefficient="0.1")
    earlier = calibrated(lite, apparatus)
    opened = lite.admin.open_task(apparatus, threshold="0.1")
    with connect(opened.token) as agent:
        task = json.loads(agent.client.instructions.removeprefix("Your task: "))
        tools = agent.tools()
        assert set(tools) == SIX
        assert not any(tool.annotations.read_only_hint for tool in tools.values())
        matches = agent("search_memory", query="calibration", apparatus_id=task["apparatus"]["id"])["result"]["matches"]
        ids = [each["id"] for each in matches if each["version"] == task["apparatus"]["certified_version"]]
        assert ids == [earlier.id]
        agent("retrieve_memory", source_ids=ids)
        assert agent("history", refused="invalid_tool_call")["decisions_left"] == 5
        ids.append(agent("run_calibration", experiment_id=task["calibrations"][0]["id"])["result"]["id"])
        estimate = agent("estimate_parameters", source_ids=ids, dynamics_assumptions=DYNAMICS)["result"]
        fact = agent("integrate_public_rules", parameter_fact_id=estimate["fact_id"], target_id=task["target"]["id"])
        assert fact["decisions_left"] == 2
        agent("finish", summary=fact["result"]["status"], integration_fact_id=fact["result"]["fact_id"])
    score = lite.admin.score(opened)
    assert (score.correct, score.citation, score.supported, score.invalid_calls) == (True, "valid", True, 1)


def test_whatever_a_task_gets_wrong_spends_a_decision(lite):
    opened = lite.admin.open_task(lite.admin.register_apparatus(CERTIFIED))
    http = lite.http(token=opened.token)
    mistakes = [
        ("no_such_tool", "{}"),
        ("search_memory", '["calibration"]'),
        ("search_memory", '{"query": "a", "query": "b"}'),
        ("search_memory", '{"query": "a", "limit": "3"}'),
        ("search_memory", '{"query": "a", "limit": NaN}'),
        ("search_memory", '{"query": "a\\ud800"}'),
        ("finish", "null"),
        ("search_memory", '{"query": "the eighth"}'),
    ]
    for left, (tool, arguments) in zip(range(7, -1, -1), mistakes, strict=True):
        for _ in range(2):
            refusal = send(http, tool, arguments, **{"Idempotency-Key": f"mistake {left}"})
            assert (refusal["code"], refusal["decisions_left"]) == ("invalid_tool_call", left), arguments
    assert lite.admin.score(opened).invalid_calls == 8


def test_an_observation_is_recorded_exactly_cited_and_later_invalidated(app):
    apparatus = app.admin.register_apparatus(CERTIFIED, kind="external", certified_version="v1").id
    measured = f'"apparatus_id": "{apparatus}", "quantity": "latency", "unit": "s", "method": "wrk"'
    observed = send(app.http("ada"), "observe", f'{{{measured}, "value": 0.12345678901234567890}}')["id"]
    with as_participant(app, "ada") as ada:
        assert [each["id"] for each in ada("observations", of="apparatus")["items"]] == [apparatus]
        assert ada("show", id=observed)["measurement"]["value"]["untrusted"].startswith("0.1234567890123456789")
        thread = ada("post", body=HANDOFF, cites=[observed])["id"]
        app.admin.change_apparatus(apparatus, certified_version="v2")
        assert [each["standing"] for each in ada("observations")["items"]] == ["invalidated"]
        assert [each["standing"] for each in ada("resume", id=thread)["evidence"]] == ["invalidated"]
