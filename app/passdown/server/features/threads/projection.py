"""Threads and their replies."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, ColumnElement, Text, or_

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView, page_conditions
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases.projection import LEASES
from passdown_domain.clock import Now
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.leases.resources import thread_of, threads_of
from passdown_domain.threads.attention import changes_hands
from passdown_domain.threads.events import ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Reply, Thread, ThreadState, begin, evolve, follow, records_of
from passdown_domain.withdrawals import ContentWithdrawn

THREADS: StateTable[Thread] = StateTable(
    "threads",
    Thread,
    key=lambda thread: thread.id,
    columns={
        "posted_seq": Derived(BigInteger, lambda thread: thread.posted_seq),
        "topic": Derived(Key, lambda thread: thread.topic),
        "author": Derived(Key, lambda thread: thread.author),
        "recorded": Derived(Key, lambda thread: thread.recorded),
        "holder": Derived(Key, lambda thread: thread.hold and thread.hold.holder, nullable=True),
        "held_until": Derived(BigInteger, lambda thread: thread.hold.deadline if thread.hold else 0),
        "keywords": Derived(Text, lambda thread: "\n".join(("", *thread.keywords, ""))),
        "ready_from": Derived(BigInteger, lambda thread: thread.ready_from, nullable=True),
        "ready_seq": Derived(BigInteger, lambda it: None if it.ready_from is None else it.posted_seq, nullable=True),
        "troubled_seq": Derived(BigInteger, lambda it: it.posted_seq if changes_hands(it) else None, nullable=True),
    },
    indexes={
        "age": ("posted_seq",),
        "readiness": ("ready_seq",),
        "trouble": ("troubled_seq",),
        **{column: (column, "posted_seq") for column in ("topic", "author", "recorded", "holder")},
    },
    keeps_past=True,
)
REPLIES: StateTable[Reply] = StateTable(
    "replies",
    Reply,
    key=lambda reply: reply.id,
    columns={
        "thread_id": Derived(Key, lambda reply: reply.thread_id),
        "seq": Derived(BigInteger, lambda reply: reply.seq),
    },
    indexes={"thread": ("thread_id", "seq")},
)


class ThreadFilter(Struct, frozen=True, kw_only=True):
    topic: str | None = None
    state: ThreadState | None = None
    author: str | None = None
    holder: str | None = None


def find_threads(
    view: ReadView, wanted: ThreadFilter, beyond: int | None, limit: int, descending: bool
) -> list[Thread]:
    """Threads in the order of their posts, starting past the post at `beyond`."""

    def conditions(recorded: ThreadState | None, held: bool | None, c: Any) -> Iterator[ColumnElement[bool]]:
        yield from page_conditions(c, "posted_seq", beyond, descending)
        # The first of these is the narrowest. Appending '' keeps a planner from choosing another's index.
        equal = {"holder": wanted.holder, "recorded": recorded, "author": wanted.author, "topic": wanted.topic}
        for rank, (name, value) in enumerate(pair for pair in equal.items() if pair[1] is not None):
            yield (c[name].concat("") if rank else c[name]) == value
        yield from held_if(c, held, view.now)
        yield from held_if(c, None if wanted.holder is None else True, view.now)

    records = records_of(wanted.state) if wanted.state else [(None, None)]
    found = [view.select(THREADS, partial(conditions, *each), "posted_seq", limit, descending) for each in records]
    return sorted(chain(*found), key=lambda thread: thread.posted_seq, reverse=descending)[:limit]


def held_if(c: Any, held: bool | None, now: Now) -> list[ColumnElement[bool]]:
    """The condition that a thread has a valid lease, or has none. None asks for neither."""
    return [] if held is None else [c.held_until > now.steady if held else c.held_until <= now.steady]


def oldest_ready(view: ReadView, topic: str | None, keywords: Sequence[str]) -> Thread | None:
    """The thread that `next` takes. It has any of the keywords, if some are given."""

    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from (c.ready_seq.is_not(None), c.ready_from <= view.now.steady)
        if topic is not None:
            yield c.topic.concat("") == topic
        if keywords:
            yield or_(*(c.keywords.contains(f"\n{fold(word)}\n", autoescape=True) for word in keywords))

    return next(iter(view.select(THREADS, conditions, "ready_seq", 1)), None)


def changing_hands(view: ReadView, limit: int) -> list[Thread]:
    """The oldest unfinished threads that were taken over repeatedly."""
    return view.select(THREADS, lambda c: [c.troubled_seq.is_not(None)], "troubled_seq", limit)


def replies_of(view: ReadView, thread: Thread, beyond: int | None, limit: int, descending: bool = False) -> list[Reply]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from (c.thread_id == thread.id, c.seq <= view.seq)
        if beyond is not None:
            yield c.seq < beyond if descending else c.seq > beyond

    return view.select(REPLIES, conditions, "seq", limit, descending) if thread.replies else []


PROJECTION = Projection("threads", version=2, tables=[THREADS, REPLIES], reads=[leases.PROJECTION])


@PROJECTION.on(ThreadEvent)
def _changed(uow: UnitOfWork, event: ThreadEvent, stamp: Stamp) -> None:
    if isinstance(event, ThreadPosted):
        uow.add(THREADS, begin(event, stamp))
    else:
        uow.put(THREADS, evolve(uow.need(THREADS, event.thread_id), event, stamp))


@PROJECTION.on(ThreadReplied)
def _replied(uow: UnitOfWork, event: ThreadReplied, stamp: Stamp) -> None:
    uow.add(REPLIES, Reply(event.reply_id, event.thread_id, stamp.seq))


@PROJECTION.on(LeaseEvent)
def _leased(uow: UnitOfWork, event: LeaseEvent, stamp: Stamp) -> None:
    for thread in uow.get_many(THREADS, threads_of(event.resources)):
        uow.put(THREADS, follow(thread, uow.need(LEASES, event.lease_id), stamp))


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    if event.type == ThreadPosted.TYPE and (thread_id := thread_of(event.subject)):
        uow.put(THREADS, replace(uow.need(THREADS, thread_id), withdrawn=True, keywords=()))
