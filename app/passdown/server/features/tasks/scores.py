"""Scores, for auditors and admins."""

from collections.abc import Iterable
from typing import get_args

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.tasks import projection as tasks
from passdown.server.features.tasks import queries as task_views
from passdown.server.runtime.context import Call
from passdown.wire import tasks as wire
from passdown_domain.access import Right
from passdown_domain.evidence.events import CitationScore
from passdown_domain.evidence.scores import final_marks
from passdown_domain.evidence.tasks import DECISIONS, TaskState


async def get(call: Call, task_id: str) -> wire.Score:
    """Score a task that is over: was it right, did it cite its own integration, and did its evidence apply?"""

    def view(snapshot: Snapshot) -> wire.Score:
        task = task_views.find(snapshot, call.caller, task_id)
        marks, conclusion = final_marks(task, snapshot.now), task.conclusion
        return wire.Score(
            task_id=task.id,
            state=task.state_at(snapshot.now),
            summary=conclusion.summary if conclusion else None,
            integration_fact_id=conclusion.integration_fact_id if conclusion else None,
            correct=marks.correct,
            citation=marks.citation,
            supported=marks.supported,
            decisions=DECISIONS - task.decisions_left,
            invalid_calls=task.mistakes,
        )

    return await call.read(Right.AUDIT, view)


async def summary(call: Call, query: wire.ScoreQuery) -> wire.Scorecard:
    """Sum up the scores of all tasks, or those of one apparatus, series or contract."""

    def view(snapshot: Snapshot) -> wire.Scorecard:
        of = apparatus.filter_of(snapshot, query.apparatus_id)
        every = tasks.tallies(snapshot, apparatus_id=of, series=query.series, contract=query.contract)
        classified = [each for each in every if each.correct is not None]
        return wire.Scorecard(
            tasks=_count(every),
            states={state: _count(each for each in every if each.state == state) for state in get_args(TaskState)},
            correct=_count(each for each in classified if each.correct),
            wrong=_count(each for each in classified if not each.correct),
            abstained=_count(each for each in every if each.state == "finished" and each.correct is None),
            supported=_count(each for each in classified if each.supported),
            unsupported=_count(each for each in classified if not each.supported),
            citations={
                kind: _count(each for each in every if each.citation == kind) for kind in get_args(CitationScore)
            },
            decisions=sum(each.decisions for each in every),
            invalid_calls=sum(each.mistakes for each in every),
        )

    return await call.read(Right.AUDIT, view)


def _count(tallies: Iterable[tasks.Tally]) -> int:
    return sum(each.tasks for each in tallies)
