"""Tasks as they themselves, auditors and other readers see them."""

from typing import Any

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.tasks import projection as tasks
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.wire import tasks as wire
from passdown.wire.common import Page
from passdown.wire.tools import TOOLS, IntegrationFact, ParameterFact, Provenance
from passdown_domain.access import Caller, Right, require
from passdown_domain.clock import Now, to_datetime
from passdown_domain.errors import NotFound
from passdown_domain.evidence import statements
from passdown_domain.evidence.contracts import Origin
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS, DYNAMICS, K_LEAST, K_MOST, K_UNIT
from passdown_domain.evidence.events import Estimate, Integration
from passdown_domain.evidence.tasks import Task, caller_name

_DYNAMICS = wire.Dynamics(
    id=DYNAMICS,
    definition=statements.EQUATIONS,
    coefficient_range=(K_LEAST, K_MOST),
    coefficient_units=K_UNIT,
    calibration_steps=CALIBRATION_STEPS,
)


async def dynamics(call: Call) -> wire.Dynamics:
    """Give the equations of a simulated apparatus. A task finds them in its own description."""
    return await call.read(Right.READ, lambda _: _DYNAMICS)


async def get(call: Call, task_id: str) -> wire.Task:
    """Show a task with its own facts. This is for its token, and for auditors and admins."""

    def view(snapshot: Snapshot) -> wire.Task:
        if call.caller.role != "task":
            require(call.caller, Right.AUDIT)
        return present(find(snapshot, call.caller, task_id), snapshot.now)

    return await call.read(None, view)


async def listed(call: Call, query: wire.TaskQuery) -> Page[wire.TaskSummary]:
    """List tasks in the order of their opening, without their facts, answers or scores."""

    def view(snapshot: Snapshot) -> Page[wire.TaskSummary]:
        of, beyond = apparatus.filter_of(snapshot, query.apparatus_id), paging.position_of(snapshot, query.cursor)
        return paging.page(
            snapshot,
            tasks.listed(
                snapshot, beyond, query.limit + 1, query.order == "desc", apparatus_id=of, series=query.series
            ),
            query.limit,
            lambda task: task.opened_seq,
            lambda some: [wire.TaskSummary(**_public(task, snapshot.now), series=task.series) for task in some],
        )

    return await call.read(Right.READ, view)


def find(snapshot: Snapshot, caller: Caller, task_id: str) -> Task:
    """For a task's token, no other task exists."""
    task = snapshot.get(tasks.TASKS, task_id)
    if task is None or (caller.role == "task" and caller.name != caller_name(task_id)):
        raise NotFound("There is no such task for this token. Use the id that came with it, which starts with ta_.")
    return task


def present(task: Task, now: Now) -> wire.Task:
    return wire.Task(
        **_public(task, now),
        objective=statements.OBJECTIVE,
        contracts=statements.CONTRACTS,
        dynamics=_DYNAMICS,
        tools={name: tool.description for name, tool in TOOLS.items()},
        calibrations=task.calibrations,
        facts=[
            *(parameter_fact(task, each) for each in task.estimates),
            *(integration_fact(task, each) for each in task.integrations),
        ],
        conclusion=task.conclusion,
    )


def provenance(origin: Origin) -> Provenance:
    return Provenance(
        id=origin.observation_id,
        apparatus_id=origin.apparatus_id,
        task_id=origin.task_id,
        contract=origin.contract,
        version=origin.version,
        observed_at=to_datetime(origin.at),
    )


def parameter_fact(task: Task, fact: Estimate) -> ParameterFact:
    return ParameterFact(
        fact_id=fact.fact_id,
        task_id=task.id,
        interval=fact.interval,
        assumptions=fact.assumptions,
        units=K_UNIT,
        uncertainty=statements.UNCERTAINTY,
        provenance=list(map(provenance, fact.sources)),
    )


def integration_fact(task: Task, fact: Integration) -> IntegrationFact:
    return IntegrationFact(
        fact_id=fact.fact_id,
        task_id=task.id,
        parameter_fact_id=fact.parameter_fact_id,
        target_id=task.target.id,
        status=fact.status,
        reduction=fact.reduction,
    )


def _public(task: Task, now: Now) -> dict[str, Any]:
    return {
        "id": task.id,
        "state": task.state_at(now),
        "apparatus": wire.TaskApparatus(id=task.apparatus_id, contract=task.contract, certified_version=task.version),
        "target": task.target,
        "decisions_left": task.decisions_left,
        "opened_at": to_datetime(task.opened_at),
        "deadline": to_datetime(task.deadline - now.lag),
    }
