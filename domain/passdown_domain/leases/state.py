"""A lease as its events leave it, and the slot that says who has a resource."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Duration, Instant, Now, seconds, to_instant
from passdown_domain.events import Stamp
from passdown_domain.leases.events import (
    FINAL,
    EndReason,
    LeaseEnded,
    LeaseEvent,
    LeaseExpired,
    LeaseGranted,
    LeaseOffered,
    LeaseRenewed,
    Mode,
    OfferDeclined,
    StatusReported,
    WorkState,
)
from passdown_domain.leases.repositories import ALIASES_MAX, Scope, comparable, scope_of, tags_of
from passdown_domain.leases.resources import compared_as, pattern_of, slot_key


class Status(Struct, frozen=True, omit_defaults=True):
    """A report. Its note stays in the content of the event at `seq`, where it can be withdrawn."""

    state: WorkState
    by: str
    at: Instant
    seq: int
    cites: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()  # Only of a thread that an admin closed.


class End(Struct, frozen=True):
    reason: EndReason
    at: Instant
    seq: int


class Previous(Struct, frozen=True):
    """What a new holder is told of the lease before."""

    id: str
    holder: str
    fence: int
    end: End
    status: Status | None


class Lease(Struct, frozen=True):
    """`deadline` is in steady time and decides. `expires_at` is what the clock showed for it when it was set."""

    id: str
    resources: tuple[str, ...]
    repository: str | None
    holder: str
    mode: Mode
    fence: int
    ttl: Duration
    granted_at: Instant
    granted_seq: int
    seq: int
    expires_at: Instant
    deadline: Instant
    previous: Previous | None = None
    takeovers: int = 0
    status: Status | None = None
    offered_to: str | None = None
    end: End | None = None
    repository_aliases: tuple[str, ...] = ()
    also_previous: Previous | None = None

    def valid_at(self, now: Now) -> bool:
        return self.end is None and now.steady < self.deadline

    def is_offered_to(self, name: str, now: Now) -> bool:
        return self.offered_to == name and self.valid_at(now)

    def overdue_at(self, now: Now) -> bool:
        """Past its deadline, with the expiry not yet on record."""
        return self.end is None and now.steady >= self.deadline

    def expiry(self, now: Now) -> Instant:
        """When the lease runs out or was due to. This differs from `expires_at` only after a step of the clock."""
        if self.end or (self.overdue_at(now) and self.expires_at <= now.wall):
            return self.expires_at
        return self.deadline - now.lag

    def ending(self, now: Now) -> End | None:
        """How the lease ended, whether or not its expiry is on record."""
        return End("expired", self.expiry(now), self.seq) if self.overdue_at(now) else self.end

    @property
    def slot_keys(self) -> list[str]:
        return slot_keys(self.resources, self.repository)

    @property
    def scope(self) -> Scope:
        return scope_of(self.repository, self.repository_aliases)

    def claimed_as(self, form: str) -> str:
        """The resource that a slot's is a form of."""
        return next(resource for resource in self.resources if form in compared_as(resource))


class Slot(Struct, frozen=True):
    """One form of one resource: the leases on it whose end is not on record, and the last one whose end is.

    `mode` and `tags` let a search pass it by without reading those leases. It is shared only if they all are, and their
    repositories have no tag but these. With no tags, they may be in any repository.
    """

    resource: str
    repository: str | None
    lease_ids: tuple[str, ...] = ()
    last_id: str | None = None
    mode: Mode = "exclusive"
    tags: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return slot_key(self.resource, self.repository)

    def joined_by(self, lease: Lease) -> "Slot":
        mode, tags = lease.mode, tags_of(lease.scope) if self.repository else frozenset()
        if self.lease_ids:
            mode = "shared" if self.mode == lease.mode == "shared" else "exclusive"
            tags = tags.union(self.tags) if self.tags else frozenset()
        kept = tuple(sorted(tags)) if len(tags) <= ALIASES_MAX + 1 else ()
        return replace(self, lease_ids=(*self.lease_ids, lease.id), mode=mode, tags=kept)

    def left_by(self, lease_id: str) -> "Slot":
        return replace(self, lease_ids=tuple(i for i in self.lease_ids if i != lease_id), last_id=lease_id)


def empty_slots(resources: Iterable[str], repository: str | None) -> list[Slot]:
    """The slots that a lease on these resources takes, each once."""
    name = comparable(repository) if repository else None
    forms = dict.fromkeys(form for resource in resources for form in compared_as(resource))
    return [Slot(form, name if pattern_of(form) else None) for form in forms]


def slot_keys(resources: Iterable[str], repository: str | None) -> list[str]:
    return [slot.key for slot in empty_slots(resources, repository)]


def _as_previous(lease: Lease | None) -> Previous | None:
    return Previous(lease.id, lease.holder, lease.fence, lease.end, lease.status) if lease and lease.end else None


def begin(event: LeaseGranted, before: Lease | None, stamp: Stamp, also_before: Lease | None = None) -> Lease:
    takeovers = 0
    if before and before.end:
        takeovers = before.takeovers + (before.end.reason == "expired" and before.holder != event.holder)
    expires_at = to_instant(event.expires_at)
    return Lease(
        id=event.lease_id,
        resources=event.resources,
        repository=event.repository,
        holder=event.holder,
        mode=event.mode,
        fence=event.fence,
        ttl=seconds(event.ttl_seconds),
        granted_at=stamp.now.wall,
        granted_seq=stamp.seq,
        seq=stamp.seq,
        expires_at=expires_at,
        deadline=expires_at + stamp.now.lag,
        repository_aliases=event.repository_aliases,
        previous=_as_previous(before),
        also_previous=_as_previous(also_before),
        takeovers=takeovers,
    )


def evolve(lease: Lease, event: LeaseEvent, stamp: Stamp) -> Lease:
    lease, at = replace(lease, seq=stamp.seq, expires_at=lease.expiry(stamp.now)), stamp.now.wall
    if isinstance(event, LeaseRenewed | StatusReported) and event.expires_at:
        expires_at = to_instant(event.expires_at)
        lease = replace(lease, expires_at=expires_at, deadline=expires_at + stamp.now.lag)
    match event:
        case StatusReported(state=state):
            end = End(state, at, stamp.seq) if state in FINAL else None
            return replace(lease, status=Status(state, lease.holder, at, stamp.seq, event.cites), end=end)
        case LeaseOffered():
            return replace(lease, offered_to=event.to)
        case OfferDeclined():
            return replace(lease, offered_to=None)
        case LeaseExpired():
            return replace(lease, end=End("expired", to_instant(event.expired_at), stamp.seq))
        case LeaseEnded():
            return replace(lease, end=End(event.REASON, at, stamp.seq))
    return lease
