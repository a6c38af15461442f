"""A task: one prediction about a sealed target, made in at most eight decisions."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Instant, Now, seconds
from passdown_domain.errors import Conflict, Invalid
from passdown_domain.events import Stamp
from passdown_domain.evidence import events
from passdown_domain.evidence.apparatus import Apparatus
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.dynamics import CALIBRATION_STEPS, Target
from passdown_domain.evidence.events import Conclusion, Estimate, Experiment, Integration, Marks
from passdown_domain.evidence.numbers import Exact, exact, spelled
from passdown_domain.limits import limit

DECISIONS = limit("task_max_decisions", 8)
STEPS_MAX = limit("target_max_steps", 1000)
TASK_TTL_DEFAULT = limit("task_default_seconds", 3600)
TASK_TTL_MAX = limit("task_max_seconds", 7 * 86400)
SEPARATION_LEAST, SEPARATION_MOST = "0.000001", "1000000"

TaskState: TypeAlias = Literal["open", "finished", "unfinished", "cancelled", "expired"]

# One more than a task is offered, so that the target's own can be left out.
_STARTS = ("2", "5", "10", "20")
EXPERIMENTS = len(_STARTS) - 1


class Task(Struct, frozen=True, kw_only=True):
    """`deadline` is in steady time. `usable` holds the observations that it made or retrieved."""

    id: str
    apparatus_id: str
    contract: Contract
    version: str | None
    series: str | None
    target: Target
    calibrations: tuple[Experiment, ...]
    opened_seq: int
    opened_at: Instant
    deadline: Instant
    recorded: TaskState = "open"
    decisions_left: int = DECISIONS
    mistakes: int = 0
    searched: tuple[str, ...] = ()
    usable: tuple[str, ...] = ()
    estimates: tuple[Estimate, ...] = ()
    integrations: tuple[Integration, ...] = ()
    conclusion: Conclusion | None = None
    marks: Marks | None = None

    def state_at(self, now: Now) -> TaskState:
        return state_of(self.recorded, overdue=now.steady >= self.deadline)


class TaskEnded(Conflict):
    """The task is over, and takes no more decisions."""

    code = "task_ended"
    state: TaskState


class TargetUsed(Invalid):
    """An earlier task on the apparatus had a target of this separation."""

    code = "target_used"


def state_of(recorded: TaskState, overdue: bool) -> TaskState:
    """No event marks a deadline, so a task that is overdue is still on record as open."""
    return "expired" if recorded == "open" and overdue else recorded


def caller_name(task_id: str) -> str:
    return f"task:{task_id}"


def require_open(task: Task, now: Now) -> None:
    if (state := task.state_at(now)) != "open":
        raise TaskEnded(f"The task is over ({state}). An admin can open another.", state=state)


def fresh_separation(asked: Decimal | None, used: Callable[[Exact], bool], draw: Callable[[int], int]) -> Exact:
    """A separation that no target on the apparatus has had. `draw(n)` is a random whole number below n."""
    if asked is None:
        while used(drawn := spelled(1 + Fraction(draw(99 * 10**6), 10**6))):
            pass
        return drawn
    separation = exact(asked, "target.separation", SEPARATION_LEAST, SEPARATION_MOST)
    if used(separation):
        raise TargetUsed(
            f"A target on this apparatus has had the separation {separation}. Give another, or leave it out.",
            field="target.separation",
        )
    return separation


def threshold_for(asked: Decimal | None, separation: Exact, draw: Callable[[int], int]) -> Exact:
    """A threshold that is left out is drawn with no regard to the coefficient, of which it so tells nothing."""
    if asked is None:
        return spelled(Fraction(separation) * Fraction(draw(151) - 75, 100))
    return exact(asked, "target.threshold")


def legal_calibrations(target: Target, ids: Sequence[str]) -> tuple[Experiment, ...]:
    starts = [start for start in _STARTS if start != target.separation]
    return tuple(Experiment(each, start, CALIBRATION_STEPS) for each, start in zip(ids, starts, strict=False))


def deadline_of(event: events.TaskOpened, stamp: Stamp) -> Instant:
    """When a task and its token end, in steady time."""
    return stamp.now.steady + seconds(event.ttl_seconds)


def begin(event: events.TaskOpened, apparatus: Apparatus, stamp: Stamp) -> Task:
    return Task(
        id=event.task_id,
        apparatus_id=apparatus.id,
        contract=apparatus.contract,
        version=apparatus.version,
        series=event.series,
        target=event.target,
        calibrations=event.calibrations,
        opened_seq=stamp.seq,
        opened_at=stamp.now.wall,
        deadline=deadline_of(event, stamp),
    )


def evolve(task: Task, event: events.Decision) -> Task:
    left = task.decisions_left - 1
    task = replace(task, decisions_left=left, recorded="open" if left else "unfinished")
    match event:
        case events.TaskSearched():
            return replace(task, searched=(*task.searched, *event.content.matches))
        case events.TaskRetrieved():
            return replace(task, usable=(*task.usable, *event.content.source_ids))
        case events.TaskCalibrated():
            return replace(task, usable=(*task.usable, event.observation_id))
        case events.TaskEstimated():
            return replace(task, estimates=(*task.estimates, event.content.fact))
        case events.TaskIntegrated():
            return replace(task, integrations=(*task.integrations, event.content.fact))
        case events.TaskFinished():
            return replace(task, recorded="finished", conclusion=event.content.conclusion, marks=event.content.score)
    return replace(task, mistakes=task.mistakes + 1)
