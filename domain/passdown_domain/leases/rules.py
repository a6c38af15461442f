"""The decisions about leases. Each is given the time, and returns events or refuses."""

import re
import shlex
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Annotated, TypeAlias, TypedDict

from msgspec import Meta, Struct

from passdown_domain.access import Right
from passdown_domain.clock import Duration, Now, rfc3339, seconds, to_datetime
from passdown_domain.errors import Conflict, Forbidden, invalid
from passdown_domain.identity.participants import Participant
from passdown_domain.leases.events import (
    FINAL,
    EndReason,
    LeaseAccepted,
    LeaseExpired,
    LeaseGranted,
    LeaseHandedOver,
    LeaseOffered,
    LeaseReleased,
    LeaseRenewed,
    LeaseRevoked,
    Mode,
    OfferDeclined,
    StatusReported,
    WorkState,
)
from passdown_domain.leases.repositories import Scope, scope_of
from passdown_domain.leases.resources import pattern_of, threads_of
from passdown_domain.leases.state import Lease, Slot, slot_keys
from passdown_domain.limits import limit
from passdown_domain.withdrawals import noted

TTL_DEFAULT = limit("lease_default_seconds", 30 * 60)
TTL_MAX = limit("lease_max_seconds", 7 * 24 * 3600)
WAIT_MAX = limit("wait_max_seconds", 50)
SHARERS_MAX = limit("shared_leases_per_resource_max", 256)

RIGHT_TO_REVOKE = Right.ADMINISTER

_YOUR_OWN = (
    "That is you: the lease {id} was taken under your name. Unless another run uses that name now, go on working. "
    "`passdown renew {id}` keeps the lease, and `passdown brief` shows what you last reported."
)
_PARTLY_YOUR_OWN = (
    "That is you: your lease {id} overlaps this claim, so nothing was granted. Work only on what that lease covers. "
    "For more, claim the rest alone, or `passdown release {id}` and claim it all again."
)
_CROWDED = f"At most {SHARERS_MAX} leases share one resource. Wait for one of them to end."

TtlSeconds: TypeAlias = Annotated[float, Meta(ge=limit("lease_min_seconds", 1), le=TTL_MAX)]
WaitSeconds: TypeAlias = Annotated[float, Meta(ge=0, le=WAIT_MAX)]


class LeaseHeld(Conflict):
    """Another lease is in the way. With `ahead`, it is in the way of that participant, who has waited longer."""

    code = "lease_held"
    holder: str
    expires_at: datetime
    resource: str
    lease_id: str
    ahead: str | None = None


class Crowded(LeaseHeld):
    """A resource has all the sharers that it may. The end of any of them makes room. A client sees `LeaseHeld`."""

    sharers: frozenset[str]


class LeaseLost(Conflict):
    """The lease has ended, so nothing more can be written under it."""

    code = "lease_lost"
    reason: EndReason
    ended_at: datetime


class NotHolder(Forbidden):
    """The lease is another participant's."""

    code = "not_holder"


class NoOffer(Conflict):
    """The lease is not on offer to the caller."""

    code = "no_offer"


class Claim(Struct, frozen=True, dict=True):
    resources: tuple[str, ...]
    repository: str | None
    holder: str
    mode: Mode
    ttl_seconds: float
    repository_aliases: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        return scope_of(self.repository, self.repository_aliases)

    @cached_property
    def slot_keys(self) -> list[str]:
        return slot_keys(self.resources, self.repository)

    def __post_init__(self) -> None:
        if self.mode == "shared" and threads_of(self.resources):
            raise invalid("mode", "must be exclusive for a thread. Anyone may reply to it without a lease.")


def check_conflicts(claim: Claim, rivals: Iterable[tuple[Slot, Lease]], now: Now) -> list[LeaseExpired]:
    """Refuse a claim that a valid lease conflicts with, or return the expiries that must be recorded first.

    `rivals` are the leases on overlapping resources. The claimant's own are rivals like any other.
    """
    overdue: dict[str, LeaseExpired] = {}
    sharers: dict[str, set[str]] = {key: set() for key in claim.slot_keys}
    for slot, lease in rivals:
        if lease.overdue_at(now):
            overdue[lease.id] = expire(lease, now)
        elif "exclusive" in (claim.mode, lease.mode):
            remedy = _remedy_for_own(claim, lease) if lease.holder == claim.holder else None
            raise held(lease.claimed_as(slot.resource), lease, now, remedy)
        elif slot.key in sharers:
            sharers[slot.key].add(lease.id)
            if len(sharers[slot.key]) >= SHARERS_MAX:
                full = held(lease.claimed_as(slot.resource), lease, now, _CROWDED)
                crowded = Crowded(full.detail, **full.facts)
                crowded.sharers = frozenset(sharers[slot.key])
                raise crowded
    return list(overdue.values())


