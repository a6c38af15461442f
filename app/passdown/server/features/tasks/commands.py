"""Opening and cancelling tasks."""

from functools import partial
from secrets import randbelow

from msgspec.structs import asdict

from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.tasks import queries as task_views
from passdown.server.features.tasks.projection import TASKS, target_used
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id, new_token
from passdown.wire import tasks as wire
from passdown.wire.common import Empty
from passdown_domain.access import Right
from passdown_domain.evidence import tasks as rules
from passdown_domain.evidence.dynamics import Target
from passdown_domain.evidence.events import TaskCancelled, TaskOpened
from passdown_domain.identity.participants import TokenHash, hash_token


async def begin(call: Call, body: wire.NewTask) -> wire.OpenedTask:
    """Open a task on a simulated apparatus. The answer holds the task's token, which is shown this once."""
    asked, token = body.target or wire.NewTarget(), new_token()

    def decide(ledger: Ledger) -> wire.OpenedTask:
        apparatus.find(ledger, body.apparatus_id).simulation()
        used = partial(target_used, ledger, body.apparatus_id)
        separation = rules.fresh_separation(asked.separation, used, randbelow)
        target = Target(
            new_id("tg"), separation, rules.threshold_for(asked.threshold, separation, randbelow), asked.steps
        )
        opened = TaskOpened(
            task_id=new_id("ta"),
            apparatus_id=body.apparatus_id,
            series=body.series,
            target=target,
            calibrations=rules.legal_calibrations(target, [new_id("ex") for _ in range(rules.EXPERIMENTS)]),
            ttl_seconds=body.ttl_seconds,
            content=TokenHash(hash_token(token)),
        )
        ledger.emit(call.caller.name, opened)
        task = task_views.present(ledger.need(TASKS, opened.task_id), ledger.now)
        return wire.OpenedTask(**asdict(task), seq=ledger.seq, token=token)

    write = Write(("tasks.begin", body), decide, wire.OpenedTask, [(APPARATUS, body.apparatus_id)], holds_token=True)
    return await call.write(Right.ADMINISTER, write)


async def cancel(call: Call, task_id: str, body: Empty) -> wire.CancelledTask:
    """End an open task without an answer."""

    def decide(ledger: Ledger) -> wire.CancelledTask:
        rules.require_open(task_views.find(ledger, call.caller, task_id), ledger.now)
        ledger.emit(call.caller.name, TaskCancelled(task_id=task_id))
        return wire.CancelledTask(seq=ledger.seq, id=task_id)

    return await call.write(Right.ADMINISTER, Write(("tasks.cancel", task_id), decide, wire.CancelledTask))
