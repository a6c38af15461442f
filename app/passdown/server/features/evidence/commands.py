"""Registering and changing apparatus, and reporting observations."""

from fractions import Fraction
from secrets import randbelow

from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence.projection import APPARATUS, certified_coefficient
from passdown.server.features.evidence.queries import (
    find_apparatus,
)
from passdown.server.features.tasks.projection import tasks_open_on
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire import evidence as wire
from passdown_domain import ids
from passdown_domain.access import Right, require
from passdown_domain.evidence import apparatus as rules
from passdown_domain.evidence import observations
from passdown_domain.evidence.apparatus import Settings, TaskOpen
from passdown_domain.evidence.contracts import standing
from passdown_domain.evidence.dynamics import K_LEAST, K_MOST
from passdown_domain.evidence.events import TaskCancelled
from passdown_domain.evidence.numbers import spelled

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
        reported = observations.report(new_id(ids.OBSERVATION), measured, body.version, what)
        uow.emit(context.caller.name, reported)
        return wire.Observed(
            seq=uow.seq,
            id=reported.observation_id,
            kind="reported",
            standing=standing(measured.contract, reported.version, measured.version),
            version=reported.version,
            current_version=measured.version,
        )

    prefetch = [(APPARATUS, body.apparatus_id)]
    return await context.write(Right.WORK, Write(("observations.report", body), decide, wire.Observed, prefetch))