def _remedy_for_own(claim: Claim, lease: Lease) -> str:
    """Only a claim that asks for nothing new may go on as if granted. The rest of another may be someone else's."""
    has_it_all = set(claim.resources) <= set(lease.resources) and lease.mode == "exclusive"
    return (_YOUR_OWN if has_it_all else _PARTLY_YOUR_OWN).format(id=lease.id)


def is_full(slot: Slot) -> bool:
    """Whether a further sharer must look at those that it has. Some of them may be overdue."""
    return len(slot.lease_ids) >= SHARERS_MAX


def held(resource: str, lease: Lease, now: Now, remedy: str | None = None) -> LeaseHeld:
    sharing = ", shared," if lease.mode == "shared" else ""
    remedy = remedy or (
        f"Wait for it, take other work, or ask {lease.holder} to release it or offer it to you. {how_to_reach(lease)}"
    )
    return LeaseHeld(
        f"{lease.holder} holds {resource}{sharing} until {rfc3339(lease.expiry(now))}. {remedy}",
        holder=lease.holder,
        expires_at=to_datetime(lease.expiry(now)),
        resource=resource,
        lease_id=lease.id,
    )


def how_to_reach(lease: Lease) -> str:
    """A mention reaches its participant from any thread, so one will do for a lease on none."""
    text, threads = shlex.quote(f"@{lease.holder} TEXT"), threads_of(lease.resources)
    where = "on their thread" if threads else "on any thread, such as the one that you need this for"
    return f"To reach them, mention them in a comment {where}: passdown comment {(*threads, 'THREAD')[0]} {text}"


def grant(
    claim: Claim,
    lease_id: str,
    last_fence: int,
    before: Iterable[Lease],
    now: Now,
    kind: type[LeaseGranted] = LeaseGranted,
) -> LeaseGranted:
    """Grant a claim that nothing is in the way of. `before` holds the last lease on each of its resources.

    A claim on a thread follows the last lease on that thread, since that is the work that goes on.
    """
    latest_first = sorted(before, key=lambda lease: -lease.fence)
    threads = set(threads_of(claim.resources))
    on_thread = (lease for lease in latest_first if threads.intersection(threads_of(lease.resources)))
    latest = next(iter(latest_first), None)
    previous = next(on_thread, None) if threads else latest
    return kind(
        lease_id=lease_id,
        resources=claim.resources,
        holder=claim.holder,
        fence=last_fence + 1,
        repository=claim.repository,
        mode=claim.mode,
        ttl_seconds=claim.ttl_seconds,
        expires_at=to_datetime(now.wall + seconds(claim.ttl_seconds)),
        previous_id=previous.id if previous else None,
        repository_aliases=claim.repository_aliases,
        also_previous_id=latest.id if latest and latest is not previous else None,
    )


def require_valid(lease: Lease, now: Now) -> None:
    """An overdue lease is lost even if its expiry is not yet on record."""
    if end := lease.ending(now):
        raise LeaseLost(
            f"{lease.holder}'s lease on {', '.join(lease.resources)} ended at {rfc3339(end.at)} "
            f"({end.reason.replace('_', ' ')}). Stop working under it. To go on, claim again.",
            reason=end.reason,
            ended_at=to_datetime(end.at),
        )


def require_held(lease: Lease, by: str, now: Now) -> None:
    require_valid(lease, now)
    if lease.holder != by:
        raise NotHolder(
            f"{lease.holder} holds this lease until {rfc3339(lease.expiry(now))}, and nobody else may use it. "
            f"Claim a lease of your own, or ask {lease.holder} to offer you this one."
        )


