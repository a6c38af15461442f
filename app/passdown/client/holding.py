"""Keeping a lease while work goes on, and knowing when it can no longer be counted on.

A lease's time is counted on the monotonic clock from when the request was sent. The server started counting no
sooner, so the lease is never thought to last longer than it does.
"""

import math
import time
from datetime import UTC, datetime

from passdown.client.api.leases import Leases
from passdown.client.operations import Operations, Pause, Steps, stays
from passdown.client.retries import Unreachable, backoff, warn
from passdown.wire.leases import Lease
from passdown_domain.errors import Refusal, Unauthenticated
from passdown_domain.leases.events import FINAL
from passdown_domain.leases.rules import LeaseLost

_RENEW_AFTER = 1 / 3  # Of the lease's length.
_GIVE_UP_AFTER = 4 / 5
_GIVE_UP_EARLY_MAX_SECONDS = 30
_LOOK_SECONDS = 5  # At most this passes before a revocation is noticed.
_RELEASE_RETRY_SECONDS = 10  # Or the client's own `retry_seconds`, if that is longer.

CLOCK: int | None = getattr(time, "CLOCK_BOOTTIME", getattr(time, "CLOCK_MONOTONIC", None))


def steady() -> float:
    """A monotonic clock, which on Linux and macOS also counts the time that the machine slept."""
    return time.monotonic() if CLOCK is None else time.clock_gettime(CLOCK)


class HeldLease:
    """A lease that is being renewed. Pass `fence` to what it protects, and call `check` between steps of work."""

    def __init__(self, lease: Lease, sent: float) -> None:
        self.id, self.fence = lease.id, lease.fence
        self._error: LeaseLost | None = None
        self._left_behind = False  # Whether its release was due, and is not known to have been made.
        self._confirm(lease, sent)

    @property
    def seconds_left(self) -> float:
        """How long it is still certain that the lease has not expired."""
        return max(0.0, self._until - steady())

    @property
    def lost(self) -> bool:
        """Whether the lease has ended, or is so near its end without a renewal that the work must stop."""
        return self._error is not None or steady() >= self._give_up

    def check(self) -> None:
        """Raise `LeaseLost` if the lease is lost."""
        if self.lost:
            raise self._error or self._ran_out()

    def _confirm(self, lease: Lease, sent: float) -> None:
        self.lease = lease
        length = min(lease.remaining_seconds, lease.ttl_seconds)
        self._until = sent + length
        self._renew_at = sent + length * _RENEW_AFTER
        self._give_up = max(sent + length * _GIVE_UP_AFTER, self._until - _GIVE_UP_EARLY_MAX_SECONDS)

    def _lose(self, error: LeaseLost) -> None:
        self._lost_at = steady()
        self._error = error

    @property
    def _must_stop(self) -> bool:
        return steady() >= self._stop_at

    @property
    def _stop_at(self) -> float:
        """When the work must stop, by `steady`. Work that has reported that it is over may finish undisturbed."""
        if self._error is None:
            return self._give_up
        return math.inf if self._error.reason in FINAL else min(self._lost_at, self._give_up)

    @property
    def _margin(self) -> float:
        """The seconds between giving up and the earliest expiry."""
        return self._until - self._give_up

    def _ran_out(self) -> LeaseLost:
        detail = f"The lease on {', '.join(self.lease.resources)} could not be renewed in time. Stop working under it."
        return LeaseLost(detail, reason="expired", ended_at=datetime.now(UTC))


def confirmed(client: Operations, lease: Lease, sent: float) -> Steps[HeldLease]:
    """Start counting. After a long wait it is not known when the lease began, so it is renewed first."""
    if steady() - sent > lease.ttl_seconds * _RENEW_AFTER:
        sent = steady()
        try:
            lease = yield from Leases.renew(client, lease)
        except (Unreachable, Refusal) as error:
            if not isinstance(error, LeaseLost):
                error.add_note(f"The lease was granted, but could not be confirmed. {stays(lease)}")
            raise
        except GeneratorExit:
            raise
        except BaseException:
            yield from client._give_back(lease)
            raise
    return HeldLease(lease, sent)


def keep(client: Operations, held: HeldLease) -> Steps[None]:
    """Renew until the lease is lost, or its holder ends it. `client` must not retry by itself."""
    pause, failures = min(held._renew_at - steady(), _LOOK_SECONDS), 0
    while True:
        yield Pause(max(0, min(pause, held._give_up - steady())))
        sent = steady()
        if held.lost:
            return held._lose(held._ran_out())
        client._timeout = min(held._give_up - sent, _LOOK_SECONDS)
        try:
            lease = (
                yield from Leases.get_lease(client, held.id) if sent < held._renew_at else Leases.renew(client, held.id)
            )
            if not lease.active:
                lease = yield from Leases.renew(client, held.id)  # To be refused in the server's own words.
        except LeaseLost as error:
            return held._lose(error)
        except Unauthenticated as error:
            return held._lose(_revoked(error))
        except (Unreachable, Refusal):
            # Giving up would cost the lease, so every failure is tried again, and a short lease gets several tries.
            pause, failures = min(backoff(failures), held.lease.ttl_seconds / 20), failures + 1
            continue
        if not held.lost and (sent >= held._renew_at or lease.remaining_seconds < held.seconds_left):
            held._confirm(lease, sent)
        pause, failures = min(held._renew_at - steady(), _LOOK_SECONDS), 0


def let_go(client: Operations, held: HeldLease, retry_seconds: float) -> Steps[LeaseLost | None]:
    """Release the lease. Returns the error to raise if it was taken away, and not given up, before the work ended."""
    error = held._error or (held._ran_out() if held.lost else None)
    patience = min(max(retry_seconds, _RELEASE_RETRY_SECONDS), held.seconds_left)
    client._timeout, client._retry_seconds = _LOOK_SECONDS, 0 if error else patience
    held._left_behind = not error
    try:
        yield from Leases.release(client, held.id)
    except LeaseLost as refusal:
        # A lease that ran out only while its release was being retried did cover the work.
        error = None if not error and held.lost and refusal.reason == "expired" else refusal
    except Unauthenticated as refusal:
        error = _revoked(refusal)
    except (Unreachable, Refusal) as failure:
        if not error:  # The work was done under the lease, so this is no failure of the work.
            warn(f"The lease could not be released. {failure} {stays(held.lease)}")
            return None
    held._left_behind = False
    return error if error and error.reason in ("expired", "revoked") else None


def _revoked(refusal: Refusal) -> LeaseLost:
    return LeaseLost(refusal.detail, reason="revoked", ended_at=datetime.now(UTC))
