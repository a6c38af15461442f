"""A thread as its own events and those of its leases leave it. Its text stays in the log."""

from typing import Literal, TypeAlias, get_args

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Instant, Now
from passdown_domain.conversation.events import CommentEvent, QuestionAnswered, ThreadReviewed, ThreadSubmitted
from passdown_domain.conversation.state import Conversation
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.leases.state import Lease, Status
from passdown_domain.limits import limit
from passdown_domain.planning.plan import Plan
from passdown_domain.threads.events import (
    ClosedState,
    KeywordList,
    ThreadClosed,
    ThreadEvent,
    ThreadPlanned,
    ThreadPosted,
    ThreadReopened,
    ThreadReplied,
    ThreadSuperseded,
)

ThreadState: TypeAlias = Literal["open", "claimed", "blocked", "done", "abandoned", "superseded"]

STATES: tuple[ThreadState, ...] = get_args(ThreadState)
CLOSED: tuple[ThreadState, ...] = get_args(ClosedState)  # Finished, until someone reopens it.
FINISHED: tuple[ThreadState, ...] = (*CLOSED, "superseded")
UNFINISHED = tuple(state for state in STATES if state not in FINISHED)

_SEQ_BITS = 53
_STATUS_CITES_KEPT = limit("status_cites_kept", 20)


def state_of(recorded: ThreadState, held: bool) -> ThreadState:
    """A thread whose lease is overdue is open, though the log still has it as claimed."""
    return "open" if recorded == "claimed" and not held else recorded


def records_of(state: ThreadState) -> list[tuple[ThreadState, bool | None]]:
    """`state_of` backward, for a query: each recorded state that gives this one, and whether it must be held."""
    found = {each: [held for held in (True, False) if state_of(each, held) == state] for each in STATES}
    return [(recorded, None if len(held) > 1 else held[0]) for recorded, held in found.items() if held]


class Hold(Struct, frozen=True):
    """The lease on a thread whose end is not on record. `deadline` is in steady time."""

    lease_id: str
    holder: str
    deadline: Instant


class Inherited(Struct, frozen=True, omit_defaults=True):
    """A thread's ancestors, the parent first, with whether any has an unmet dependency, and their latest date."""

    ancestors: tuple[str, ...] = ()
    waiting: bool = False
    not_before: Instant | None = None


class Reopening(Struct, frozen=True):
    """Its note stays in the content of the event at `seq`."""

    by: str
    at: Instant
    seq: int


class Thread(Struct, frozen=True, omit_defaults=True):
    """`recorded` is the state by the log alone; `state_at` also takes an overdue lease into account.

    `lapsed_from` held the last lease, if that ran out. `keywords_seq` is the event that last changed the keywords.
    `unmet` are the dependencies that are not done, and `stranded_by` those of them that were abandoned.
    `withdrawn_after` and `withdrawn_children` are the dependencies and children that are `shelved`.
    """

    id: str
    topic: str
    author: str
    posted_seq: int
    posted_at: Instant
    updated_at: Instant
    keywords: tuple[str, ...] = ()
    recorded: ThreadState = "open"
    hold: Hold | None = None
    status: Status | None = None
    reopening: Reopening | None = None
    lapsed_from: str | None = None
    takeovers: int = 0
    replies: int = 0
    last_reply_seq: int | None = None
    supersedes: str | None = None
    superseded_by: str | None = None
    withdrawn: bool = False
    source_id: str | None = None
    keywords_seq: int | None = None
    plan: Plan = Plan()
    unmet: tuple[str, ...] = ()
    stranded_by: tuple[str, ...] = ()
    withdrawn_after: tuple[str, ...] = ()
    open_children: int = 0
    closed_children: int = 0
    withdrawn_children: tuple[str, ...] = ()
    inherited: Inherited = Inherited()
    conversation: Conversation = Conversation()
    status_cites: tuple[str, ...] = ()  # The observations that its holders' reports cited, the latest first.

    def hold_at(self, now: Now) -> Hold | None:
        return self.hold if self.hold and now.steady < self.hold.deadline else None

    def state_at(self, now: Now) -> ThreadState:
        return state_of(self.recorded, held=self.hold_at(now) is not None)

    @property
    def finished(self) -> bool:
        return self.recorded in FINISHED

    @property
    def has_work_left(self) -> bool:
        """Closing a parent does not end its children."""
        return not self.finished or self.open_children > 0

    @property
    def shelved(self) -> bool:
        """Whether it is unfinished and will never be offered, because its post is withdrawn."""
        return self.withdrawn and not self.finished

    @property
    def starts_at(self) -> Instant | None:
        """The later of its own date and its ancestors'."""
        own, inherited = self.plan.not_before, self.inherited.not_before
        return own if inherited is None else max(own or 0, inherited)

    @property
    def awaits_someone(self) -> bool:
        """Whether it waits for an answer or a review."""
        return bool(self.conversation.unanswered or self.conversation.in_review) and not self.finished

    @property
    def in_line(self) -> bool:
        """Whether time alone can make it ready, by bringing its date or ending its lease."""
        waiting = self.unmet or self.open_children or self.inherited.waiting
        waiting = waiting or self.awaits_someone
        return not waiting and not self.withdrawn and state_of(self.recorded, held=False) == "open"

    def ready_at(self, now: Now) -> bool:
        """Whether `next` may give it out: it is open, and waits on nothing."""
        return self.in_line and self.hold_at(now) is None and (self.starts_at or 0) <= now.wall

    @property
    def rank(self) -> int:
        """Its place in the order of `next`: by priority, and then by age."""
        return self.plan.priority << _SEQ_BITS | self.posted_seq


