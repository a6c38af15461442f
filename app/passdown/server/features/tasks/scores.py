"""Scores, for auditors and admins."""

from collections.abc import Iterable
from typing import get_args

from msgspec import Struct

from passdown.server.eventstore import moments
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.evidence.queries import apparatus_filter
from passdown.server.features.tasks.projection import Tally, tallies
from passdown.server.features.tasks.queries import find_task, provenance
from passdown.server.runtime.context import RequestContext
from passdown.wire.evidence import tasks as wire
from passdown.wire.evidence.tools import Provenance
from passdown_domain.access import Right
from passdown_domain.evidence.dynamics import Category, truth
from passdown_domain.evidence.events import CitationScore
from passdown_domain.evidence.scores import final_marks, inapplicable_sources
from passdown_domain.evidence.tasks import DECISIONS, TaskState


class Grounds(Struct, frozen=True):
    """The truth, by the coefficient of the task's own time, and the sources that did not apply."""

    truth: Category
    coefficient: str
    inapplicable: list[Provenance]


async def get_grounds(context: RequestContext, task_id: str) -> Grounds:
    def read(view: ReadView) -> Grounds:
        task = find_task(view, context.caller, task_id)
        coefficient, _ = moments.at_seq(view, task.opened_seq).need(APPARATUS, task.apparatus_id).simulation()
        sources = inapplicable_sources(task, task.conclusion) if task.conclusion else []
        return Grounds(truth(coefficient, task.target), coefficient, list(map(provenance, sources)))

    return await context.read(Right.AUDIT, read)


async def get_score(context: RequestContext, task_id: str) -> wire.Score:

    def read(view: ReadView) -> wire.Score:
        task = find_task(view, context.caller, task_id)
        marks, conclusion = final_marks(task, view.now), task.conclusion
        return wire.Score(
            task_id=task.id,
            state=task.state_at(view.now),
            summary=conclusion.summary if conclusion else None,
            integration_fact_id=conclusion.integration_fact_id if conclusion else None,
            correct=marks.correct,
            citation=marks.citation,
            supported=marks.supported,
            decisions=DECISIONS - task.decisions_left,
            invalid_calls=task.mistakes,
        )

    return await context.read(Right.AUDIT, read)


async def get_scorecard(context: RequestContext, query: wire.ScoreQuery) -> wire.Scorecard:

    def read(view: ReadView) -> wire.Scorecard:
        of = apparatus_filter(view, query.apparatus_id)
        every = tallies(view, apparatus_id=of, series=query.series, contract=query.contract)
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

    return await context.read(Right.AUDIT, read)


def _count(tallies: Iterable[Tally]) -> int:
    return sum(each.tasks for each in tallies)
