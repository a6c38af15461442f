"""How far a webhook has got, whose turn it is to send, and when a message is tried again. Times are steady."""

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import SECOND, Instant, Now
from passdown_domain.limits import limit

TURN_SECONDS = limit("webhook_takeover_seconds", 5)
RETRY_MAX = limit("webhook_retry_max_seconds", 300)
RETRY_AFTER_MAX = limit("webhook_retry_after_max_seconds", 3600)


class Failure(Struct, frozen=True):
    """`cause` holds no part of the address, and nothing that the receiver wrote. A `final` one stops the webhook."""

    cause: str
    retry_after_seconds: int = 0
    final: bool = False


class Progress(Struct, frozen=True, kw_only=True):
    """Every notice up to the seq `position` is dealt with.

    No new turn starts before `not_before`, which is the end of the `sender`'s turn, or the time of the next try. It is
    None while the webhook is stopped.
    """

    position: int
    not_before: Instant | None = 0
    sender: str | None = None
    failures: int = 0
    delivered_at: Instant | None = None
    error: str | None = None
    error_at: Instant | None = None


def take_turn(progress: Progress, sender: str, now: Now) -> Progress | None:
    """Start or extend a sender's turn. None if it is another's, or too early."""
    due = progress.not_before is not None and progress.not_before <= now.steady
    if not due and progress.sender != sender:
        return None
    return replace(progress, sender=sender, not_before=now.steady + TURN_SECONDS * SECOND)


def end_turn(progress: Progress) -> Progress:
    return replace(progress, sender=None, not_before=0)


def delivered(progress: Progress, seq: int, now: Now) -> Progress:
    return replace(progress, position=seq, failures=0, delivered_at=now.wall)


def failed(progress: Progress, failure: Failure, now: Now) -> Progress:
    """The wait starts at a second and doubles. No message is ever given up, since that would leave a gap."""
    wait = max(min(2**progress.failures, RETRY_MAX), min(failure.retry_after_seconds, RETRY_AFTER_MAX))
    return replace(
        progress,
        sender=None,
        not_before=None if failure.final else now.steady + wait * SECOND,
        failures=progress.failures + 1,
        error=failure.cause,
        error_at=now.wall,
    )


def revived(progress: Progress) -> Progress:
    """The receiver has taken a test message, so whatever waits goes out at once."""
    return progress if progress.sender else replace(progress, not_before=0, failures=0)
