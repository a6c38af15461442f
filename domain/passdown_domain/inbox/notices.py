"""Which notice an event gives, and whom it concerns.

An event gives the workspace at most one notice, and each participant at most one. Its `seq` therefore names a notice,
and is a cursor over them.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias, get_args

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Now
from passdown_domain.conversation.events import (
    CommentEvent,
    QuestionAnswered,
    QuestionAsked,
    ThreadCommented,
    ThreadReviewed,
    ThreadSubmitted,
)
from passdown_domain.events import Event, Stamp
from passdown_domain.leases.events import (
    LeaseEvent,
    LeaseExpired,
    LeaseGranted,
    LeaseHandedOver,
    LeaseOffered,
    LeaseRevoked,
    OfferDeclined,
    StatusReported,
)
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.state import Lease, Slot
from passdown_domain.threads.attention import dead_ends
from passdown_domain.threads.events import ThreadEvent, ThreadReopened, ThreadReplied, ThreadSuperseded
from passdown_domain.threads.state import Thread
from passdown_domain.withdrawals import ContentWithdrawn

Kind: TypeAlias = Literal[
    "mention",
    "comment",
    "question",
    "answer",
    "review_requested",
    "approved",
    "changes_requested",
    "reply",
    "done",
    "abandoned",
    "blocked",
    "stranded",
    "reopened",
    "superseded",
    "offer",
    "offer_accepted",
    "offer_declined",
    "lease_lost",
    "taken_over",
]

KINDS: tuple[Kind, ...] = get_args(Kind)

# No other event gives a notice, so a renewal or a release costs nothing here.
NOTABLE: tuple[type[Event], ...] = (
    ThreadEvent,
    StatusReported,
    LeaseOffered,
    OfferDeclined,
    LeaseHandedOver,
    LeaseExpired,
    LeaseRevoked,
    ContentWithdrawn,
)

Change: TypeAlias = tuple[Thread, Thread]  # Before an event, and after it.


class Notice(Struct, frozen=True, omit_defaults=True):
    """`lease_id` is the lease that was offered or lost. `strands` counts the threads that the event has stranded."""

    kind: Kind
    thread_id: str | None
    lease_id: str | None = None
    strands: int = 0

    def is_of(self, kinds: Sequence[str]) -> bool:
        return self.kind in kinds or (self.strands > 0 and "stranded" in kinds)


class News(Struct, frozen=True):
    """The workspace's notice of an event, and each participant's, which may be of another kind or thread."""

    notice: Notice
    told: dict[str, Notice]


_Telling: TypeAlias = tuple[Notice, Sequence[str | None]]


def news_of(event: Event, stamp: Stamp, thread: Thread | None, changes: Sequence[Change]) -> News | None:
    """`thread` is that of a thread's event, as it stood before. `changes` are all the threads that the event changed.

    Nobody is told who is not named in the event, or the author or holder of one of those threads. So the limits on a
    comment and on a plan also bound this.
    """
    tellings = [*_happenings(event, thread, stamp.now), *_outcomes(changes)]
    stranded = [after for before, after in changes if set(dead_ends(after)).difference(dead_ends(before))]
    by_author: dict[str, list[str]] = {}
    for each in stranded:
        by_author.setdefault(each.author, []).append(each.id)
    strandings = [(Notice("stranded", some[0], strands=len(some)), [name]) for name, some in by_author.items()]
    if not tellings and not strandings:
        return None
    notice = replace((tellings or strandings)[0][0], strands=len(stranded))
    mentioned = [(replace(notice, kind="mention"), event.mentions)] if isinstance(event, CommentEvent) else []
    # Of several reasons to tell someone, the one that asks the most of them comes first.
    order = (*mentioned, *tellings) if notice.kind == "comment" else (*strandings, *tellings, *mentioned)
    return _news(notice, order, stamp.actor)


def news_of_grant(event: LeaseGranted, earlier: Sequence[Lease], slots: Sequence[Slot]) -> News | None:
    """A takeover. `slots` are the grant's, and `earlier` has the lease that ended last on each of them."""
    lost = [each for each in earlier if _takes_over(event, each, slots)]
    tellings = [(Notice("taken_over", _thread_taken(event, each), each.id), [each.holder]) for each in lost]
    return _news(tellings[0][0], tellings, event.holder) if tellings else None


def _thread_taken(event: LeaseGranted, lost: Lease) -> str | None:
    return next((each for each in threads_of(event.resources) if each in threads_of(lost.resources)), None)


def _takes_over(event: LeaseGranted, earlier: Lease, slots: Sequence[Slot]) -> bool:
    """Whether another's lost lease would have kept this claim out. Of several sharers, only the first counts."""
    if not earlier.end or earlier.end.reason not in ("expired", "revoked") or earlier.holder == event.holder:
        return False
    first = any(slot.last_id == earlier.id and slot.lease_ids == (event.lease_id,) for slot in slots)
    return event.mode == "exclusive" or (earlier.mode == "exclusive" and first)


def _news(notice: Notice, tellings: Sequence[_Telling], actor: str) -> News:
    told: dict[str, Notice] = {}
    for theirs, names in tellings:
        for name in names:
            if name and name != actor:
                told.setdefault(name, theirs)
    return News(notice, told)


def _happenings(event: Event, thread: Thread | None, now: Now) -> Iterator[_Telling]:
    if isinstance(event, LeaseEvent):
        if found := _of_lease(event):
            yield Notice(found[0], _first_thread(event), event.lease_id), [found[1]]
    elif thread and (said := _of_thread(event, thread, now)):
        yield Notice(said[0], thread.id), said[1]


def _of_lease(event: LeaseEvent) -> tuple[Kind, str] | None:
    match event:
        case LeaseOffered():
            return "offer", event.to
        case OfferDeclined():
            return "offer_declined", event.holder
        case LeaseHandedOver():
            return "offer_accepted", event.holder
        case LeaseExpired() | LeaseRevoked():
            return "lease_lost", event.holder
    return None


def _of_thread(event: Event, thread: Thread, now: Now) -> tuple[Kind, list[str | None]] | None:
    hold = thread.hold_at(now)
    followers = [thread.author, hold.holder if hold else None]
    match event:
        case ThreadCommented(source_id=None):
            return "comment", followers
        case QuestionAsked():
            return "question", [event.to or thread.author]
        case QuestionAnswered():
            return "answer", [event.asker, *followers]
        case ThreadSubmitted():
            return "review_requested", [event.to or thread.author]
        case ThreadReviewed():
            return "approved" if event.decision == "approve" else "changes_requested", [event.submitter, *followers]
        case ThreadReplied():
            return "reply", followers
        case ThreadSuperseded():
            return "superseded", followers
        case ThreadReopened():
            return "reopened", [thread.author, thread.status.by if thread.status else None]
    return None


def _outcomes(changes: Sequence[Change]) -> Iterator[_Telling]:
    """A report that repeats the state is a sign of life, and no news."""
    for before, after in changes:
        if after.recorded != before.recorded and after.recorded in ("done", "abandoned", "blocked"):
            yield Notice(after.recorded, after.id), [after.author]


def _first_thread(event: LeaseEvent) -> str | None:
    return next(iter(threads_of(event.resources)), None)
