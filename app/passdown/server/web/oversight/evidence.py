"""Apparatus with their observations, and for auditors, tasks."""

from typing import Any, Literal

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.audit.queries import list_events
from passdown.server.features.evidence.queries import (
    get_apparatus,
    get_citers,
    list_apparatus,
    list_boundaries,
    list_observations,
)
from passdown.server.features.tasks.queries import get_task, list_tasks
from passdown.server.features.tasks.scores import get_grounds, get_score, get_scorecard
from passdown.server.web import charts
from passdown.server.web.visits import Visit, page
from passdown.wire.audit.events import EventQuery
from passdown.wire.common import Paged, Past, Request
from passdown.wire.evidence.observations import ApparatusQuery, ChangeQuery, Observation, ObservationQuery
from passdown.wire.evidence.tasks import ScoreQuery, TaskQuery
from passdown.wire.evidence.tools import IntegrationFact
from passdown_domain.access import Right, require
from passdown_domain.limits import limit

_PLOTTED_MAX = limit("plot_max_observations", 200)
_LATEST_MAX = limit("evidence_latest_max_observations", 20)


class _Marked(Request, frozen=True, kw_only=True):
    marked: Literal["correct", "wrong"] | None = None


async def _listed(visit: Visit) -> ASGIResponse:
    await visit.at()
    query = ApparatusQuery(cursor=visit.query(Paged).cursor)
    found = await list_apparatus(visit.context, query)
    latest = (await list_observations(visit.context, ObservationQuery(order="desc", limit=_LATEST_MAX))).items
    return await _with_citers(visit, "evidence/evidence.html", latest, page=found, latest=latest)


async def _with_citers(visit: Visit, template: str, observed: list[Observation], /, **values: Any) -> ASGIResponse:
    cited = await get_citers(visit.context, [each.id for each in observed])
    visit.caption(thread for each in cited.values() for thread in each.threads)
    return await visit.show(template, cited=cited, **values)


async def _apparatus(visit: Visit) -> ASGIResponse:
    context, cursor = visit.context, visit.query(Paged).cursor
    await visit.at()
    found = await get_apparatus(context, visit.id, Past())
    observed = await list_observations(
        context, ObservationQuery(apparatus_id=found.id, order="desc", limit=_PLOTTED_MAX, cursor=cursor)
    )
    changes = await list_boundaries(context, found.id, ChangeQuery(order="desc", limit=_PLOTTED_MAX))
    plots = charts.plots(observed.items[::-1], changes.items[::-1], latest=cursor is None)
    return await _with_citers(
        visit, "evidence/apparatus.html", observed.items, apparatus=found, page=observed, changes=changes, plots=plots
    )


async def _tasks(visit: Visit) -> ASGIResponse:
    context, query = visit.context, replace(visit.query(TaskQuery), order="desc")
    await visit.at()
    card = await get_scorecard(context, ScoreQuery(apparatus_id=query.apparatus_id, series=query.series))
    marked = visit.query(_Marked).marked
    found = await list_tasks(context, query, correct=None if marked is None else marked == "correct")
    return await visit.show("evidence/tasks.html", query=query, marked=marked, card=card, page=found)


async def _task(visit: Visit) -> ASGIResponse:
    context = visit.context
    await visit.at()
    require(context.caller, Right.AUDIT)
    task = await get_task(context, visit.id)
    logged = await list_events(context, EventQuery(subject=f"task:{task.id}"))
    predictions = [fact for fact in task.facts if isinstance(fact, IntegrationFact)]
    return await visit.show(
        "evidence/task.html",
        task=task,
        decisions=[event for event in logged.items if event.type not in ("task.opened", "task.cancelled")],
        intervals=[(fact, charts.against(fact.reduction, task.target.threshold)) for fact in predictions],
        score=None if task.state == "open" else await get_score(context, task.id),
        grounds=None if task.state == "open" else await get_grounds(context, task.id),
    )


HANDLERS = (
    page("/evidence", _listed),
    page("/evidence/{id}", _apparatus),
    page("/tasks", _tasks),
    page("/tasks/{id}", _task),
)
