"""A thread as its own events and those of its leases leave it. Its text stays in the log."""

from typing import Literal, TypeAlias, get_args

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Instant, Now
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.leases.state import Lease, Status
from passdown_domain.threads.events import (
    ClosedState,
    ThreadClosed,
    ThreadEvent,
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


class Thread(Struct, frozen=True):
    """`recorded` is the state by the log alone; `state_at` also takes an overdue lease into account."""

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
    lapsed: bool = False
    takeovers: int = 0
    replies: int = 0
    supersedes: str | None = None
    superseded_by: str | None = None
    withdrawn: bool = False

    def hold_at(self, now: Now) -> Hold | None:
        return self.hold if self.hold and now.steady < self.hold.deadline else None

    def state_at(self, now: Now) -> ThreadState:
        return state_of(self.recorded, held=self.hold_at(now) is not None)

    @property
    def finished(self) -> bool:
        return self.recorded in FINISHED

    @property
    def ready_from(self) -> Instant | None:
        """The steady time from which `next` may take it, or None if only a further event could allow that."""
        if self.withdrawn or state_of(self.recorded, held=False) != "open":
            return None
        return self.hold.deadline if self.hold else 0


class Reply(Struct, frozen=True):
    id: str
    thread_id: str
    seq: int


def begin(event: ThreadPosted, stamp: Stamp) -> Thread:
    return Thread(
        id=event.thread_id,
        topic=event.topic,
        author=stamp.actor,
        posted_seq=stamp.seq,
        posted_at=stamp.now.wall,
        updated_at=stamp.now.wall,
        keywords=tuple(map(fold, event.content.keywords)),
        supersedes=event.supersedes,
    )


def evolve(thread: Thread, event: ThreadEvent, stamp: Stamp) -> Thread:
    thread = replace(thread, updated_at=stamp.now.wall)
    match event:
        case ThreadReplied():
            return replace(thread, replies=thread.replies + 1)
        case ThreadSuperseded():
            return replace(thread, recorded="superseded", superseded_by=event.by_thread_id)
        case ThreadClosed():
            closing = Status(event.state, stamp.actor, stamp.now.wall, stamp.seq)
            return replace(thread, recorded=event.state, status=closing)
        case ThreadReopened():
            return replace(thread, recorded="open")
    return thread


def follow(thread: Thread, lease: Lease, stamp: Stamp) -> Thread:
    """The thread after the event at `stamp` has changed its lease."""
    state = thread.recorded
    if lease.granted_seq == stamp.seq:
        state = "claimed"
        thread = replace(thread, takeovers=thread.takeovers + thread.lapsed, updated_at=stamp.now.wall)
    elif lease.status and lease.status.seq == stamp.seq:
        state = "claimed" if lease.status.state == "working" else lease.status.state
        thread = replace(thread, status=lease.status, updated_at=stamp.now.wall)
    elif lease.end and state == "claimed":
        state = "open"
    return replace(
        thread,
        recorded="superseded" if thread.superseded_by else state,
        hold=None if lease.end else Hold(lease.id, lease.holder, lease.deadline),
        lapsed=lease.end is not None and lease.end.reason == "expired",
    )
