"""How far a webhook has got, whose turn it is to send, and when a message is tried again."""

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import SECOND, Instant, Now
from passdown_domain.limits import limit

TURN_SECONDS = limit("webhook_takeover_seconds", 5)
ATTEMPT_SECONDS = limit("webhook_attempt_max_seconds", 15)
RETRY_MAX = limit("webhook_retry_max_seconds", 300)
RETRY_AFTER_MAX = limit("webhook_retry_after_max_seconds", 3600)


class Failure(Struct, frozen=True):
    """`cause` holds no part of the address, and nothing that the receiver wrote. A `final` one stops the webhook."""

    cause: str
    retry_after_seconds: int = 0
    final: bool = False


class Progress(Struct, frozen=True, kw_only=True):
    """Every notice up to the seq `position` is dealt with.

    No new turn starts before `not_before`, in steady time: the end of the `sender`'s turn, or the time of the next try.
    It is None while the webhook is stopped.
    """

    position: int
    not_before: Instant | None = 0
    sender: str | None = None
    failures: int = 0
    delivered_at: Instant | None = None
    error: str | None = None
    error_at: Instant | None = None

    @property
    def state(self) -> str:
        return "stopped" if self.not_before is None else "failing" if self.failures else "ok"

    def retry_at(self, now: Now) -> Instant | None:
        """By the wall clock. None unless it is waiting to try again."""
        return self.not_before - now.lag if self.not_before and self.sender is None else None


def take_turn(progress: Progress, sender: str, now: Now) -> Progress | None:
    """None if it is another's turn, or too early."""
    if progress.not_before is None or now.steady < progress.not_before:
        return None
    return extend_turn(replace(progress, sender=sender), sender, now)


def extend_turn(progress: Progress, sender: str, now: Now) -> Progress | None:
    """None if another has taken over."""
    return replace(progress, not_before=now.steady + TURN_SECONDS * SECOND) if progress.sender == sender else None


def end_turn(progress: Progress, through: int) -> Progress:
    """Nothing up to the seq `through` is left to send."""
    return replace(progress, position=through, sender=None, not_before=0)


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
