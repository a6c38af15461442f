"""Threads and their replies."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, Boolean, ColumnElement, Text, or_

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Derived, View
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown.server.features.leases.projection import LEASES
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.leases.resources import thread_of, threads_of
from passdown_domain.threads.attention import changes_hands
from passdown_domain.threads.events import ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Reply, Thread, ThreadState, begin, evolve, follow
from passdown_domain.withdrawals import ContentWithdrawn

THREADS: View[Thread] = View(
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
        "withdrawn": Derived(Boolean, lambda thread: thread.withdrawn),
        "troubled_seq": Derived(BigInteger, lambda it: it.posted_seq if changes_hands(it) else None, nullable=True),
    },
    indexes={
        "age": ("posted_seq",),
        "trouble": ("troubled_seq",),
        **{column: (column, "posted_seq") for column in ("topic", "author", "recorded", "holder")},
    },
    keeps_past=True,
)
REPLIES: View[Reply] = View(
    "replies",
    Reply,
    key=lambda reply: reply.id,
    columns={
        "thread_id": Derived(Key, lambda reply: reply.thread_id),
        "seq": Derived(BigInteger, lambda reply: reply.seq),
    },
    indexes={"thread": ("thread_id", "seq")},
)


class Filter(Struct, frozen=True, kw_only=True):
    topic: str | None = None
    state: ThreadState | None = None
    author: str | None = None
    holder: str | None = None
    keywords: Sequence[str] = ()
    without_withdrawn: bool = False


def find(snapshot: Snapshot, wanted: Filter, beyond: int | None, limit: int, descending: bool) -> list[Thread]:
    """Threads in the order of their posts, starting past the post at `beyond`."""
    now = snapshot.now.steady

    def conditions(c: Any, recorded: ThreadState | None) -> Iterator[ColumnElement[bool]]:
        if beyond is not None:
            yield c.posted_seq < beyond if descending else c.posted_seq > beyond
        # The first of these is the narrowest. Appending '' keeps a planner from choosing another's index.
        equal = {
            "holder": wanted.holder,
            "recorded": recorded,
            "author": wanted.author,
            "topic": wanted.topic,
        }
        for rank, (name, value) in enumerate(pair for pair in equal.items() if pair[1] is not None):
            yield (c[name].concat("") if rank else c[name]) == value
        if wanted.holder is not None or wanted.state == "claimed":
            yield c.held_until > now
        if wanted.state == "open":
            yield c.held_until <= now
        if wanted.keywords:
            yield or_(*(c.keywords.contains(f"\n{fold(word)}\n", autoescape=True) for word in wanted.keywords))
        if wanted.without_withdrawn:
            yield ~c.withdrawn

    def recorded_as(recorded: ThreadState | None) -> list[Thread]:
        return snapshot.select(THREADS, lambda c: conditions(c, recorded), "posted_seq", limit, descending)

    # A thread whose lease is overdue is open, though it is still on record as claimed.
    found = recorded_as(wanted.state) + (recorded_as("claimed") if wanted.state == "open" else [])
    return sorted(found, key=lambda thread: thread.posted_seq, reverse=descending)[:limit]


def changing_hands(snapshot: Snapshot, limit: int) -> list[Thread]:
    """The oldest unfinished threads that were taken over repeatedly."""
    return snapshot.select(THREADS, lambda c: [c.troubled_seq.is_not(None)], "troubled_seq", limit)


def replies(
    snapshot: Snapshot, thread: Thread, beyond: int | None, limit: int, descending: bool = False
) -> list[Reply]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from (c.thread_id == thread.id, c.seq <= snapshot.seq)
        if beyond is not None:
            yield c.seq < beyond if descending else c.seq > beyond

    return snapshot.select(REPLIES, conditions, "seq", limit, descending) if thread.replies else []


projection = Projection()


@projection.on(ThreadEvent)
def _changed(ledger: Ledger, event: ThreadEvent, stamp: Stamp) -> None:
    if isinstance(event, ThreadPosted):
        ledger.add(THREADS, begin(event, stamp))
    else:
        ledger.put(THREADS, evolve(ledger.need(THREADS, event.thread_id), event, stamp))


@projection.on(ThreadReplied)
def _replied(ledger: Ledger, event: ThreadReplied, stamp: Stamp) -> None:
    ledger.add(REPLIES, Reply(event.reply_id, event.thread_id, stamp.seq))


@projection.on(LeaseEvent)
def _leased(ledger: Ledger, event: LeaseEvent, stamp: Stamp) -> None:
    for thread in ledger.get_many(THREADS, threads_of(event.resources)):
        ledger.put(THREADS, follow(thread, ledger.need(LEASES, event.lease_id), stamp))


@projection.on(ContentWithdrawn)
def _withdrawn(ledger: Ledger, event: ContentWithdrawn, stamp: Stamp) -> None:
    if event.type == ThreadPosted.TYPE and (thread_id := thread_of(event.subject)):
        ledger.put(THREADS, replace(ledger.need(THREADS, thread_id), withdrawn=True, keywords=()))
