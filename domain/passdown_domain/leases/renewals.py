"""Renewing several leases in one write."""

from collections.abc import Sequence

from passdown_domain.clock import Now
from passdown_domain.errors import invalid
from passdown_domain.leases.events import LeaseRenewed
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import renew
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit

# Such a write goes ahead of all others, so it must stay small. A lease counts once for each of its threads.
RENEWED_MAX = limit("renewed_at_once_max_leases", 200)


def renew_all(leases: Sequence[Lease], by: str, now: Now, ttl_seconds: float | None) -> list[LeaseRenewed]:
    """Renew those that are valid, or none if one of those is another participant's."""
    if sum(len(threads_of(lease.resources)) or 1 for lease in leases) > RENEWED_MAX:
        raise invalid("ids", f"must name at most {RENEWED_MAX} leases, on as many threads. Renew some at a time.")
    return [renew(lease, by, now, ttl_seconds) for lease in leases if lease.valid_at(now)]
