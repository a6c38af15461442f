"""Tasks, and the target separations that each apparatus has had."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, Boolean, Integer, func, select

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView, page_conditions
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence import projection as evidence
from passdown.server.features.evidence.projection import APPARATUS
from passdown_domain.events import Stamp
from passdown_domain.evidence.events import CitationScore, Decision, TaskCancelled, TaskOpened
from passdown_domain.evidence.tasks import DECISIONS, Task, TaskState, begin, evolve, state_of


class _UsedTarget(Struct, frozen=True):
    apparatus_id: str
    separation: str


class Tally(NamedTuple):
    """Tasks that fared alike. Only finished ones have marks."""

    state: TaskState
    correct: bool | None
    citation: CitationScore | None
    supported: bool | None
    tasks: int
    decisions: int
    mistakes: int


TASKS: StateTable[Task] = StateTable(
    "tasks",
    Task,
    key=lambda task: task.id,
    columns={
        "opened_seq": Derived(BigInteger, lambda task: task.opened_seq),
        "apparatus_id": Derived(Key, lambda task: task.apparatus_id),
        "series": Derived(Key, lambda task: task.series, nullable=True),
        "contract": Derived(Key, lambda task: task.contract),
        "recorded": Derived(Key, lambda task: task.recorded),
        "open_on": Derived(Key, lambda task: task.apparatus_id if task.recorded == "open" else None, nullable=True),
        "deadline": Derived(BigInteger, lambda task: task.deadline),
        "decisions": Derived(Integer, lambda task: DECISIONS - task.decisions_left),
        "mistakes": Derived(Integer, lambda task: task.mistakes),
        "correct": Derived(Boolean, lambda task: task.marks and task.marks.correct, nullable=True),
        "citation": Derived(Key, lambda task: task.marks and task.marks.citation, nullable=True),
        "supported": Derived(Boolean, lambda task: task.marks and task.marks.supported, nullable=True),
    },
    indexes={
        "age": ("opened_seq",),
        "apparatus": ("apparatus_id", "opened_seq"),
        "series": ("series", "opened_seq"),
        "open": ("open_on", "deadline"),
    },
    leads_to=lambda task: [(APPARATUS, task.apparatus_id)],
)
_TARGETS = StateTable("targets", _UsedTarget, key=lambda used: f"{used.apparatus_id} {used.separation}")


def tasks_beyond(view: ReadView, beyond: int | None, limit: int, descending: bool, **equal: object) -> list[Task]:
    order = "opened_seq"
    return view.select(
        TASKS, lambda c: page_conditions(c, order, beyond, descending, **equal), order, limit, descending
    )


def tasks_open_on(view: ReadView, apparatus_id: str, limit: int) -> list[Task]:
    now = view.now.steady
    return view.select(TASKS, lambda c: [c.open_on == apparatus_id, c.deadline > now], "deadline", limit)


def target_used(view: ReadView, apparatus_id: str, separation: str) -> bool:
    return view.get(_TARGETS, f"{apparatus_id} {separation}") is not None


def tallies(view: ReadView, **equal: str | None) -> list[Tally]:
    c = TASKS.table.c
    alike = (c.recorded, (c.deadline <= view.now.steady).label("overdue"), c.correct, c.citation, c.supported)
    query = select(*alike, func.count(), func.sum(c.decisions), func.sum(c.mistakes))
    query = query.where(c.workspace == view.workspace, *page_conditions(c, "opened_seq", None, False, **equal))
    rows: Iterable[Any] = view.execute(query.group_by("recorded", "overdue", "correct", "citation", "supported"))
    return [Tally(state_of(row.recorded, row.overdue), *row[2:]) for row in rows]


PROJECTION = Projection("tasks", version=1, tables=[TASKS, _TARGETS], reads=[evidence.PROJECTION])


@PROJECTION.on(TaskOpened)
def _opened(uow: UnitOfWork, event: TaskOpened, stamp: Stamp) -> None:
    task = begin(event, uow.need(APPARATUS, event.apparatus_id), stamp)
    uow.add(TASKS, task)
    uow.add(_TARGETS, _UsedTarget(task.apparatus_id, task.target.separation))


@PROJECTION.on(Decision)
def _decided(uow: UnitOfWork, event: Decision, stamp: Stamp) -> None:
    uow.put(TASKS, evolve(uow.need(TASKS, event.task_id), event))


@PROJECTION.on(TaskCancelled)
def _cancelled(uow: UnitOfWork, event: TaskCancelled, stamp: Stamp) -> None:
    uow.put(TASKS, replace(uow.need(TASKS, event.task_id), recorded="cancelled"))