class Reply(Struct, frozen=True):
    id: str
    thread_id: str
    seq: int


def begin(event: ThreadPosted, stamp: Stamp, superseded: Thread | None = None) -> Thread:
    return Thread(
        id=event.thread_id,
        topic=event.topic,
        author=stamp.actor,
        posted_seq=stamp.seq,
        posted_at=stamp.now.wall,
        updated_at=stamp.now.wall,
        keywords=tuple(map(fold, event.content.keywords)),
        supersedes=event.supersedes,
        source_id=event.source_id,
        plan=event.plan,
        conversation=superseded.conversation.passed_on() if superseded else Conversation(),
    )


def evolve(thread: Thread, event: ThreadEvent, stamp: Stamp) -> Thread:
    thread = replace(thread, updated_at=stamp.now.wall)
    match event:
        case ThreadReplied():
            return replace(thread, replies=thread.replies + 1, last_reply_seq=stamp.seq)
        case ThreadPlanned(content=None):
            return replace(thread, plan=event.plan)
        case ThreadPlanned(content=KeywordList(keywords=keywords)):
            return replace(thread, plan=event.plan, keywords=tuple(map(fold, keywords)), keywords_seq=stamp.seq)
        case ThreadSuperseded():
            left = replace(thread.conversation.out_of_review(), unanswered=())
            return replace(thread, recorded="superseded", superseded_by=event.by_thread_id, conversation=left)
        case ThreadClosed():
            closing = Status(event.state, stamp.actor, stamp.now.wall, stamp.seq, overrides=event.overrides)
            left = thread.conversation.out_of_review()
            return replace(thread, recorded=event.state, status=closing, reopening=None, conversation=left)
        case ThreadReopened():
            reopening = Reopening(stamp.actor, stamp.now.wall, stamp.seq)
            return replace(
                thread, recorded="open", status=None, reopening=reopening, conversation=thread.conversation.reopened()
            )
        case CommentEvent():
            return replace(_moved_by(thread, event, stamp), conversation=thread.conversation.after(event, stamp))
    return thread


def _moved_by(thread: Thread, event: CommentEvent, stamp: Stamp) -> Thread:
    """An answer lifts a block that was set while its question was open, and a submission any. An approval finishes."""
    blocked_seq = thread.status.seq if thread.status and thread.recorded == "blocked" else 0
    asked_before = [each.id for each in thread.conversation.unanswered if each.seq < blocked_seq]
    unblocked = replace(thread, recorded="claimed" if thread.hold else "open", status=None)
    match event:
        case QuestionAnswered() if event.question_id in asked_before:
            return unblocked
        case ThreadSubmitted():
            return unblocked
        case ThreadReviewed(decision="approve"):
            approval = Status("done", stamp.actor, stamp.now.wall, stamp.seq)
            return replace(thread, recorded="done", status=approval, reopening=None)
    return thread


def withdraw(thread: Thread, seq: int) -> Thread:
    """The thread once the content of one of its events is hidden."""
    hides_keywords = seq == (thread.keywords_seq or thread.posted_seq)
    return replace(
        thread,
        withdrawn=thread.withdrawn or seq == thread.posted_seq,
        keywords=() if hides_keywords else thread.keywords,
        conversation=thread.conversation.without_question_at(seq),
    )


def held_under(thread: Thread, lease: Lease) -> Thread:
    return replace(thread, hold=None if lease.end else Hold(lease.id, lease.holder, lease.deadline))


def follow(thread: Thread, lease: Lease, stamp: Stamp) -> Thread:
    """The thread after the event at `stamp` has changed its lease."""
    state = thread.recorded
    if lease.granted_seq == stamp.seq:
        state = "claimed"
        taken_over = thread.lapsed_from not in (None, lease.holder)
        thread = replace(thread, takeovers=thread.takeovers + taken_over, updated_at=stamp.now.wall)
        thread = replace(thread, conversation=thread.conversation.out_of_review())
    elif lease.status and lease.status.seq == stamp.seq:
        state = "claimed" if lease.status.state == "working" else lease.status.state
        cites = tuple(dict.fromkeys((*lease.status.cites, *thread.status_cites)))[:_STATUS_CITES_KEPT]
        thread = replace(thread, status=lease.status, status_cites=cites, reopening=None, updated_at=stamp.now.wall)
    elif lease.end and state == "claimed":
        state = "open"
    return replace(
        held_under(thread, lease),
        recorded="superseded" if thread.superseded_by else state,
        lapsed_from=lease.holder if lease.end and lease.end.reason == "expired" else None,
    )
