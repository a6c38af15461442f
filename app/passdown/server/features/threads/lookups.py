"""The SQL that finds threads."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, and_, or_

from passdown.server.eventstore.read_view import ReadView, Where, page_conditions
from passdown.server.features.threads.projection import THREADS, listed
from passdown_domain.clock import Instant, Now
from passdown_domain.identity.names import fold
from passdown_domain.threads.state import CLOSED, UNFINISHED, Thread, ThreadState, records_of

_DUE_SORTED_MAX = 100


class ThreadFilter(Struct, frozen=True, kw_only=True):
    """A thread needs any one of `keywords`. `parent` finds children, and `under` descendants."""

    topic: str | None = None
    state: ThreadState | None = None
    author: str | None = None
    holder: str | None = None
    keywords: Sequence[str] = ()
    parent: str | None = None
    under: Thread | None = None
    since: Instant | None = None
    only: str | None = None
    not_ready: bool = False
    in_review: bool | None = None


def find_threads(
    view: ReadView, wanted: ThreadFilter, beyond: int | None, limit: int, descending: bool = False
) -> list[Thread]:
    """Threads in the order of their posts, starting past the post at `beyond`."""

    order = "in_review_seq" if wanted.in_review else "posted_seq"

    def conditions(recorded: ThreadState | None, held: bool | None, c: Any) -> Iterator[ColumnElement[bool]]:
        yield from page_conditions(c, order, beyond, descending)
        yield from _matching(c, wanted, view.now, recorded, by_index=True)
        yield from held_if(c, held, view.now)

    records = records_of(wanted.state) if wanted.state else [(None, None)]
    found = [view.select(THREADS, partial(conditions, *each), order, limit, descending) for each in records]
    return sorted(chain(*found), key=lambda thread: thread.posted_seq, reverse=descending)[:limit]


def ready_threads(view: ReadView, wanted: ThreadFilter, beyond: int | None, limit: int) -> list[Thread]:
    """Ready threads in the order of `next`, starting past the rank `beyond`.

    Those with a date have indexes of their own, so that work which is deferred is never in the way. While few dates
    have come, they are found by date and sorted here.
    """

    def conditions(rank: str, c: Any) -> Iterator[ColumnElement[bool]]:
        yield c[rank] > (beyond or 0)
        yield from _matching(c, wanted, view.now, None, by_index=False)
        yield from held_if(c, False, view.now)

    def due(c: Any) -> list[ColumnElement[bool]]:
        return [c.starts_at <= view.now.wall]

    if wanted.state not in (None, "open"):
        return []
    found = view.select(THREADS, partial(conditions, "undated_rank"), "undated_rank", limit)
    if some := view.select(THREADS, due, "starts_at", _DUE_SORTED_MAX + 1):
        few = [each.id for each in some] if len(some) <= _DUE_SORTED_MAX else None

        def dated(c: Any) -> list[ColumnElement[bool]]:
            return [c.key.in_(few) if few else c.starts_at + 0 <= view.now.wall, *conditions("dated_rank", c)]

        found += view.select(THREADS, dated, "key" if few else "dated_rank", len(few) if few else limit)
    return sorted(found, key=lambda thread: thread.rank)[:limit]


def count_ready(view: ReadView, most: int) -> int:
    """How many threads are ready, without loading them."""
    now = view.now
    undated = view.count(THREADS, lambda c: [c.undated_rank > 0, *held_if(c, False, now)], "undated_rank", most)
    due = view.count(THREADS, lambda c: [c.starts_at <= now.wall, *held_if(c, False, now)], "starts_at", most)
    return min(most, undated + due)


def waiting_threads(view: ReadView, limit: int) -> list[Thread]:
    """Open threads that are not ready: the first in rank, and then those that only wait for the nearest dates."""
    return [each for order, where in _waiting(view.now) for each in view.select(THREADS, where, order, limit)][:limit]


def count_waiting(view: ReadView, most: int) -> int:
    return min(most, sum(view.count(THREADS, where, order, most) for order, where in _waiting(view.now)))


def _waiting(now: Now) -> list[tuple[str, Where]]:
    return [
        ("waiting_rank", lambda c: [c.waiting_rank > 0, *held_if(c, False, now)]),
        ("starts_at", lambda c: [c.starts_at > now.wall, *held_if(c, False, now)]),
    ]


def last_closed(view: ReadView, limit: int) -> list[Thread]:
    return view.select(THREADS, lambda c: [c.closed_seq > 0], "closed_seq", limit, descending=True)


def next_date(view: ReadView, since: Now) -> Instant | None:
    """The first date after `since` that lets a thread start."""
    found = view.select(THREADS, lambda c: [c.starts_at > since.wall], "starts_at", 1)
    return found[0].starts_at if found else None


def open_children(view: ReadView, parent: Thread, limit: int) -> list[Thread]:
    def conditions(c: Any) -> list[ColumnElement[bool]]:
        return [c.parent == parent.id, c.recorded.concat("").in_(UNFINISHED)]

    return view.select(THREADS, conditions, "posted_seq", limit) if parent.open_children else []


def closed_children(view: ReadView, parent: Thread, limit: int) -> list[Thread]:
    def conditions(c: Any) -> list[ColumnElement[bool]]:
        return [c.parent == parent.id, c.recorded.concat("").in_(CLOSED)]

    return view.select(THREADS, conditions, "posted_seq", limit) if parent.closed_children else []


def held_if(c: Any, held: bool | None, now: Now) -> list[ColumnElement[bool]]:
    """The condition that a thread has a valid lease, or has none. None asks for neither."""
    return [] if held is None else [c.held_until > now.steady if held else c.held_until <= now.steady]


def troubled(view: ReadView, limit: int) -> list[Thread]:
    """The oldest unfinished threads that were taken over repeatedly, or are stranded."""
    return view.select(THREADS, lambda c: [c.troubled_seq.is_not(None)], "troubled_seq", limit)


def _matching(
    c: Any, wanted: ThreadFilter, now: Now, recorded: ThreadState | None, by_index: bool
) -> Iterator[ColumnElement[bool]]:
    """With `by_index`, the narrowest column may choose the index. Appending '' keeps a planner from another's."""
    equal = {
        "key": wanted.only,
        "parent": wanted.parent,
        "holder": wanted.holder,
        "recorded": recorded,
        "author": wanted.author,
        "topic": wanted.topic,
    }
    for place, (name, value) in enumerate(pair for pair in equal.items() if pair[1] is not None):
        yield (c[name] if by_index and not place else c[name].concat("")) == value
    yield from held_if(c, None if wanted.holder is None else True, now)
    if wanted.keywords:
        yield or_(*(c.keywords.contains(listed([fold(word)]), autoescape=True) for word in wanted.keywords))
    if wanted.under:
        yield c.root == (wanted.under.id, *wanted.under.inherited.ancestors)[-1]
        yield c.ancestors.contains(listed([wanted.under.id]), autoescape=True)
    if wanted.since is not None:
        yield c.updated_at >= wanted.since
    if wanted.in_review is not None:
        yield c.in_review_seq.is_not(None) if wanted.in_review else c.in_review_seq.is_(None)
    if wanted.not_ready:
        undue = or_(c.starts_at.is_(None), c.starts_at > now.wall)
        yield or_(and_(c.undated_rank.is_(None), undue), *held_if(c, True, now))
