"""Opening and cancelling tasks."""

from functools import partial
from secrets import randbelow

from msgspec.structs import asdict

from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.evidence.queries import find_apparatus
from passdown.server.features.tasks.projection import TASKS, target_used
from passdown.server.features.tasks.queries import find_task, present_task
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id, new_token
from passdown.wire.common import Empty
from passdown.wire.evidence import tasks as wire
from passdown_domain import ids
from passdown_domain.access import Right
from passdown_domain.evidence import tasks as rules
from passdown_domain.evidence.dynamics import Target
from passdown_domain.evidence.events import TaskCancelled, TaskOpened
from passdown_domain.identity.participants import TokenHash, hash_token


async def open_task(context: RequestContext, body: wire.NewTask) -> wire.OpenedTask:
    asked, token = body.target or wire.NewTarget(), new_token()

    def decide(uow: UnitOfWork) -> wire.OpenedTask:
        find_apparatus(uow, body.apparatus_id).simulation()
        used = partial(target_used, uow, body.apparatus_id)
        separation = rules.fresh_separation(asked.separation, used, randbelow)
        target = Target(
            new_id(ids.TARGET), separation, rules.threshold_for(asked.threshold, separation, randbelow), asked.steps
        )
        opened = TaskOpened(
            task_id=new_id(ids.TASK),
            apparatus_id=body.apparatus_id,
            series=body.series,
            target=target,
            calibrations=rules.legal_calibrations(target, [new_id(ids.EXPERIMENT) for _ in range(rules.EXPERIMENTS)]),
            ttl_seconds=body.ttl_seconds,
            content=TokenHash(hash_token(token)),
        )
        uow.emit(context.caller.name, opened)
        task = present_task(uow.need(TASKS, opened.task_id), uow.now)
        return wire.OpenedTask(**asdict(task), seq=uow.seq, token=token)

    write = Write(("tasks.begin", body), decide, wire.OpenedTask, [(APPARATUS, body.apparatus_id)], holds_token=True)
    return await context.write(Right.ADMINISTER, write)


async def cancel_task(context: RequestContext, task_id: str, body: Empty) -> wire.CancelledTask:

    def decide(uow: UnitOfWork) -> wire.CancelledTask:
        rules.require_open(find_task(uow, context.caller, task_id), uow.now)
        uow.emit(context.caller.name, TaskCancelled(task_id=task_id))
        return wire.CancelledTask(seq=uow.seq, id=task_id)

    return await context.write(Right.ADMINISTER, Write(("tasks.cancel", task_id), decide, wire.CancelledTask))
