"""Each participant's quota on one node, so that a greedy one slows only itself. Agents use their principal's."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from passdown_domain.errors import TooManyRequests
from passdown_domain.limits import limit

# A quarter of the writer's queue, and half of the threads that search.
PENDING_MAX = limit("pending_requests_per_token_max", 1024)
_READS_AT_ONCE = 2
_SLOW_DOWN = "An owner and their agents count as one. Nothing was done; slow down."


class Quota:
    """A token bucket that holds one second's requests, and a count of the reads and writes not yet answered.

    `holder` is the name under which its requests take their turns in the writer's and the reader's queues.
    """

    def __init__(self, holder: str, rate: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.holder = holder
        self.reading = asyncio.Semaphore(_READS_AT_ONCE)
        self._rate, self._clock = rate, clock
        self._allowance, self._counted_at = max(rate, 1), clock()
        self._pending = 0

    def spend(self) -> None:
        """Count a request."""
        now = self._clock()
        self._allowance = min(max(self._rate, 1), self._allowance + (now - self._counted_at) * self._rate)
        self._counted_at = now
        if self._allowance < 1:
            raise TooManyRequests(f"You may send {self._rate:,g} requests a second. {_SLOW_DOWN}")
        self._allowance -= 1

    def begin(self) -> None:
        if self._pending >= PENDING_MAX:
            raise TooManyRequests(f"You have {PENDING_MAX:,} requests under way. {_SLOW_DOWN}")
        self._pending += 1

    def end(self, _outcome: object = None) -> None:
        self._pending -= 1

    @contextmanager
    def pending(self) -> Iterator[None]:
        self.begin()
        try:
            yield
        finally:
            self.end()
