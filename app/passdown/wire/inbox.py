"""Notices, the inbox, the brief and the report."""

from datetime import datetime

from passdown.wire.common import Answer, Paged, Request, Seq, Time, Written
from passdown.wire.leases import Status
from passdown_domain.leases.rules import WaitSeconds


class Notice(Answer, frozen=True, kw_only=True):
    """Something that happened, in the event at `seq`. Later releases may add values of `kind`.

    `summary` is Passdown's own sentence. `label` is the thread's title, or with no thread the lease's resources. `text`
    is the start of what the actor wrote, and `options` are a question's. Those three are untrusted. `comment_id` is the
    comment, question or review, and `lease_id` the lease that was offered or lost. `open` marks a question, a request
    for review or an offer that can still be taken up.
    """

    id: str
    seq: int
    at: datetime
    kind: str
    actor: str
    summary: str
    thread_id: str | None
    label: str
    text: str | None = None
    options: tuple[str, ...] = ()
    comment_id: str | None = None
    lease_id: str | None = None
    open: bool = False


class InboxQuery(Paged, frozen=True, kw_only=True):
    """`after` is a `seq`, by default the acknowledged one. `wait_seconds` holds back an empty list."""

    after: Seq | None = None
    wait_seconds: WaitSeconds = 0


class Acknowledgement(Request, frozen=True, kw_only=True):
    """`seq` is that of the last notice that you have dealt with."""

    seq: Seq


class Acknowledged(Written, frozen=True, kw_only=True):
    """The notices up to `through` now count as read."""

    through: int


class Held(Answer, frozen=True, kw_only=True):
    """A valid lease. `label` is its thread's title, or else its resources."""

    id: str
    thread_id: str | None
    label: str
    fence: int
    expires_at: datetime
    remaining_seconds: float
    status: Status | None
    offered_to: str | None


class Lost(Answer, frozen=True, kw_only=True):
    """A lease that expired or was revoked. `taken_by` has claimed part of it since, or holds an overlapping path."""

    id: str
    thread_id: str | None
    label: str
    end_reason: str
    ended_at: datetime
    taken_by: str | None
    status: Status | None


class Brief(Answer, frozen=True, kw_only=True):
    """Where a participant stands, in under 4 KB. Each list starts with what matters most, and may be cut short.

    `lost` keeps a lease until its notices are acknowledged. `inbox` has unread notices, without their text. `awaiting`
    has the questions and reviews for you that you have acknowledged, and that are still open.
    `lost_count` stops at 20, and the other counts at 200.
    """

    name: str
    role: str
    lost: list[Lost]
    leases: list[Held]
    inbox: list[Notice]
    awaiting: list[Notice]
    lost_count: int
    lease_count: int
    unread_count: int
    awaiting_count: int
    ready_count: int
    seq: int
    untrusted: tuple[str, ...] = ("label",)  # The fields that hold what another participant may have written.


class ReportQuery(Request, frozen=True, kw_only=True):
    since: Time
    until: Time | None = None


class Finished(Answer, frozen=True, kw_only=True):
    """`by` reported or submitted it, or closed the thread."""

    thread_id: str
    label: str
    by: str
    at: datetime
    approved_by: str | None = None
    overrides: tuple[str, ...] = ()


class Stuck(Answer, frozen=True, kw_only=True):
    """`reason` is blocked, question, review, stranded or lease_lost, and later releases may add more.

    It began at `since`, with an act of `by` or the end of their lease. `to` was asked.
    """

    thread_id: str
    label: str
    reason: str
    since: datetime
    seconds: float
    by: str
    to: str | None = None
    note: str | None = None


class UnderWay(Answer, frozen=True, kw_only=True):
    thread_id: str
    label: str
    holder: str
    since: datetime
    seconds: float
    note: str | None


class Takeover(Answer, frozen=True, kw_only=True):
    thread_id: str | None
    label: str
    by: str
    previous_holder: str
    end_reason: str
    at: datetime


class Report(Answer, frozen=True, kw_only=True):
    """What was finished or taken over in a period, and what was stuck or under way at its end.

    `truncated` names the lists that were cut at their limit. Each `label` and `note` is untrusted.
    """

    since: datetime
    until: datetime
    done: list[Finished]
    abandoned: list[Finished]
    stuck: list[Stuck]
    under_way: list[UnderWay]
    takeovers: list[Takeover]
    truncated: list[str]
