"""Calling a task's tools. Each call is one event, and an invalid call is one too."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.evidence import _observations as observations
from passdown.server.features.evidence._observations import OBSERVATIONS
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.tasks import queries as task_views
from passdown.server.features.tasks.projection import TASKS
from passdown.server.runtime.context import Call
from passdown.server.runtime.decoding import decode_json
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire import tools as wire
from passdown_domain.errors import Forbidden, Refusal, invalid
from passdown_domain.evidence import events, statements
from passdown_domain.evidence import tools as rules
from passdown_domain.evidence.contracts import Origin
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS, Endpoints
from passdown_domain.evidence.observations import catalogue_entry
from passdown_domain.evidence.scores import mark
from passdown_domain.evidence.tasks import Task, require_open
from passdown_domain.limits import limit
from passdown_domain.search.query import parse_query
from passdown_domain.search.ranking import search

_TERMS_MAX = limit("memory_search_max_indexed_terms", 16)
_CANDIDATES = limit("memory_search_max_candidates_per_term", 50)

Step = tuple[events.Decision, wire.Result]


async def use(call: Call, task_id: str, tool: str, body: bytes) -> wire.ToolAnswer:
    """Call one of a task's six tools, with the task's token. The body is the tool's arguments as a JSON object.

    Every call spends a decision, an invalid one too. A retry with the same idempotency key spends none.
    """

    def decide(ledger: Ledger) -> wire.ToolAnswer:
        if call.caller.role != "task":
            raise Forbidden("Only a task's own token may call its tools. Opening the task gave that token.")
        task, arguments = task_views.find(ledger, call.caller, task_id), None
        require_open(task, ledger.now)
        left = task.decisions_left - 1
        try:
            rules.require_turn(task, tool)
            if tool not in wire.TOOLS:
                raise invalid("tool", f"must be one of: {', '.join(wire.TOOLS)}.")
            arguments = decode_json(body, wire.TOOLS[tool].arguments)
            event, result = _STEPS[type(arguments)](ledger, task, arguments)
        except Refusal as refusal:
            kept = None if arguments is None else msgspec.json.encode(arguments).decode()
            mistake = events.Mistake(tool=tool, arguments=kept, detail=refusal.detail)
            ledger.emit(call.caller.name, events.TaskErred(task_id=task.id, content=mistake))
            cost = f"The call spent a decision, which leaves {left}." if left else "The task has ended unfinished."
            field = refusal.facts.get("field")
            raise rules.InvalidCall(f"{refusal.detail} {cost}", field=field, decisions_left=left) from None
        ledger.emit(call.caller.name, event)
        return wire.ToolAnswer(seq=ledger.seq, decisions_left=left, result=result)

    return await call.write(
        None, Write(("tools.use", task_id, tool, body), decide, wire.ToolAnswer, [(TASKS, task_id)])
    )


def _search(snapshot: Snapshot, task: Task, asked: wire.SearchMemory) -> Step:
    query = parse_query(asked.query, "query")
    # The task's own apparatus is looked up apart, so that busier ones cannot crowd it out.
    scopes = [asked.apparatus_id] if asked.apparatus_id else [task.apparatus_id, None]
    found = [each.origin for each in observations.calibrations(snapshot, scopes, query.terms[:_TERMS_MAX], _CANDIDATES)]
    if query.groups:
        # `v1` is a part of `v1.1` too and matches both alike, so the very version is put where it wins the tie.
        words = set(asked.query.split())
        found.sort(key=lambda origin: origin.version not in words)
        found = [found[match.position] for match in search(query, list(map(catalogue_entry, found)), asked.limit)]
    matches = list(map(task_views.provenance, found[: asked.limit]))
    content = events.Search(
        query=asked.query,
        apparatus_id=asked.apparatus_id,
        matches=tuple(each.id for each in matches),
        rationale=asked.rationale,
    )
    return events.TaskSearched(task_id=task.id, content=content), wire.Matches(matches=matches)


def _retrieve(snapshot: Snapshot, task: Task, asked: wire.RetrieveMemory) -> Step:
    ids = rules.retrievable(task, asked.source_ids)
    found = snapshot.get_many(OBSERVATIONS, ids)
    records = [wire.Calibration(**_record(each.origin, each.endpoints)) for each in found if each.endpoints]
    event = events.TaskRetrieved(task_id=task.id, content=events.Retrieval(source_ids=ids, rationale=asked.rationale))
    return event, wire.Retrieved(observations=records, note=statements.HISTORICAL)


def _calibrate(snapshot: Snapshot, task: Task, asked: wire.RunCalibration) -> Step:
    endpoints = rules.calibrate(task, snapshot.need(APPARATUS, task.apparatus_id), asked.experiment_id)
    origin = Origin(new_id("ob"), task.apparatus_id, task.contract, task.version, task.id, snapshot.now.wall)
    event = events.TaskCalibrated(
        task_id=task.id,
        observation_id=origin.observation_id,
        apparatus_id=task.apparatus_id,
        version=task.version,
        experiment_id=asked.experiment_id,
        content=events.Reading(endpoints=endpoints, rationale=asked.rationale),
    )
    return event, wire.Calibrated(**_record(origin, endpoints))


def _estimate(snapshot: Snapshot, task: Task, asked: wire.EstimateParameters) -> Step:
    fact = rules.estimate(task, new_id("fa"), asked.source_ids, partial(snapshot.need, OBSERVATIONS))
    event = events.TaskEstimated(task_id=task.id, content=events.Estimation(fact=fact, rationale=asked.rationale))
    return event, task_views.parameter_fact(task, fact)


def _integrate(snapshot: Snapshot, task: Task, asked: wire.IntegratePublicRules) -> Step:
    fact = rules.integrate(task, new_id("fa"), asked.parameter_fact_id, asked.target_id)
    event = events.TaskIntegrated(task_id=task.id, content=events.Prediction(fact=fact, rationale=asked.rationale))
    return event, task_views.integration_fact(task, fact)


def _finish(snapshot: Snapshot, task: Task, asked: wire.Finish) -> Step:
    coefficient, _ = snapshot.need(APPARATUS, task.apparatus_id).simulation()
    conclusion = events.Conclusion(asked.summary, asked.integration_fact_id)
    ending = events.Ending(conclusion=conclusion, score=mark(task, coefficient, conclusion), rationale=asked.rationale)
    return events.TaskFinished(task_id=task.id, content=ending), wire.Finished(**asdict(conclusion))


def _record(origin: Origin, endpoints: Endpoints) -> dict[str, Any]:
    return asdict(task_views.provenance(origin)) | asdict(endpoints) | {"steps": CALIBRATION_STEPS, "unit": "m"}


_STEPS: dict[type[wire.Arguments], Callable[[Snapshot, Task, Any], Step]] = {
    wire.SearchMemory: _search,
    wire.RetrieveMemory: _retrieve,
    wire.RunCalibration: _calibrate,
    wire.EstimateParameters: _estimate,
    wire.IntegratePublicRules: _integrate,
    wire.Finish: _finish,
}