def renew(lease: Lease, by: str, now: Now, ttl_seconds: float | None = None) -> LeaseRenewed:
    """Run from now for the time asked. With none asked, run for the lease's own length and never less."""
    require_held(lease, by, now)
    remaining = _refreshed(lease, now) if ttl_seconds is None else seconds(ttl_seconds)
    return LeaseRenewed(
        lease_id=lease.id,
        resources=lease.resources[:1],
        holder=lease.holder,
        fence=lease.fence,
        expires_at=to_datetime(now.wall + remaining),
        resources_at=lease.granted_seq if len(lease.resources) > 1 else None,
    )


def report(
    lease: Lease, by: str, state: WorkState, note: str | None, now: Now, cites: tuple[str, ...] = ()
) -> StatusReported:
    """A sign of life counts as a heartbeat, because agents forget to send those."""
    require_held(lease, by, now)
    expires_at = None if state in FINAL else to_datetime(now.wall + _refreshed(lease, now))
    return StatusReported(**_about(lease), state=state, expires_at=expires_at, cites=cites, content=noted(note))


def release(lease: Lease, by: str, now: Now) -> LeaseReleased:
    require_held(lease, by, now)
    return LeaseReleased(**_about(lease))


def expire(lease: Lease, now: Now) -> LeaseExpired:
    return LeaseExpired(**_about(lease), expired_at=to_datetime(lease.expiry(now)))


def revoke(lease: Lease, reason: str, now: Now) -> LeaseRevoked:
    require_valid(lease, now)
    if not reason.strip():
        raise invalid("reason", "must say why, for the holder and for the log.")
    return LeaseRevoked(**_about(lease), content=noted(reason))


def offer(lease: Lease, by: str, to: Participant, now: Now) -> LeaseOffered:
    """The holder keeps the lease until the recipient accepts. A later offer replaces an earlier one."""
    require_held(lease, by, now)
    if to.name == by or to.role not in Right.WORK.value:
        raise invalid("to", "must be another participant who may hold leases: a member or an admin.")
    return LeaseOffered(**_about(lease), to=to.name)


def decline(lease: Lease, by: str, now: Now) -> OfferDeclined:
    require_offer(lease, by, now)
    return OfferDeclined(**_about(lease))


def accept(lease: Lease, by: str, new_id: str, last_fence: int, now: Now) -> tuple[LeaseHandedOver, LeaseGranted]:
    """End the offered lease, and give the recipient a new one of the same length with a higher fence."""
    require_offer(lease, by, now)
    claim = Claim(lease.resources, lease.repository, by, lease.mode, lease.ttl / seconds(1), lease.repository_aliases)
    return LeaseHandedOver(**_about(lease), to=by), grant(claim, new_id, last_fence, [lease], now, LeaseAccepted)


def shows_taking(lease: Lease, author: str, text: str, thread_id: str | None) -> bool:
    """Whether a lease bears out a text's claim that its holder took the work.

    It does if it is on the text's thread, on something that the text names, or was handed over by the author.
    """
    if thread_id in threads_of(lease.resources) or any(_names(text, each) for each in lease.resources):
        return True
    before = lease.previous
    return before is not None and before.end.reason == "handed_over" and before.holder == author


def _names(text: str, resource: str) -> bool:
    """Whether the text has the resource's name whole, and not as a part of a longer word, name or path."""
    name = resource.partition(":")[2]
    if pattern_of(resource) and name.endswith("/**"):
        name = name.removesuffix("**")  # People write a folder with its slash alone.
    return re.search(rf"(?<!\w)(?<!\w[-./]){re.escape(name)}(?![-./]?\w)", text) is not None


def require_offer(lease: Lease, to: str, now: Now) -> None:
    require_valid(lease, now)
    if lease.offered_to != to:
        raise NoOffer(
            f"{lease.holder} holds this lease until {rfc3339(lease.expiry(now))}, and it is not on offer to you. "
            f"Ask {lease.holder} to offer it, or claim it when it ends."
        )


def _refreshed(lease: Lease, now: Now) -> Duration:
    return max(lease.ttl, lease.deadline - now.steady)


class _About(TypedDict):
    lease_id: str
    resources: tuple[str, ...]
    holder: str
    fence: int


def _about(lease: Lease) -> _About:
    return {"lease_id": lease.id, "resources": lease.resources, "holder": lease.holder, "fence": lease.fence}
