"""Threads, their replies and questions, and the links between their plans."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, ColumnElement, Text

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases.projection import LEASES
from passdown_domain.conversation.events import QuestionAnswered, QuestionAsked
from passdown_domain.conversation.state import Question
from passdown_domain.events import Stamp
from passdown_domain.leases.events import LeaseEvent, LeaseRenewed
from passdown_domain.leases.resources import thread_of, threads_of
from passdown_domain.planning.graph import Links
from passdown_domain.planning.propagation import enter, propagate
from passdown_domain.threads.attention import changes_hands, is_stranded
from passdown_domain.threads.events import ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import CLOSED, Reply, Thread, begin, evolve, follow, held_under, state_of, withdraw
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


def _in_review_seq(thread: Thread) -> int | None:
    return thread.posted_seq if thread.conversation.in_review else None


def _waiting_rank(thread: Thread) -> int | None:
    return thread.rank if state_of(thread.recorded, held=False) == "open" and not thread.in_line else None


def _topmost_rank(thread: Thread) -> int | None:
    """A finished thread with unfinished parts counts too, since nothing above it may lead to them."""
    return thread.rank if thread.has_work_left and (thread.finished or thread.plan.parent is None) else None


def _closed_seq(thread: Thread) -> int | None:
    return thread.status.seq if thread.status and thread.recorded in CLOSED else None


def _before_later_renewals(then: ReadView, thread: Thread) -> Thread:
    return held_under(thread, then.need(LEASES, thread.hold.lease_id)) if thread.hold else thread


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
        "in_review_seq": Derived(BigInteger, _in_review_seq, nullable=True),
        "waiting_rank": Derived(BigInteger, _waiting_rank, nullable=True),
        "topmost_rank": Derived(BigInteger, _topmost_rank, nullable=True),
        "closed_seq": Derived(BigInteger, _closed_seq, nullable=True),
    },
    indexes={
        "age": ("posted_seq",),
        "undated_rank": ("undated_rank",),
        "dated_rank": ("dated_rank", "starts_at"),
        "date": ("starts_at",),
        "trouble": ("troubled_seq",),
        "review": ("in_review_seq",),
        "waiting": ("waiting_rank",),
        "topmost": ("topmost_rank",),
        "closed": ("closed_seq",),
        "root": ("root",),
        **{column: (column, "posted_seq") for column in ("topic", "author", "recorded", "holder", "parent")},
    },
    keeps_past=True,
    rewind=_before_later_renewals,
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
QUESTIONS: StateTable[Question] = StateTable(
    "questions",
    Question,
    key=lambda question: question.id,
    columns={
        "seq": Derived(BigInteger, lambda question: question.seq),
        "thread_id": Derived(Key, lambda question: question.thread_id),
        "addressee": Derived(Key, lambda question: question.to, nullable=True),
        "open_seq": Derived(BigInteger, lambda question: question.seq if question.open else None, nullable=True),
    },
    indexes={"age": ("seq",), "open": ("open_seq",), "thread": ("thread_id", "seq"), "to": ("addressee", "seq")},
    keeps_past=True,
)
LINKS = StateTable("thread_links", Links, key=lambda links: links.id, keeps_past=True)
SOURCES = StateTable("thread_sources", Source, key=lambda source: source.id)


class StoredGraph:
    """The plans of one workspace, as the domain's rules read them."""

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
            _keep_questions(self._uow, state)
        else:
            self._uow.put(LINKS, state)


def _keep_questions(uow: UnitOfWork, thread: Thread) -> None:
    """A thread's unanswered questions say that they are its own, and whether it still needs them."""
    for question in uow.get_many(QUESTIONS, [each.id for each in thread.conversation.unanswered]):
        if (kept := replace(question, thread_id=thread.id, moot=thread.finished)) != question:
            uow.put(QUESTIONS, kept)


def replies_of(view: ReadView, thread: Thread, beyond: int | None, limit: int, descending: bool = False) -> list[Reply]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from (c.thread_id == thread.id, c.seq <= view.seq)
        if beyond is not None:
            yield c.seq < beyond if descending else c.seq > beyond

    return view.select(REPLIES, conditions, "seq", limit, descending) if thread.replies else []


PROJECTION = Projection(
    "threads", version=7, tables=[THREADS, REPLIES, QUESTIONS, LINKS, SOURCES], reads=[leases.PROJECTION]
)


@PROJECTION.on(ThreadEvent)
def _changed(uow: UnitOfWork, event: ThreadEvent, stamp: Stamp) -> None:
    if isinstance(event, ThreadPosted):
        new = begin(event, stamp, uow.need(THREADS, event.supersedes) if event.supersedes else None)
        uow.add(THREADS, enter(_Store(uow), new))
        _keep_questions(uow, new)
        if event.source_id:
            uow.add(SOURCES, Source(event.source_id, event.thread_id))
    else:
        thread = uow.need(THREADS, event.thread_id)
        propagate(_Store(uow), thread, evolve(thread, event, stamp))


@PROJECTION.on(ThreadReplied)
def _replied(uow: UnitOfWork, event: ThreadReplied, stamp: Stamp) -> None:
    uow.add(REPLIES, Reply(event.reply_id, event.thread_id, stamp.seq))


@PROJECTION.on(QuestionAsked)
def _asked(uow: UnitOfWork, event: QuestionAsked, stamp: Stamp) -> None:
    uow.add(QUESTIONS, Question(event.comment_id, event.thread_id, stamp.seq, stamp.actor, event.to))


@PROJECTION.on(QuestionAnswered)
def _answered(uow: UnitOfWork, event: QuestionAnswered, stamp: Stamp) -> None:
    uow.put(QUESTIONS, replace(uow.need(QUESTIONS, event.question_id), answer_seq=stamp.seq, answered_by=stamp.actor))


@PROJECTION.on(LeaseEvent)
def _leased(uow: UnitOfWork, event: LeaseEvent, stamp: Stamp) -> None:
    lease = uow.need(LEASES, event.lease_id)
    for thread_id in threads_of(lease.resources):
        thread = uow.get(THREADS, thread_id)  # Read now, since storing one thread may change the next.
        if thread and isinstance(event, LeaseRenewed):
            uow.amend(THREADS, held_under(thread, lease))
        elif thread:
            propagate(_Store(uow), thread, follow(thread, lease, stamp))


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    thread_id = thread_of(event.subject) or ""
    if event.type == QuestionAsked.TYPE:
        [asked] = uow.select(QUESTIONS, lambda c: [c.seq == event.seq], "seq", 1)
        uow.put(QUESTIONS, replace(uow.need(QUESTIONS, asked.id), withdrawn=True))
        thread_id = asked.thread_id  # It may have passed to a successor.
    if thread := uow.get(THREADS, thread_id):
        propagate(_Store(uow), thread, withdraw(thread, event.seq))
