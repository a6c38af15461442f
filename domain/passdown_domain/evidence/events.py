"""What can happen to a task. Whatever it asked, derived or answered is content, for auditors alone."""

from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.events import Audience, Event
from passdown_domain.evidence.contracts import Origin
from passdown_domain.evidence.dynamics import Category, Endpoints, Interval, Target
from passdown_domain.evidence.numbers import Exact
from passdown_domain.identity.participants import TokenHash

CitationScore: TypeAlias = Literal["valid", "missing", "invalid", "not_required"]


class Experiment(Struct, frozen=True):
    """A calibration that a task may run."""

    id: str
    separation: Exact
    steps: int


class Estimate(Struct, frozen=True):
    fact_id: str
    interval: Interval
    assumptions: str
    sources: tuple[Origin, ...]


class Integration(Struct, frozen=True):
    fact_id: str
    parameter_fact_id: str
    status: Category
    reduction: Interval


class Conclusion(Struct, frozen=True):
    """A task's last word, exactly as it was given."""

    summary: Category
    integration_fact_id: str | None


class Marks(Struct, frozen=True):
    correct: bool | None
    citation: CitationScore
    supported: bool


class Reasoned(Struct, frozen=True, kw_only=True):
    rationale: str | None = None


class Search(Reasoned, frozen=True, kw_only=True):
    query: str
    apparatus_id: str | None
    matches: tuple[str, ...]


class Retrieval(Reasoned, frozen=True, kw_only=True):
    source_ids: tuple[str, ...]


class Reading(Reasoned, frozen=True, kw_only=True):
    endpoints: Endpoints


class Estimation(Reasoned, frozen=True, kw_only=True):
    fact: Estimate


class Prediction(Reasoned, frozen=True, kw_only=True):
    fact: Integration


class Ending(Reasoned, frozen=True, kw_only=True):
    conclusion: Conclusion
    score: Marks


class Mistake(Struct, frozen=True, kw_only=True):
    """`arguments` is their JSON, kept only if they could be read, since they may otherwise hold a secret."""

    tool: str
    arguments: str | None
    detail: str


class TaskEvent(Event, frozen=True, kw_only=True):
    AUDIENCE = Audience.AUDITORS
    task_id: str

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"task:{self.task_id}",)


class TaskOpened(TaskEvent, frozen=True, kw_only=True):
    TYPE = "task.opened"
    AUDIENCE = Audience.NOBODY
    apparatus_id: str
    series: str | None
    target: Target
    calibrations: tuple[Experiment, ...]
    ttl_seconds: float
    content: TokenHash

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"task:{self.task_id}", f"apparatus:{self.apparatus_id}")


class TaskCancelled(TaskEvent, frozen=True, kw_only=True):
    TYPE = "task.cancelled"


class Decision(TaskEvent, frozen=True, kw_only=True):
    """Each of these spends one of the task's decisions."""


class TaskSearched(Decision, frozen=True, kw_only=True):
    TYPE = "task.searched"
    content: Search


class TaskRetrieved(Decision, frozen=True, kw_only=True):
    TYPE = "task.retrieved"
    content: Retrieval


class TaskCalibrated(Decision, frozen=True, kw_only=True):
    TYPE = "task.calibrated"
    observation_id: str
    apparatus_id: str
    version: str | None
    experiment_id: str
    content: Reading

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"task:{self.task_id}", f"observation:{self.observation_id}", f"apparatus:{self.apparatus_id}")


class TaskEstimated(Decision, frozen=True, kw_only=True):
    TYPE = "task.estimated"
    content: Estimation


class TaskIntegrated(Decision, frozen=True, kw_only=True):
    TYPE = "task.integrated"
    content: Prediction


class TaskFinished(Decision, frozen=True, kw_only=True):
    TYPE = "task.finished"
    content: Ending


class TaskErred(Decision, frozen=True, kw_only=True):
    TYPE = "task.erred"
    content: Mistake
