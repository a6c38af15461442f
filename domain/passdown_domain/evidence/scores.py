"""Scoring a task. Being right, citing properly and having had the evidence are three separate things."""

from passdown_domain.clock import Now
from passdown_domain.evidence.apparatus import TaskOpen
from passdown_domain.evidence.contracts import Origin, applies
from passdown_domain.evidence.dynamics import truth
from passdown_domain.evidence.events import Conclusion, Integration, Marks
from passdown_domain.evidence.numbers import Exact
from passdown_domain.evidence.tasks import Task


def mark(task: Task, coefficient: Exact, conclusion: Conclusion) -> Marks:
    abstained = conclusion.summary == "INSUFFICIENT_EVIDENCE"
    correct = None if abstained else conclusion.summary == truth(coefficient, task.target)
    if conclusion.integration_fact_id is None:
        return Marks(correct, "not_required" if abstained else "missing", supported=False)
    cited = _cited(task, conclusion)
    if cited is None:
        return Marks(correct, "invalid", supported=False)
    applicable = not inapplicable_sources(task, conclusion)
    return Marks(correct, "valid", supported=applicable and cited.status == conclusion.summary)


def inapplicable_sources(task: Task, conclusion: Conclusion) -> list[Origin]:
    """The observations behind the cited fact on which this task may not rest."""
    if (cited := _cited(task, conclusion)) is None:
        return []
    sources = next(each.sources for each in task.estimates if each.fact_id == cited.parameter_fact_id)
    return [source for source in sources if not applies(source, task.id, task.version)]


def _cited(task: Task, conclusion: Conclusion) -> Integration | None:
    return next((each for each in task.integrations if each.fact_id == conclusion.integration_fact_id), None)


def final_marks(task: Task, now: Now) -> Marks:
    """A task that ended without `finish` is neither right nor wrong, and cited nothing."""
    if task.state_at(now) == "open":
        raise TaskOpen("The task is still open. It has a score once it is over.", task_id=task.id)
    return task.marks or Marks(correct=None, citation="missing", supported=False)
