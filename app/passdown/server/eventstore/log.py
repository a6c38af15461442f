"""Queries on the log. Each is a range of one index, or for sequels one range for each origin."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Index, Select, and_, bindparam, literal, select, tuple_

from passdown.server.eventstore.read_view import ReadView, chunks
from passdown.server.eventstore.tables import events, mentions, sequels
from passdown_domain.clock import Instant
from passdown_domain.events import Entry

# A busy actor may seldom cause a common type of event, and then neither of their own indexes would help.
Index("events_by_actor_and_type", events.c.workspace, events.c.actor, events.c.type, events.c.seq)

_ENVELOPES = select(events.c.seq, events.c.at, events.c.actor, events.c.subject, events.c.type).where(
    events.c.workspace == bindparam("workspace"),
    events.c.seq > bindparam("after"),
    events.c.seq <= bindparam("through"),
)
_FURTHER_SUBJECTS = [
    select(table.c.seq, mentions.c.subject).where(
        table.c.workspace == bindparam("workspace"),
        mentions.c.subject.in_(bindparam("subjects", expanding=True)),
        table.c.seq > bindparam("after"),
        table.c.seq <= bindparam("through"),
        *joined,
    )
    for table, joined in (
        (mentions, ()),
        (sequels, (mentions.c.workspace == sequels.c.workspace, mentions.c.seq == sequels.c.origin)),
    )
]


class Filter(Struct, frozen=True):
    """The events with `after < seq <= through` that meet every condition given."""

    after: int
    through: int
    types: Sequence[str] | None = None
    actor: str | None = None
    subject: str | None = None


def find(view: ReadView, wanted: Filter, limit: int, descending: bool = False) -> Iterator[Entry]:
    return load(view, positions(view, wanted, limit, descending))


def positions(view: ReadView, wanted: Filter, limit: int, descending: bool = False) -> Sequence[int]:
    within = range(wanted.after + 1, wanted.through + 1)
    if not within or (wanted.subject, wanted.actor, wanted.types) == (None, None, None):
        return within[:: -1 if descending else 1][:limit]
    found: set[int] = set()
    # Where PostgreSQL expects too few matches to fill a limit, it may fetch and sort them all. This one it cannot see.
    hidden_limit = select(literal(limit)).scalar_subquery()
    for query, key in _ranges(view.workspace, wanted):
        rows = view.execute(_seek(query, key, within, descending).limit(hidden_limit))
        found.update(row.seq for row in rows if row[:-1] == key and row.seq in within)
    if wanted.subject is not None:
        page = sorted(found, reverse=descending)[:limit]
        if len(page) == limit:  # Nothing beyond a full page could get onto it.
            within = range(page[-1], within.stop) if descending else range(within.start, page[-1])
        found.update(view.execute(_sequels(view.workspace, wanted, within, descending).limit(limit)).scalars())
    return sorted(found, reverse=descending)[:limit]


def load(view: ReadView, seqs: Iterable[int]) -> Iterator[Entry]:
    """Entries are loaded a few at a time, so that a caller can stop at a budget of bytes."""
    for some in chunks(seqs, 128):
        entries = view.entries(some)
        yield from (entries[seq] for seq in some)


class Stretch:
    """The envelopes of some consecutive events, in memory, where any number of filters can be put to them."""

    def __init__(self, view: ReadView, after: int, through: int, subjects: Iterable[str]) -> None:
        """`subjects` are those that filters will ask for."""
        span = {"workspace": view.workspace, "after": after, "through": through}
        self.times: dict[int, Instant] = {}
        self.types: dict[str, set[int]] = {}
        self._actors: dict[str, set[int]] = {}
        self._subjects: dict[str, set[int]] = {}
        envelopes: Iterable[Any] = view.execute(_ENVELOPES, span).all()
        for seq, at, actor, subject, event_type in envelopes:
            self.times[seq] = at
            self.types.setdefault(event_type, set()).add(seq)
            self._actors.setdefault(actor, set()).add(seq)
            self._subjects.setdefault(subject, set()).add(seq)
        for some, query in product(chunks(subjects), _FURTHER_SUBJECTS):
            for row in view.execute(query, span | {"subjects": some}):
                self._subjects.setdefault(row.subject, set()).add(row.seq)

    def matching(self, wanted: Filter) -> Collection[int]:
        """The positions that meet the filter's conditions. Its bounds are left to the caller."""
        sets: list[set[int]] = []
        for value, index in ((wanted.subject, self._subjects), (wanted.actor, self._actors)):
            if value is not None:
                if value not in index:
                    return ()
                sets.append(index[value])
        if wanted.types is not None:
            sets.append({seq for each in wanted.types for seq in self.types.get(each, ())})
        return set.intersection(*sets) if sets else self.times


