"""How long work waited for people in a period, whether or not the wait was over by its end."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct
from sqlalchemy import ColumnElement, ScalarSelect, Select, null, select

from passdown.server.eventstore import moments
from passdown.server.eventstore.read_view import ReadView, Where
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.tables import events
from passdown.server.features.threads.projection import QUESTIONS, THREADS
from passdown.server.runtime.context import RequestContext
from passdown_domain.access import Right
from passdown_domain.clock import SECOND, Instant, to_instant
from passdown_domain.limits import limit

_SPANS_MAX = limit("report_waited_max_states", 10_000)

# For each reason, the stored states that are such a wait. Each condition has an index.
_WAITS: dict[str, tuple[StateTable[Any], Where]] = {
    "question": (QUESTIONS, lambda c: [c.open_seq > 0]),
    "review": (THREADS, lambda c: [c.in_review_seq > 0]),
    "blocked": (THREADS, lambda c: [c.recorded == "blocked"]),
}


class _Span(NamedTuple):
    key: str
    began: Instant
    ended: Instant | None


class Waited(Struct, frozen=True):
    """`count` is of threads, or for the reason `question` of questions. If adding stopped, these are the `least`."""

    reason: str
    count: int
    seconds: float
    least: bool


async def get_waited(context: RequestContext, since: datetime, until: datetime) -> list[Waited]:
    """The reasons for which anything waited. Only the part of a wait that lies in the period counts."""
    start, end = to_instant(since), to_instant(until)

    def read(view: ReadView) -> list[Waited]:
        after, through = moments.before(view, start), moments.at_time(view, end).seq
        found = []
        for reason, (states, where) in _WAITS.items():
            if spans := list(_spans(view, states, where, after, through)):
                total = sum(max(min(ended or end, end) - max(began, start), 0) for _, began, ended in spans)
                found.append(Waited(reason, len({it.key for it in spans}), total / SECOND, len(spans) >= _SPANS_MAX))
        return found

    return await context.read(Right.READ, read)


def _spans(view: ReadView, states: StateTable[Any], where: Where, after: int, through: int) -> Iterator[_Span]:
    """Each such state that was true at some time between two events."""
    for table in states.tables:
        c, replaced = table.c, table is states.past
        until = _time_of(view, c.until) if replaced else null()
        query: Select[*tuple[Any, ...]] = select(c.key, _time_of(view, c.since), until)
        query = query.where(c.workspace == view.workspace, c.since <= through, *where(c))
        rows = view.execute((query.where(c.until > after) if replaced else query).limit(_SPANS_MAX))
        yield from map(_Span._make, rows)


def _time_of(view: ReadView, seq: ColumnElement[int]) -> ScalarSelect[Instant]:
    return select(events.c.at).where(events.c.workspace == view.workspace, events.c.seq == seq).scalar_subquery()
