"""Leases."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from passdown.wire.common import Answer, AsOf, Name, Names, Paged, Request, Written
from passdown.wire.conversation import Conversation
from passdown.wire.evidence.observations import Cites
from passdown.wire.places import Place
from passdown_domain.leases.events import EndReason, Mode, WorkState
from passdown_domain.leases.renewals import RENEWED_MAX
from passdown_domain.leases.rules import TTL_DEFAULT, TtlSeconds, WaitSeconds
from passdown_domain.withdrawals import NoteText


class NewLease(Request, frozen=True, kw_only=True):
    """Give `resource` or `resources`. Each is `thread:ID`, `path:PATTERN` or `name:ANYTHING`.

    Paths conflict if their claims share a name among `repository` and `repository_aliases`, or either gives none.
    """

    resource: Name | None = None
    resources: list[Name] | None = None
    repository: Name | None = None
    repository_aliases: list[Name] | None = None
    ttl_seconds: TtlSeconds = TTL_DEFAULT
    mode: Mode = "exclusive"
    wait_seconds: WaitSeconds = 0


class Renewal(Request, frozen=True, kw_only=True):
    ttl_seconds: TtlSeconds | None = None


class Renewals(Request, frozen=True, kw_only=True):
    """Without `ids`, all of the caller's leases are renewed."""

    ids: Annotated[list[Name], Meta(max_length=RENEWED_MAX)] | None = None
    ttl_seconds: TtlSeconds | None = None


class NewStatus(Request, frozen=True, kw_only=True):
    """`cites` holds the ids of observations, such as runs."""

    state: WorkState
    note: NoteText | None = None
    cites: Cites | None = None


class Offer(Request, frozen=True, kw_only=True):
    to: Name


class Revocation(Request, frozen=True, kw_only=True):
    reason: NoteText


class LeaseQuery(Paged, frozen=True, kw_only=True):
    """A `path:` resource finds every lease that overlaps it.

    `repository` keeps the leases that may be in it, which includes paths that were claimed without one.
    `repository_aliases` are its further names, with spaces between them.
    """

    resource: Name | None = None
    repository: Name | None = None
    repository_aliases: Names | None = None
    holder: Name | None = None
    offered_to: Name | None = None
    as_of: AsOf | None = None


class Status(Answer, frozen=True, kw_only=True):
    """The last report on some work. `note` is null if there was none, or it is withdrawn."""

    state: WorkState
    note: str | None
    by: str
    at: datetime
    seq: int
    cites: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()  # What the topic required, if an admin closed the thread without it.


class Previous(Answer, frozen=True, kw_only=True):
    """The lease before this one on the same resource: who held it, how it ended, and what they last reported."""

    id: str
    holder: str
    fence: int
    end_reason: EndReason
    ended_at: datetime
    status: Status | None


class Lease(Written, frozen=True, kw_only=True):
    """`fence` is above that of every earlier lease. `takeovers` counts the earlier holders who vanished.

    `previous` is the last lease on its thread, or with no thread on any of its resources. `also_previous` is a later
    one on another of its resources.
    """

    id: str
    resources: tuple[str, ...]
    repository: str | None
    holder: str
    mode: Mode
    fence: int
    active: bool
    granted_at: datetime
    expires_at: datetime
    ttl_seconds: float
    remaining_seconds: float
    status: Status | None
    offered_to: str | None
    end_reason: EndReason | None
    ended_at: datetime | None
    takeovers: int
    previous: Previous | None
    repository_aliases: tuple[str, ...] = ()
    plan: Place | None = None  # Only the answer that grants a thread has it.
    also_previous: Previous | None = None
    conversation: Conversation | None = None  # Only the answers that grant or submit a thread have it.


class Renewed(Written, frozen=True, kw_only=True):
    """`lost` has the ids of the leases that had ended, or that this log does not know."""

    items: list[Lease]
    lost: list[str]
