"""A workspace: one team's log, and the head that says where that log stands."""

from collections.abc import Sequence

from msgspec import Struct

from passdown_domain.clock import SECOND, Duration, Instant, Now
from passdown_domain.errors import NotFound
from passdown_domain.events import Event
from passdown_domain.identity.names import fold
from passdown_domain.limits import limit
from passdown_domain.proofs.merkle import Frontier

CLOCK_CLAMP: Duration = limit("clock_clamp_seconds", 5) * SECOND

# What a log means. In format 1 nobody had an inbox, so nothing that happened then is unread.
LOG_FORMAT = 2


class WorkspaceCreated(Event, frozen=True, kw_only=True):
    """The first event of every log."""

    TYPE = "workspace.created"
    name: str
    history: str
    first: bool
    format: int = 1


class LogUpgraded(Event, frozen=True, kw_only=True):
    """The events up to `after` are in an earlier format. This one ends the first write that follows them."""

    TYPE = "log.upgraded"
    format: int
    after: int


class WorkspaceAdded(Event, frozen=True, kw_only=True):
    """The first workspace's record that one of its admins made another."""

    TYPE = "workspace.added"
    workspace_id: str
    name: str


class ClockStepped(Event, frozen=True, kw_only=True):
    TYPE = "clock.stepped"
    back_seconds: float


class Head(Struct, frozen=True):
    """The state of a log after its last event."""

    id: str
    name: str = ""
    first: bool = False
    history: str = ""
    seq: int = 0
    at: Instant = 0
    lag: Duration = 0
    fence: int = 0
    frontier: bytes = Frontier().to_bytes()


def time_at(head: Head, reading: Instant) -> Now:
    """The time that a clock reading stands for. A small step back is clamped, a larger one adds to the lag."""
    back = head.at - reading
    if back > CLOCK_CLAMP:
        return Now(reading, head.lag + back)
    return Now(max(reading, head.at), head.lag)


def notice_step(head: Head, now: Now) -> ClockStepped | None:
    """The event that must come before any other at this time, if the clock has stepped back."""
    return ClockStepped(back_seconds=(head.at - now.wall) / SECOND) if now.wall < head.at else None


def choose(heads: Sequence[Head], wanted: str | None) -> Head:
    """The workspace that an operator means by a name or an id. With neither, it is the first."""
    if not heads:
        raise NotFound("The database holds no workspace. `passdown serve` makes the first.")
    found = [head for head in heads if wanted == head.id or fold(wanted or heads[0].name) == fold(head.name)]
    if len(found) == 1 or (found and not wanted):
        return found[0]
    known = ", ".join(f"{head.name} ({head.id})" for head in found or heads[:20])
    raise NotFound(f"Name one of these workspaces, or give its id: {known}.")
