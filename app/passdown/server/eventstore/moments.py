"""From a time to a position in the log, and back. Between two steps of the clock, time and `seq` rise together."""

from datetime import UTC, datetime

from msgspec import Struct
from sqlalchemy import select

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import events
from passdown_domain.clock import Duration, Instant, Now, to_instant
from passdown_domain.workspaces import ClockStepped

# An offset can put a time before the year 1, which no answer could state.
_EARLIEST = to_instant(datetime.min.replace(tzinfo=UTC))


class _Era(Struct, frozen=True):
    """The events from `first` to `last`, during which the clock did not step back."""

    first: int
    last: int
    began: Instant
    lag: Duration


def at_seq(live: ReadView, seq: int) -> ReadView:
    """The workspace as it stood just after an event."""
    if seq == 0:
        return live.at(0, Now(0))
    era = next(era for era in _eras(live) if era.first <= seq)
    return live.at(seq, Now(_time_of(live, seq), era.lag))


def at_time(live: ReadView, time: Instant) -> ReadView:
    """The workspace as it stood at a time. A time that occurred twice is its later occurrence; the future is now."""
    if time >= live.now.wall:
        return live
    era = _era_of(live, time)
    return live.at(_last_by(live, era, time), Now(time, era.lag)) if era else live.at(0, Now(max(time, _EARLIEST)))


def before(live: ReadView, time: Instant) -> int:
    """The position of the last event before a time, which is read as `at_time` reads it."""
    if time > live.now.wall:
        return live.seq
    era = _era_of(live, time)
    if era is None:
        return 0
    return era.first - 1 if era.began == time else _last_by(live, era, time - 1)


def _era_of(live: ReadView, time: Instant) -> _Era | None:
    return next((era for era in _eras(live) if era.began <= time), None)


def _last_by(live: ReadView, era: _Era, time: Instant) -> int:
    query = select(events.c.seq).where(events.c.workspace == live.workspace, events.c.at <= time)
    query = query.order_by(events.c.at.desc(), events.c.seq.desc()).limit(1)
    seq: int = live.execute(query).scalar_one()
    if era.first <= seq <= era.last:
        return seq
    # Only now, since with this condition PostgreSQL may sort. Adding 0 keeps a planner on the index of times.
    return int(live.execute(query.where((events.c.seq + 0).between(era.first, era.last))).scalar_one())


def _eras(live: ReadView) -> list[_Era]:
    """The latest first."""
    steps = log.Filter(0, live.head.seq, [ClockStepped.TYPE])
    eras, last, lag = [], live.head.seq, live.head.lag
    for first in log.positions(live, steps, live.head.seq, descending=True):
        began = _time_of(live, first)
        eras.append(_Era(first, last, began, lag))
        last, lag = first - 1, lag - (_time_of(live, first - 1) - began)
    return [*eras, _Era(1, last, _time_of(live, 1), lag)]


def _time_of(live: ReadView, seq: int) -> Instant:
    """Asked for with an order, so that a planner without statistics takes no other index."""
    query = select(events.c.at).where(events.c.workspace == live.workspace, events.c.seq >= seq)
    return int(live.execute(query.order_by(events.c.seq).limit(1)).scalar_one())
