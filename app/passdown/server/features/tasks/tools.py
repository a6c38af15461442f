"""Calling a task's tools. Each call is one event, and an invalid call is one too."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence.projection import APPARATUS, OBSERVATIONS, calibrations
from passdown.server.features.tasks.projection import TASKS
from passdown.server.features.tasks.queries import find_task, integration_fact, parameter_fact, provenance
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.decoding import decode_json
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire.evidence import tools as wire
from passdown_domain import ids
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


async def call_tool(context: RequestContext, task_id: str, tool: str, body: bytes) -> wire.ToolAnswer:
    decoded = await context.compute(len(body), lambda: _arguments(tool, body))

    def decide(uow: UnitOfWork) -> wire.ToolAnswer:
        if context.caller.role != "task":
            raise Forbidden("Only a task's own token may call its tools. Opening the task gave that token.")
        task, arguments = find_task(uow, context.caller, task_id), None
        require_open(task, uow.now)
        left = task.decisions_left - 1
        try:
            rules.require_turn(task, tool)
            if isinstance(decoded, Refusal):
                raise decoded
            arguments = decoded
            event, result = _STEPS[type(arguments)](uow, task, arguments)
        except Refusal as refusal:
            kept = None if arguments is None else msgspec.json.encode(arguments).decode()
            mistake = events.Mistake(tool=tool, arguments=kept, detail=refusal.detail)
            uow.emit(context.caller.name, events.TaskErred(task_id=task.id, content=mistake))
            cost = f"The call spent a decision, which leaves {left}." if left else "The task has ended unfinished."
            field = refusal.facts.get("field")
            raise rules.InvalidCall(f"{refusal.detail} {cost}", field=field, decisions_left=left) from None
        uow.emit(context.caller.name, event)
        return wire.ToolAnswer(seq=uow.seq, decisions_left=left, result=result)

    return await context.write(
        None, Write(("tools.use", task_id, tool, body), decide, wire.ToolAnswer, [(TASKS, task_id)])
    )


def _arguments(tool: str, body: bytes) -> wire.Arguments | Refusal:
    """They are decoded before the lock is taken. A refusal is raised under it, where it spends a decision."""
    if tool not in wire.TOOLS:
        return invalid("tool", f"must be one of: {', '.join(wire.TOOLS)}.")
    try:
        return decode_json(body, wire.TOOLS[tool].arguments)
    except Refusal as refusal:
        return refusal


def _search(view: ReadView, task: Task, asked: wire.SearchMemory) -> Step:
    query = parse_query(asked.query, "query")
    # The task's own apparatus is looked up apart, so that busier ones cannot crowd it out.
    scopes = [asked.apparatus_id] if asked.apparatus_id else [task.apparatus_id, None]
    found = [each.origin for each in calibrations(view, scopes, query.terms[:_TERMS_MAX], _CANDIDATES)]
    if query.groups:
        # `v1` is a part of `v1.1` too and matches both alike, so the very version is put where it wins the tie.
        words = set(asked.query.split())
        found.sort(key=lambda origin: origin.version not in words)
        found = [found[match.position] for match in search(query, list(map(catalogue_entry, found)), asked.limit)]
    matches = list(map(provenance, found[: asked.limit]))
    content = events.Search(
        query=asked.query,
        apparatus_id=asked.apparatus_id,
        matches=tuple(each.id for each in matches),
        rationale=asked.rationale,
    )
    return events.TaskSearched(task_id=task.id, content=content), wire.Matches(matches=matches)


def _retrieve(view: ReadView, task: Task, asked: wire.RetrieveMemory) -> Step:
    ids = rules.retrievable(task, asked.source_ids)
    found = view.get_many(OBSERVATIONS, ids)
    records = [wire.Calibration(**_record(each.origin, each.endpoints)) for each in found if each.endpoints]
    event = events.TaskRetrieved(task_id=task.id, content=events.Retrieval(source_ids=ids, rationale=asked.rationale))
    return event, wire.Retrieved(observations=records, note=statements.HISTORICAL)


def _calibrate(view: ReadView, task: Task, asked: wire.RunCalibration) -> Step:
    endpoints = rules.calibrate(task, view.need(APPARATUS, task.apparatus_id), asked.experiment_id)
    origin = Origin(new_id(ids.OBSERVATION), task.apparatus_id, task.contract, task.version, task.id, view.now.wall)
    event = events.TaskCalibrated(
        task_id=task.id,
        observation_id=origin.observation_id,
        apparatus_id=task.apparatus_id,
        version=task.version,
        experiment_id=asked.experiment_id,
        content=events.Reading(endpoints=endpoints, rationale=asked.rationale),
    )
    return event, wire.Calibrated(**_record(origin, endpoints))


def _estimate(view: ReadView, task: Task, asked: wire.EstimateParameters) -> Step:
    fact = rules.estimate(task, new_id(ids.FACT), asked.source_ids, partial(view.need, OBSERVATIONS))
    event = events.TaskEstimated(task_id=task.id, content=events.Estimation(fact=fact, rationale=asked.rationale))
    return event, parameter_fact(task, fact)


def _integrate(view: ReadView, task: Task, asked: wire.IntegratePublicRules) -> Step:
    fact = rules.integrate(task, new_id(ids.FACT), asked.parameter_fact_id, asked.target_id)
    event = events.TaskIntegrated(task_id=task.id, content=events.Prediction(fact=fact, rationale=asked.rationale))
    return event, integration_fact(task, fact)


def _finish(view: ReadView, task: Task, asked: wire.Finish) -> Step:
    coefficient, _ = view.need(APPARATUS, task.apparatus_id).simulation()
    conclusion = events.Conclusion(asked.summary, asked.integration_fact_id)
    ending = events.Ending(conclusion=conclusion, score=mark(task, coefficient, conclusion), rationale=asked.rationale)
    return events.TaskFinished(task_id=task.id, content=ending), wire.Finished(**asdict(conclusion))


def _record(origin: Origin, endpoints: Endpoints) -> dict[str, Any]:
    return asdict(provenance(origin)) | asdict(endpoints) | {"steps": CALIBRATION_STEPS, "unit": "m"}


_STEPS: dict[type[wire.Arguments], Callable[[ReadView, Task, Any], Step]] = {
    wire.SearchMemory: _search,
    wire.RetrieveMemory: _retrieve,
    wire.RunCalibration: _calibrate,
    wire.EstimateParameters: _estimate,
    wire.IntegratePublicRules: _integrate,
    wire.Finish: _finish,
}
