"""Registering and changing apparatus, and reporting measurements and runs."""

from fractions import Fraction
from hashlib import sha256
from secrets import randbelow

import msgspec

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence.projection import APPARATUS, OBSERVATIONS, certified_coefficient
from passdown.server.features.evidence.queries import find_apparatus, present_observations
from passdown.server.features.tasks.projection import tasks_open_on
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire.evidence import observations as wire
from passdown_domain import ids
from passdown_domain.access import Right, require
from passdown_domain.clock import parse_time, to_datetime
from passdown_domain.evidence import apparatus as rules
from passdown_domain.evidence import observations
from passdown_domain.evidence.apparatus import Settings, TaskOpen
from passdown_domain.evidence.dynamics import K_LEAST, K_MOST
from passdown_domain.evidence.events import TaskCancelled
from passdown_domain.evidence.numbers import spelled
from passdown_domain.evidence.runs import RunRecorded, Transcript
from passdown_domain.evidence.snapshots import valid_snapshot
from passdown_domain.text import normal_text

_TASKS_AT_ONCE = 500
_COEFFICIENTS = 5 * 10**8


async def register_apparatus(context: RequestContext, body: wire.NewApparatus) -> wire.ApparatusWritten:
    asked = Settings(version=body.certified_version, coefficient=body.coefficient, resolution=body.resolution)

    def decide(uow: UnitOfWork) -> wire.ApparatusWritten:
        apparatus_id, drawn = new_id(ids.APPARATUS), (new_id(ids.VERSION), _drawn_coefficient())
        uow.emit(context.caller.name, *rules.register(apparatus_id, body.kind, body.contract, body.name, asked, drawn))
        return _written(uow, apparatus_id, 0)

    return await context.write(
        rules.right_over(body.kind), Write(("apparatus.register", body), decide, wire.ApparatusWritten)
    )


async def change_apparatus(context: RequestContext, apparatus_id: str, body: wire.NewChange) -> wire.ApparatusWritten:
    asked = Settings(version=body.certified_version, coefficient=body.coefficient, redraw=body.redraw)

    def decide(uow: UnitOfWork) -> wire.ApparatusWritten:
        apparatus = find_apparatus(uow, apparatus_id)
        # This comes first, because the later refusals would let a member test guesses at the coefficient.
        require(context.caller, rules.right_over(apparatus.kind))
        if not body.cancel_tasks and (still_open := tasks_open_on(uow, apparatus.id, 1)):
            raise TaskOpen(
                f"The task {still_open[0].id} is open on this apparatus. Wait for it, or set `cancel_tasks`.",
                task_id=still_open[0].id,
            )
        certified = certified_coefficient(uow, apparatus.id, rules.next_version(apparatus, asked))
        events, cancelled = rules.change(apparatus, asked, certified, _drawn_coefficient()), 0
        while some := tasks_open_on(uow, apparatus.id, _TASKS_AT_ONCE):
            uow.emit(context.caller.name, *(TaskCancelled(task_id=task.id) for task in some))
            cancelled += len(some)
        uow.emit(context.caller.name, *events)
        return _written(uow, apparatus.id, cancelled)

    request = ("apparatus.change", apparatus_id, body)
    return await context.write(Right.WORK, Write(request, decide, wire.ApparatusWritten, [(APPARATUS, apparatus_id)]))


def _written(uow: UnitOfWork, apparatus_id: str, cancelled: int) -> wire.ApparatusWritten:
    apparatus = uow.need(APPARATUS, apparatus_id)
    return wire.ApparatusWritten(
        seq=uow.seq,
        id=apparatus.id,
        kind=apparatus.kind,
        contract=apparatus.contract,
        certified_version=apparatus.version,
        cancelled_tasks=cancelled,
    )


def _drawn_coefficient() -> str:
    least, most = Fraction(K_LEAST), Fraction(K_MOST)
    return spelled(least + (most - least) * Fraction(randbelow(_COEFFICIENTS + 1), _COEFFICIENTS))


async def report_observation(context: RequestContext, body: wire.NewObservation) -> wire.Observed:

    def decide(uow: UnitOfWork) -> wire.Observed:
        measured = find_apparatus(uow, body.apparatus_id)
        what = observations.measurement(body.quantity, body.value, body.unit, body.uncertainty, body.method)
        reported = observations.report(new_id(ids.OBSERVATION), measured, body.version, what, body.files)
        uow.emit(context.caller.name, reported)
        return wire.Observed(
            seq=uow.seq,
            id=reported.observation_id,
            kind="reported",
            standing=uow.need(OBSERVATIONS, reported.observation_id).standing_at(measured.version),
            version=reported.version,
            current_version=measured.version,
        )

    prefetch = [(APPARATUS, body.apparatus_id)]
    return await context.write(Right.WORK, Write(("observations.report", body), decide, wire.Observed, prefetch))


async def record_run(context: RequestContext, body: wire.NewRun) -> wire.Observation:
    recorded = RunRecorded(
        observation_id=_id_of_run(context, body),
        exit_status=body.exit_status,
        started_at=to_datetime(parse_time(body.started_at, "started_at")),
        duration_seconds=body.duration_seconds,
        content=Transcript(
            command=body.command,
            folder=body.folder,
            output=normal_text(body.output),
            changed=body.changed,
            files=valid_snapshot(body.files),
        ),
    )

    def shown(view: ReadView) -> wire.Observation:
        return present_observations(view, context.caller, [view.need(OBSERVATIONS, recorded.observation_id)])[0]

    def decide(uow: UnitOfWork) -> wire.Observation:
        if uow.get(OBSERVATIONS, recorded.observation_id) is None:
            uow.emit(context.caller.name, recorded)
        return shown(uow)

    prefetch = [(OBSERVATIONS, recorded.observation_id)]
    write = Write(("runs.record", body), decide, wire.Observation, prefetch, refresh=lambda view, _: shown(view))
    return await context.write(Right.WORK, write)


def _id_of_run(context: RequestContext, body: wire.NewRun) -> str:
    """A client may keep an unanswered run for longer than a key lasts, so the key decides the id."""
    if context.key is None:
        return new_id(ids.OBSERVATION)
    digest = sha256(msgspec.json.encode([context.caller.name, context.key, body])).hexdigest()
    return f"{ids.OBSERVATION.prefix}_{digest[: ids.DIGITS]}"
