"""Tasks as they themselves, auditors and other readers see them."""

from typing import Any

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.queries import apparatus_filter
from passdown.server.features.tasks.projection import TASKS, tasks_beyond
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.wire.common import Page
from passdown.wire.evidence import tasks as wire
from passdown.wire.evidence.tools import TOOLS, IntegrationFact, ParameterFact, Provenance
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


async def get_dynamics(context: RequestContext) -> wire.Dynamics:
    return await context.read(Right.READ, lambda _: _DYNAMICS)


async def get_task(context: RequestContext, task_id: str) -> wire.Task:

    def read(view: ReadView) -> wire.Task:
        if context.caller.role != "task":
            require(context.caller, Right.AUDIT)
        return present_task(find_task(view, context.caller, task_id), view.now)

    return await context.read(None, read)


async def list_tasks(
    context: RequestContext, query: wire.TaskQuery, correct: bool | None = None
) -> Page[wire.TaskSummary]:
    """To choose by `correct` is to read scores."""

    def read(view: ReadView) -> Page[wire.TaskSummary]:
        of, beyond = apparatus_filter(view, query.apparatus_id), paging.position_of(view, query.cursor)
        return paging.page(
            view,
            tasks_beyond(
                view,
                beyond,
                query.limit + 1,
                query.order == "desc",
                apparatus_id=of,
                series=query.series,
                correct=correct,
            ),
            query.limit,
            lambda task: task.opened_seq,
            lambda some: [wire.TaskSummary(**_public(task, view.now), series=task.series) for task in some],
        )

    return await context.read(Right.READ if correct is None else Right.AUDIT, read)


def find_task(view: ReadView, caller: Caller, task_id: str) -> Task:
    """For a task's token, no other task exists."""
    task = view.get(TASKS, task_id)
    if task is None or (caller.role == "task" and caller.name != caller_name(task_id)):
        raise NotFound("There is no such task for this token. Use the id that came with it, which starts with ta_.")
    return task


def present_task(task: Task, now: Now) -> wire.Task:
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
