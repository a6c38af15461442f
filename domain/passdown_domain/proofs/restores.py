"""A restore: the log goes on from a backup, as a new history."""

import shlex
from collections.abc import Collection, Sequence

from passdown_domain.clock import Now
from passdown_domain.errors import Conflict
from passdown_domain.events import Event
from passdown_domain.identity.names import fold
from passdown_domain.leases.events import LeaseEnded
from passdown_domain.leases.rules import expire, revoke
from passdown_domain.leases.state import Lease
from passdown_domain.workspaces import Head, choose

# A clock that is centuries ahead must still leave room below 2**53, which is all that JSON numbers carry exactly.
_LIFT_MAX = 2**53 - 2**48


class LogRestored(Event, frozen=True, kw_only=True):
    """Whatever followed the event before this one in `previous_history` is lost. Fences go on above `fence`."""

    TYPE = "log.restored"
    history: str
    previous_history: str
    fence: int


def restore(head: Head, history: str, now: Now, replaced_fence: int = 0) -> LogRestored:
    """The lost history gave out fences that no backup knows, but fewer than one a microsecond."""
    fence = max(head.fence, replaced_fence, min(now.wall, _LIFT_MAX))
    return LogRestored(history=history, previous_history=head.history, fence=fence)


def require_none_lost(replaced: Sequence[Head], restored: Sequence[Head], dropping: Collection[str]) -> None:
    """Each workspace must come back, or give way to a newcomer of its name, or be dropped by name or id."""
    before = {head.id for head in replaced}
    newcomers = {fold(head.name) for head in restored if head.id not in before}
    settled = {head.id for head in restored} | {choose(replaced, each).id for each in dropping if replaced}
    if lost := [head for head in replaced if head.id not in settled and fold(head.name) not in newcomers]:
        raise Conflict(
            "A restore replaces the whole database, and the file lacks these workspaces: "
            f"{', '.join(head.name for head in lost)}. Restore into a new database, or let them go with "
            f"{' '.join(f'--drop {shlex.quote(head.name)}' for head in lost)}."
        )


def end_restored(lease: Lease, now: Now) -> LeaseEnded:
    """No lease outlasts a restore, since the lost history may have given its resource to another."""
    return expire(lease, now) if lease.overdue_at(now) else revoke(lease, "The log was restored from a backup.", now)
