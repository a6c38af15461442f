"""Time and chance under the control of a seed. The product is not told: its sources of both are patched."""

import asyncio
import random
import selectors
from contextlib import contextmanager
from unittest.mock import patch

_START = 1_772_452_800_000_000  # Noon on 2 March 2026, in microseconds.
_TICK = 20_000  # So coarse that a request often meets the very instant of a deadline.
_SLOW_SECONDS = 0.012


class _Skipping(selectors.SelectSelector):
    """Where a selector would sleep until the next timer, this one moves the time there."""

    seconds = 0.0

    def select(self, timeout=None):
        self.seconds += timeout
        return []


class World:
    """An event loop whose time passes only while it has nothing to run, and the clocks that follow it."""

    def __init__(self, seed):
        self.seed = seed
        self.slow = False  # While it is set, work seems to take time: each look at the monotonic clock moves it.
        self._selector, self._stepped, self._spent = _Skipping(), 0, 0.0

    def chance(self, purpose):
        """Each purpose draws from its own stream, so that a change to one leaves the others as they were."""
        return random.Random(f"{self.seed} {purpose}")

    def seconds(self):
        """The true time since the start."""
        return self._selector.seconds

    def clock(self):
        """The database's clock."""
        return _START + self._stepped + int(self.seconds() * 1e6) // _TICK * _TICK

    def step_clock(self, seconds):
        self._stepped += seconds * 10**6

    def run(self, main):
        with self._patched(), asyncio.Runner(loop_factory=self._loop) as runner:
            return runner.run(main())

    def _loop(self):
        loop = asyncio.SelectorEventLoop(self._selector)
        loop.time = self.seconds
        return loop

    def _monotonic(self):
        self._spent += self.slow * _SLOW_SECONDS
        return self.seconds() + self._spent

    @contextmanager
    def _patched(self):
        """This holds for the whole process, so nothing else may be running in it."""
        entropy = self.chance("ids, salts and tokens")
        with (
            patch("time.monotonic", self._monotonic),
            patch("os.urandom", entropy.randbytes),
            patch("secrets.token_bytes", entropy.randbytes),
            patch("random.SystemRandom.getrandbits", staticmethod(entropy.getrandbits)),
        ):
            yield
