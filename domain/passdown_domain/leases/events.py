"""What can happen to a lease."""

from datetime import datetime
from typing import ClassVar, Literal, TypeAlias

from passdown_domain.events import Event
from passdown_domain.withdrawals import Note

Mode: TypeAlias = Literal["exclusive", "shared"]
WorkState: TypeAlias = Literal["working", "blocked", "done", "abandoned"]
EndReason: TypeAlias = Literal["released", "expired", "revoked", "handed_over", "done", "abandoned"]

FINAL: tuple[Literal["done", "abandoned"], ...] = ("done", "abandoned")  # The reports that end a lease.


class LeaseEvent(Event, frozen=True, kw_only=True):
    """Each event repeats whose lease it is about, so that one line of the log can be read alone."""

    lease_id: str
    resources: tuple[str, ...]
    holder: str
    fence: int

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.resources


class LeaseGranted(LeaseEvent, frozen=True, kw_only=True):
    TYPE = "lease.granted"
    repository: str | None
    mode: Mode
    ttl_seconds: float
    expires_at: datetime
    previous_id: str | None
    repository_aliases: tuple[str, ...] = ()
    also_previous_id: str | None = None


class LeaseAccepted(LeaseGranted, frozen=True, kw_only=True):
    """A grant to the recipient of an offer, by that recipient."""

    TYPE = "lease.accepted"


class LeaseRenewed(LeaseEvent, frozen=True, kw_only=True):
    """The commonest event, so it is kept small.

    With `resources_at`, it stores only the first resource, and the grant at that `seq` lists them all.
    """

    TYPE = "lease.renewed"
    expires_at: datetime
    resources_at: int | None = None

    @property
    def subjects_at(self) -> int | None:
        return self.resources_at


class StatusReported(LeaseEvent, frozen=True, kw_only=True):
    """Working and blocked renew the lease. Done and abandoned end it, and have no `expires_at`."""

    TYPE = "lease.status"
    state: WorkState
    expires_at: datetime | None
    cites: tuple[str, ...] = ()
    content: Note | None = None


class LeaseOffered(LeaseEvent, frozen=True, kw_only=True):
    TYPE = "lease.offered"
    to: str


class OfferDeclined(LeaseEvent, frozen=True, kw_only=True):
    TYPE = "lease.declined"


class LeaseEnded(LeaseEvent, frozen=True, kw_only=True):
    REASON: ClassVar[EndReason]


class LeaseReleased(LeaseEnded, frozen=True, kw_only=True):
    TYPE = "lease.released"
    REASON = "released"


class LeaseExpired(LeaseEnded, frozen=True, kw_only=True):
    """The record of an expiry, which may be made well after `expired_at`."""

    TYPE = "lease.expired"
    REASON = "expired"
    expired_at: datetime


class LeaseRevoked(LeaseEnded, frozen=True, kw_only=True):
    TYPE = "lease.revoked"
    REASON = "revoked"
    content: Note | None = None


class LeaseHandedOver(LeaseEnded, frozen=True, kw_only=True):
    TYPE = "lease.handed_over"
    REASON = "handed_over"
    to: str
