"""Tasks and their scores."""

from datetime import datetime
from typing import Annotated, TypeAlias

from msgspec import Meta

from passdown.wire.common import Answer, Name, Order, Paged, Request, Written
from passdown.wire.evidence.observations import Number
from passdown.wire.evidence.tools import IntegrationFact, ParameterFact
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS, Category, Target
from passdown_domain.evidence.events import CitationScore, Conclusion, Experiment
from passdown_domain.evidence.tasks import STEPS_MAX, TASK_TTL_DEFAULT, TASK_TTL_MAX, TaskState
from passdown_domain.limits import limit

Series: TypeAlias = Annotated[
    str,
    Meta(
        pattern=r"^[A-Za-z0-9._-]+$(?!\n)",
        max_length=limit("series_max_characters", 64),
        description="A label that groups tasks for a scorecard. The task itself is not told it.",
    ),
]


class NewTarget(Request, frozen=True, kw_only=True):
    """Lengths are in metres. One that is left out is drawn."""

    separation: Number | None = None
    threshold: Number | None = None
    steps: Annotated[int, Meta(ge=1, le=STEPS_MAX)] = CALIBRATION_STEPS


class NewTask(Request, frozen=True, kw_only=True):
    apparatus_id: Name
    target: NewTarget | None = None
    ttl_seconds: Annotated[float, Meta(ge=1, le=TASK_TTL_MAX)] = TASK_TTL_DEFAULT
    series: Series | None = None


class TaskQuery(Paged, frozen=True, kw_only=True):
    apparatus_id: Name | None = None
    series: Series | None = None
    order: Order = "asc"


class ScoreQuery(Request, frozen=True, kw_only=True):
    apparatus_id: Name | None = None
    series: Series | None = None
    contract: Contract | None = None


class Dynamics(Answer, frozen=True, kw_only=True):
    id: str
    definition: str
    coefficient_range: tuple[str, str]
    coefficient_units: str
    calibration_steps: int


class TaskApparatus(Answer, frozen=True, kw_only=True):
    """The apparatus as it was when the task opened, and so for the whole of the task."""

    id: str
    contract: Contract
    certified_version: str | None


class _TaskBase(Answer, frozen=True, kw_only=True):
    id: str
    state: TaskState
    apparatus: TaskApparatus
    target: Target
    decisions_left: int
    opened_at: datetime
    deadline: datetime


class TaskSummary(_TaskBase, frozen=True, kw_only=True):
    series: str | None


class Task(_TaskBase, frozen=True, kw_only=True):
    """All that a task is told, with the facts that it has derived and its own answer."""

    objective: str
    contracts: dict[Contract, str]
    dynamics: Dynamics
    tools: dict[str, str]
    calibrations: tuple[Experiment, ...]
    facts: list[ParameterFact | IntegrationFact]
    conclusion: Conclusion | None


class OpenedTask(Task, frozen=True, kw_only=True):
    """The token is shown this once. It reads this task and calls its tools, until the deadline."""

    seq: int
    token: str


class CancelledTask(Written, frozen=True, kw_only=True):
    id: str


class Score(Answer, frozen=True, kw_only=True):
    """`correct` is null for an abstention, and with `summary` for a task that ended without `finish`."""

    task_id: str
    state: TaskState
    summary: Category | None
    integration_fact_id: str | None
    correct: bool | None
    citation: CitationScore
    supported: bool
    decisions: int
    invalid_calls: int


class Scorecard(Answer, frozen=True, kw_only=True):
    """Counts of tasks. The finished ones are correct, wrong or abstained; the first two, supported or unsupported."""

    tasks: int
    states: dict[TaskState, int]
    correct: int
    wrong: int
    abstained: int
    supported: int
    unsupported: int
    citations: dict[CitationScore, int]
    decisions: int
    invalid_calls: int
