"""What a system under test has to offer, and the loads that are put to each in the same way."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from contextlib import asynccontextmanager

from tests.bench.load import Result, drive

TTL_SECONDS = 86_400  # No lease runs out during a run.
CONTENDED_RESOURCES = 4
RENEWED_AT_ONCE = 32


def fresh_name():
    """Random, which is the worst case for an index on disk."""
    return os.urandom(12).hex().encode()


class Unfaithful(AssertionError):
    """What a system has stored is not what it acknowledged."""


class System(ABC):
    """An operation takes a connection, and returns whether it succeeded."""

    @abstractmethod
    def connect(self, number): ...

    @abstractmethod
    async def claim(self, connection, name=None):
        """Take a lease on a name that is free."""

    @abstractmethod
    async def renew(self, connection):
        """Renew the connection's own lease."""

    @abstractmethod
    async def contend(self, connection):
        """Try for one of a few names that all are after, and give it back if it was won."""

    @abstractmethod
    async def post(self, connection): ...

    @abstractmethod
    async def read(self, connection): ...

    @abstractmethod
    def following(self, heard):
        """A context in which `heard` is given the name of each new claim."""

    @abstractmethod
    def verify(self):
        """Raise `Unfaithful` unless exactly the acknowledged writes are stored."""

    def measure(self, load, connections, seconds, beside=None):
        if load == "feed":
            return self._feed(connections, seconds)
        if load == "renew_many":  # Each connection first takes its leases, and each lease counts as a success.
            drive(self.connect, connections, 0, self.renew_many)
            result = drive(self.connect, connections, seconds, self.renew_many)
            return Result(result.seconds, latencies=result.latencies * RENEWED_AT_ONCE)
        return drive(self.connect, connections, seconds, getattr(self, load), beside)

    def _feed(self, connections, seconds):
        """The time from sending each claim until a follower hears of it."""
        sent, latencies = {}, []

        async def claim(connection):
            sent[name := fresh_name()] = time.perf_counter()
            return await self.claim(connection, name)

        @asynccontextmanager
        async def until_all_are_heard():
            async with self.following(lambda name: latencies.append(time.perf_counter() - sent.pop(name))):
                yield
                while sent:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)

        claims = drive(self.connect, connections, seconds, claim, until_all_are_heard())
        return Result(claims.seconds, latencies=latencies)
