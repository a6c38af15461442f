"""Coefficients, endpoints, facts and scores reach no reader, member or other task, by any route that the server has."""

import itertools
import re

import msgspec
from msgspec import inspect

from passdown.mcp.catalogue import TOOLS
from passdown.server.app import PROJECTIONS
from tests.support.api import APPLICATION, ENDPOINTS
from tests.support.leaks import Stage
from tests.support.texts import HANDOFF


def values_for(stage):
    """What each parameter is filled with, by its name."""
    return {
        "thread_id": [stage.thread.id],
        "question_id": [stage.question.id],
        "comment_id": [stage.question.id],
        "lease_id": [stage.lease.id],
        "topic": ["handoffs"],
        "sha256": [stage.artifact.sha256],
        "apparatus_id": [stage.apparatus.id, stage.service.id],
        "observation_id": [stage.calibration.id, stage.reported.id],
        "task_id": [stage.solved.id, stage.viewer.id],
        "id": [stage.thread.id, stage.calibration.id, stage.solved.id, stage.apparatus.id, stage.artifact.sha256],
        "body": [HANDOFF],
        "series": ["trial"],
        "seq": range(1, stage.seq + 1),
        "from": [1],
        "resource": [f"thread:{stage.thread.id}"],
        "q": ["calibration", "withdrawn", stage.apparatus.id],
        "as_of": [str(stage.thread.seq), "2030-01-01"],
        "limit": [20],
        "since": ["2026-01-01"],
        "after": [0],
    }


def choices(kind):
    """Every value of a flag or an enumeration."""
    if isinstance(kind, inspect.UnionType):
        return [value for member in kind.types for value in choices(member)]
    return [True] if isinstance(kind, inspect.BoolType) else getattr(kind, "values", [])


def fillings(name, in_path, kind, values):
    """Every filling of the required parameters, alone and with each optional one."""
    fields = msgspec.structs.fields(kind) if kind else ()
    required = [*in_path, *(field.encode_name for field in fields if field.required)]
    assert set(required) <= values.keys(), f"{name} cannot be filled in: add its parameters to `values_for`"
    extras = [
        {field.encode_name: value}
        for field in fields
        if not field.required
        for value in values.get(field.encode_name) or choices(inspect.type_info(field.type))
    ]
    for filling in itertools.product(*(values[each] for each in required)):
        yield from (dict(zip(required, filling, strict=True)) | extra for extra in ({}, *extras))


def requests_for(route, values):
    in_path = re.findall(r"{(\w+)}", route.path)
    for filled in fillings(route.path, in_path, route.params, values):
        yield route.path.format(**filled), {name: value for name, value in filled.items() if name not in in_path}


def read(http, path, query, last_seq):
    """A status and all the text behind it: every page of a list, and a feed up to the log's last event."""
    with http.stream("GET", path, params=query) as response:
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            lines = []
            for line in response.iter_lines():
                lines.append(line)
                if not line and any(re.fullmatch(rf"id: .*\.{last_seq}", each) for each in lines[-3:]):
                    return response.status_code, "\n".join(lines)
            raise AssertionError(f"{path} ended before event {last_seq}")
        response.read()
    cursor = re.search(r'"next":"([^"]+)"}$', response.text)
    rest = read(http, path, query | {"cursor": cursor[1]}, last_seq)[1] if cursor else ""
    return response.status_code, f"{response.headers}\n{response.text}\n{rest}"


def test_no_read_route_leaks(lite):
    stage = Stage(lite)
    auditor = lite.http("aud", "auditor")
    others = {"member": lite.http("ada"), "reader": lite.http("rex", "reader")}
    others["task"] = lite.http(token=stage.viewer.task.token)
    stage.seq = lite.events()[-1].seq
    audited, open_to_task = set(), set()
    for route in (each for each in ENDPOINTS if each.method == "GET"):
        statuses = set()
        for path, query in requests_for(route, values_for(stage)):
            status, text = read(auditor, path, query, stage.seq)
            statuses.add(status if status != 403 else read(lite.http(), path, query, stage.seq)[0])
            audited |= stage.shown_in(text)
            for role, http in others.items():
                status, text = read(http, path, query, stage.seq)
                assert stage.shown_in(text) == set(), f"task-scoped: {path} {query} leaks to a {role}"
                open_to_task |= {path} if role == "task" and status not in (403, 404) else set()
        assert 200 in statuses, f"{route.path} never answered, so it was not tested: mend `values_for`"
    assert audited == stage.hidden
    assert open_to_task == {f"/api/tasks/{stage.viewer.id}"}


