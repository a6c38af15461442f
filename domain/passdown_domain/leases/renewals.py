"""Renewing several leases in one write."""

from collections.abc import Sequence
from math import ceil

from passdown_domain.clock import SECOND, Now
from passdown_domain.errors import invalid
from passdown_domain.leases.events import LeaseRenewed
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import renew
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit

# Such a write goes ahead of all others, so it must stay small. A lease counts for more the more it names.
RENEWED_MAX = limit("renewed_at_once_max_leases", 200)

_UNASKED_INTERVAL = 60 * SECOND


def is_due(lease: Lease, now: Now) -> bool:
    """Whether to renew unasked for a holder who is at work: once a minute, or at each third of a short lease."""
    return lease.ttl - (lease.deadline - now.steady) >= min(_UNASKED_INTERVAL, lease.ttl // 3)


def renew_all(leases: Sequence[Lease], by: str, now: Now, ttl_seconds: float | None) -> list[LeaseRenewed]:
    """Renew those that are valid, or none if one of those is another participant's."""
    if sum(map(_weight, leases)) > RENEWED_MAX:
        raise invalid("ids", f"must name at most {RENEWED_MAX} leases, and fewer large ones. Renew some at a time.")
    return [renew(lease, by, now, ttl_seconds) for lease in leases if lease.valid_at(now)]


def in_batches(leases: Sequence[Lease]) -> list[list[str]]:
    """Their ids, in lists that can each be renewed in one write."""
    batches, room = list[list[str]](), 0
    for lease in leases:
        if _weight(lease) > room:
            batches.append([])
            room = RENEWED_MAX
        batches[-1].append(lease.id)
        room -= _weight(lease)
    return batches


def _weight(lease: Lease) -> int:
    """Once for each thread, for every 8 resources, or for every 1,000 characters: whichever is most."""
    named = lease.resources
    return max(len(threads_of(named)), ceil(len(named) / 8), ceil(sum(map(len, named)) / 1000))
