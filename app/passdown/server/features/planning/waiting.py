"""Waiting for work to become ready."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from passdown.server.features.leases.commands import release_lease
from passdown.server.features.planning.queries import seconds_until_change
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.long_polls import rest_after
from passdown.server.runtime.node import Node, NodeService
from passdown.wire.common import Empty
from passdown.wire.leases import Lease
from passdown_domain.access import Right
from passdown_domain.clock import Now
from passdown_domain.errors import Refusal, Unavailable

_REST_SECONDS = 0.05  # On a busy log, a line that finds nothing looks again at most this often.
_WOKEN_BY_A_FIND = 2


class Attempt(NamedTuple):
    """`seq` and `at` are where the log and its clock stood when the search began."""

    lease: Lease | None
    seq: int
    at: Now


Search: TypeAlias = Callable[[], Awaitable[Attempt]]


class _Line:
    """Callers who ask for the same work. Only the first stays awake, since all would find the same.

    Whoever finds work wakes two more. So when much becomes ready at once, the takers double with each commit.
    """

    def __init__(self) -> None:
        self._awake: list[asyncio.Event] = []

    @contextmanager
    def place(self) -> Iterator[asyncio.Event]:
        """An event that is set when this caller is to search."""
        self._awake.append(awake := asyncio.Event())
        self._awake[0].set()
        try:
            yield awake
        finally:
            self._awake.remove(awake)
            if self._awake:
                self._awake[0].set()

    def is_first(self, awake: asyncio.Event) -> bool:
        return awake is self._awake[0]

    def wake_more(self) -> None:
        for awake in islice((each for each in self._awake if not each.is_set()), _WOKEN_BY_A_FIND):
            awake.set()


class ReadyLines(NodeService):
    def __init__(self, node: Node) -> None:
        self._log_watcher = node.log_watcher
        self._lines: WeakValueDictionary[Hashable, _Line] = WeakValueDictionary()

    async def wait(self, context: RequestContext, alike: Hashable, search: Search, seconds: float) -> Lease | None:
        """Search until there is a lease, the time is up or the caller has gone. No write is cut short."""
        gone = asyncio.ensure_future(context.hung_up())
        over = asyncio.ensure_future(asyncio.wait([gone], timeout=seconds))
        try:
            with context.quota.pending():
                lease = await self._stand_in(self._lines.setdefault(alike, _Line()), context, search, over)
            # With a key, a retry on another node may already have been told that the lease is its own.
            if lease and gone.done() and context.key is None:
                with suppress(Refusal):
                    await release_lease(context, lease.id, Empty())
            return lease
        finally:
            over.cancel()
            gone.cancel()

    async def _stand_in(
        self, line: _Line, context: RequestContext, search: Search, over: asyncio.Future[Any]
    ) -> Lease | None:
        clock = asyncio.get_running_loop().time
        with line.place() as awake:
            while await _until_woken(awake, over):
                if self._log_watcher.stopped:
                    raise Unavailable("The server is shutting down. Ask again.")
                began = clock()
                attempt = await search()
                if attempt.lease:
                    line.wake_more()
                    return attempt.lease
                if line.is_first(awake):
                    await asyncio.wait([over], timeout=rest_after(clock() - began, _REST_SECONDS))
                    await self._until_change(context, attempt, over)
                else:
                    awake.clear()
        return None

    async def _until_change(self, context: RequestContext, attempt: Attempt, over: asyncio.Future[Any]) -> None:
        """Sleep until an event, a date or an expiry has come since the attempt."""
        grown = self._log_watcher.beyond(context.workspace, attempt.seq)
        try:
            if not grown.done():
                quiet = await context.read(Right.WORK, partial(seconds_until_change, since=attempt.at))
                await asyncio.wait([grown, over], timeout=quiet, return_when=asyncio.FIRST_COMPLETED)
        finally:
            grown.cancel()


async def _until_woken(awake: asyncio.Event, over: asyncio.Future[Any]) -> bool:
    """Returns False if the wait is over."""
    woken = asyncio.ensure_future(awake.wait())
    try:
        await asyncio.wait([woken, over], return_when=asyncio.FIRST_COMPLETED)
    finally:
        woken.cancel()
    return not over.done()
