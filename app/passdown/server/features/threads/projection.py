"""Threads, their replies, and the links between their plans."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import BigInteger, ColumnElement, Text

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases.projection import LEASES
from passdown_domain.events import Stamp
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.leases.resources import thread_of, threads_of
from passdown_domain.planning.graph import Links
from passdown_domain.planning.propagation import enter, propagate
from passdown_domain.threads.attention import changes_hands, is_stranded
from passdown_domain.threads.events import ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Reply, Thread, begin, evolve, follow, withdraw
from passdown_domain.withdrawals import ContentWithdrawn


class Source(Struct, frozen=True):
    id: str
    thread_id: str


def listed(words: Iterable[str]) -> str:
    """Words as one column, in which `listed([word])` finds each of them whole."""
    return "\n".join(("", *words, ""))


def _undated_rank(thread: Thread) -> int | None:
    return thread.rank if thread.in_line and thread.starts_at is None else None


def _dated_rank(thread: Thread) -> int | None:
    return thread.rank if thread.starts_at is not None and thread.in_line else None


def _date(thread: Thread) -> int | None:
    return None if _dated_rank(thread) is None else thread.starts_at


def _troubled_seq(thread: Thread) -> int | None:
    return thread.posted_seq if changes_hands(thread) or is_stranded(thread) else None


THREADS: StateTable[Thread] = StateTable(
    "threads",
    Thread,
    key=lambda thread: thread.id,
    columns={
        "posted_seq": Derived(BigInteger, lambda thread: thread.posted_seq),
        "updated_at": Derived(BigInteger, lambda thread: thread.updated_at),
        "topic": Derived(Key, lambda thread: thread.topic),
        "author": Derived(Key, lambda thread: thread.author),
        "recorded": Derived(Key, lambda thread: thread.recorded),
        "holder": Derived(Key, lambda thread: thread.hold and thread.hold.holder, nullable=True),
        "held_until": Derived(BigInteger, lambda thread: thread.hold.deadline if thread.hold else 0),
        "keywords": Derived(Text, lambda thread: listed(thread.keywords)),
        "parent": Derived(Key, lambda thread: None if thread.superseded_by else thread.plan.parent, nullable=True),
        "ancestors": Derived(Text, lambda thread: listed(thread.inherited.ancestors)),
        "root": Derived(Key, lambda thread: next(reversed(thread.inherited.ancestors), None), nullable=True),
        # Null where they do not apply, which leaves the thread out of their indexes.
        "undated_rank": Derived(BigInteger, _undated_rank, nullable=True),
        "dated_rank": Derived(BigInteger, _dated_rank, nullable=True),
        "starts_at": Derived(BigInteger, _date, nullable=True),
        "troubled_seq": Derived(BigInteger, _troubled_seq, nullable=True),
    },
    indexes={
        "age": ("posted_seq",),
        "undated_rank": ("undated_rank",),
        "dated_rank": ("dated_rank", "starts_at"),
        "date": ("starts_at",),
        "trouble": ("troubled_seq",),
        "root": ("root",),
        **{column: (column, "posted_seq") for column in ("topic", "author", "recorded", "holder", "parent")},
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
LINKS = StateTable("thread_links", Links, key=lambda links: links.id)
SOURCES = StateTable("thread_sources", Source, key=lambda source: source.id)


class StoredGraph:
    """The plans of one workspace, as the domain's rules read them. Its links are those of the present."""

    def __init__(self, view: ReadView) -> None:
        self._view = view

    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        return self._view.get_many(THREADS, thread_ids)

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        found = {links.id: links for links in self._view.get_many(LINKS, thread_ids)}
        return [found.get(thread_id) or Links(thread_id) for thread_id in thread_ids]


class _Store(StoredGraph):
    def __init__(self, uow: UnitOfWork) -> None:
        super().__init__(uow)
        self._uow = uow

    def put(self, state: Thread | Links) -> None:
        if isinstance(state, Thread):
            self._uow.put(THREADS, state)
        else:
            self._uow.put(LINKS, state)


def replies_of(view: ReadView, thread: Thread, beyond: int | None, limit: int, descending: bool = False) -> list[Reply]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from (c.thread_id == thread.id, c.seq <= view.seq)
        if beyond is not None:
            yield c.seq < beyond if descending else c.seq > beyond

    return view.select(REPLIES, conditions, "seq", limit, descending) if thread.replies else []


PROJECTION = Projection("threads", version=4, tables=[THREADS, REPLIES, LINKS, SOURCES], reads=[leases.PROJECTION])


@PROJECTION.on(ThreadEvent)
def _changed(uow: UnitOfWork, event: ThreadEvent, stamp: Stamp) -> None:
    if isinstance(event, ThreadPosted):
        uow.add(THREADS, enter(_Store(uow), begin(event, stamp)))
        if event.source_id:
            uow.add(SOURCES, Source(event.source_id, event.thread_id))
    else:
        thread = uow.need(THREADS, event.thread_id)
        propagate(_Store(uow), thread, evolve(thread, event, stamp))


@PROJECTION.on(ThreadReplied)
def _replied(uow: UnitOfWork, event: ThreadReplied, stamp: Stamp) -> None:
    uow.add(REPLIES, Reply(event.reply_id, event.thread_id, stamp.seq))


@PROJECTION.on(LeaseEvent)
def _leased(uow: UnitOfWork, event: LeaseEvent, stamp: Stamp) -> None:
    for thread_id in threads_of(event.resources):
        if thread := uow.get(THREADS, thread_id):  # Read now, since storing one thread may change the next.
            propagate(_Store(uow), thread, follow(thread, uow.need(LEASES, event.lease_id), stamp))


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    if thread := uow.get(THREADS, thread_of(event.subject) or ""):
        propagate(_Store(uow), thread, withdraw(thread, event.seq))