def test_no_mcp_tool_that_reads_leaks(lite):
    stage = Stage(lite)
    member, task = lite.http("ada"), lite.http(token=stage.viewer.task.token)

    def ask(http, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})

    for name, tool in ((name, tool) for name, tool in TOOLS.items() if not tool.writes):
        asked = fillings(name, [], tool.arguments, values_for(stage))
        answers = [ask(member, "tools/call", name=name, arguments=arguments) for arguments in asked]
        assert stage.shown_in(" ".join(each.text for each in answers)) == set(), f"the tool {name} leaks"
        assert not all(each.json()["result"].get("isError") for each in answers), f"{name} never answered"
    assert (
        stage.estimate.fact_id
        in ask(lite.http(), "tools/call", name="history", arguments={"type": "task.estimated"}).text
    )

    client = {"name": "test", "version": "1"}
    briefing = ask(task, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client).text
    history = ask(task, "tools/call", name="history", arguments={}).text
    assert (stage.viewer.id in briefing, stage.shown_in(briefing + history)) == (True, set())


def test_no_page_leaks_nor_anything_else_that_the_server_serves(lite):
    stage = Stage(lite)
    admin, others = lite.http(), {"member": lite.http("ada"), "task": lite.http(token=stage.viewer.task.token)}
    served = {re.sub(r":\w+}", "}", route.path) for route in APPLICATION.routes if "GET" in route.methods}
    values = values_for(stage) | {"version": ["any"], "name": ["icon.svg"]}
    served.remove("/schema/{path}")  # Litestar's 404 for anything else under the reference.
    for template in served - {route.path for route in ENDPOINTS}:
        paths = [template.format(**each) for each in fillings(template, re.findall(r"{(\w+)}", template), None, values)]
        statuses = {read(admin, path, {}, stage.seq)[0] for path in paths}
        assert 200 in statuses, f"{template} never answered, so it was not tested: mend `values_for`"
        for path, query, role in itertools.product(paths, ({}, {"as_of": stage.thread.seq}), others):
            assert stage.shown_in(read(others[role], path, query, stage.seq)[1]) == set(), f"{path} leaks to a {role}"


def test_refusals_and_replays_leak_nothing(lite):
    stage = Stage(lite)
    member, task = lite.http("ada"), lite.http(token=stage.viewer.task.token)
    changes, tools = f"/api/apparatus/{stage.apparatus.id}/changes", f"/api/tasks/{stage.solved.id}/tools"
    finish = {"summary": "OCCURS", "integration_fact_id": stage.integration.fact_id}
    for http in (member, task):
        guesses = [{"certified_version": "v1", "coefficient": k, "cancel_tasks": True} for k in ("0.123456789", "0.1")]
        right, wrong = (http.post(changes, json=guess) for guess in guesses)
        assert (right.status_code, right.text) == (403, wrong.text)
        replayed = http.post(f"{tools}/finish", json=finish, headers={"Idempotency-Key": "finished"})
        assert (replayed.status_code in (403, 404), stage.shown_in(replayed.text)) == (True, set())
    assert task.get(f"/api/tasks/{stage.solved.id}").text == task.get("/api/tasks/ta_none").text
    again = stage.solved.post("finish", key="finished", json=finish)
    assert stage.shown_in(again.text) == {stage.integration.fact_id, '"summary":"OCCURS"'}


def test_replayable_rebuilt_evidence_equals_the_live(app):
    Stage(app)
    workspace = app.admin.whoami().workspace_id

    def rows(connection):
        return {table.name: set(connection.execute(table.select())) for table in PROJECTIONS.tables}

    with app.database.writing() as connection:
        live = rows(connection)
        app.store.rebuild(connection, workspace)
        assert rows(connection) == live
    assert all(live[name] for name in ("apparatus_past", "certificates", "catalogue", "citations", "tasks", "targets"))