def _ranges(workspace: str, wanted: Filter) -> Iterator[tuple[Select[*tuple[Any, ...]], tuple[str, ...]]]:
    """Queries for the columns of an index, each with the key to look for there. Their union is the answer."""
    c, here = events.c, events.c.workspace == workspace
    if wanted.subject is not None:
        yield select(c.subject, c.seq).where(here, *_besides_subject(wanted)), (wanted.subject,)
        further = select(mentions.c.subject, mentions.c.seq).where(mentions.c.workspace == workspace)
        yield further.where(*_event_matches(workspace, wanted, mentions.c.seq)), (wanted.subject,)
    elif wanted.actor is None:
        yield from ((select(c.type, c.seq).where(here), (each,)) for each in wanted.types or ())
    elif wanted.types is None:
        yield select(c.actor, c.seq).where(here), (wanted.actor,)
    else:
        yield from ((select(c.actor, c.type, c.seq).where(here), (wanted.actor, each)) for each in wanted.types)


def _sequels(workspace: str, wanted: Filter, within: range, descending: bool) -> Select[*tuple[Any, ...]]:
    """The events that have the subject through an earlier one. Adding 0 keeps a planner from walking the log."""
    m, c = mentions.c, sequels.c
    origins = select(m.seq).where(m.workspace == workspace, m.subject == wanted.subject, m.seq < within.stop)
    query = select(c.seq).where(
        c.workspace == workspace,
        c.origin.in_(origins),
        c.seq >= within.start,
        c.seq + 0 < within.stop,
        *_event_matches(workspace, wanted, c.seq),
    )
    return query.order_by((c.seq + 0).desc() if descending else c.seq + 0)


def _besides_subject(wanted: Filter) -> list[ColumnElement[bool]]:
    """A subject is the narrowest filter. Appending '' keeps a planner from choosing another's index."""
    rest: list[ColumnElement[bool]] = []
    if wanted.actor is not None:
        rest.append(events.c.actor.concat("") == wanted.actor)
    if wanted.types is not None:
        rest.append(events.c.type.concat("").in_(wanted.types))
    return rest


def _event_matches(workspace: str, wanted: Filter, seq: ColumnElement[int]) -> list[ColumnElement[bool]]:
    rest, that_event = _besides_subject(wanted), (events.c.workspace == workspace, events.c.seq == seq)
    return [select(and_(*rest)).where(*that_event).scalar_subquery()] if rest else []


def _seek(
    query: Select[*tuple[Any, ...]], key: tuple[str, ...], within: range, descending: bool
) -> Select[*tuple[Any, ...]]:
    """Start at one place in an index and read on, perhaps past the key or the range.

    Given `actor = ?` and an order by `seq`, PostgreSQL may walk the primary key in the hope of early matches. This
    order only the right index has. It would not stop at a second comparison of rows, so the far end is left open.
    """
    columns = list(query.selected_columns)
    if descending:
        query = query.where(tuple_(*columns) <= (*key, within[-1]), columns[0] >= key[0])
        return query.order_by(*(column.desc() for column in columns))
    return query.where(tuple_(*columns) >= (*key, within[0]), columns[0] <= key[0]).order_by(*columns)
