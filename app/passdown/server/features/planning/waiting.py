"""Waiting for work to become ready."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from passdown.server.features.leases.commands import release_lease
from passdown.server.features.planning.queries import seconds_until_change
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.node import Node, NodeService
from passdown.wire.common import Empty
from passdown.wire.leases import Lease
from passdown_domain.access import Right
from passdown_domain.errors import Refusal, Unavailable

# On a busy log, a line that finds nothing looks again at most this often, and rests longer after a long search.
_REST_SECONDS = 0.05
_REST_PER_SECOND_SEARCHED = 4


class Attempt(NamedTuple):
    """`seq` is where the log stood when the search began."""

    lease: Lease | None
    seq: int


class ReadyLines(NodeService):
    """Callers who ask for the same work stand in one line. Only the first looks, since all would find the same."""

    def __init__(self, node: Node) -> None:
        self._log_watcher = node.log_watcher
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def wait(
        self, context: RequestContext, alike: Hashable, search: Callable[[], Awaitable[Attempt]], seconds: float
    ) -> Lease | None:
        """Search until there is a lease, the time is up or the caller has gone. No write is cut short."""
        turn = self._turns.setdefault(alike, asyncio.Lock())
        gone = asyncio.ensure_future(context.hung_up())
        over = asyncio.ensure_future(asyncio.wait([gone], timeout=seconds))
        acquired = asyncio.ensure_future(turn.acquire())
        try:
            with context.quota.pending():
                await asyncio.wait([acquired, over], return_when=asyncio.FIRST_COMPLETED)
                lease = await self._watch(context, search, over)
            # With a key, a retry on another node may already have been told that the lease is its own.
            if lease and gone.done() and context.key is None:
                with suppress(Refusal):
                    await release_lease(context, lease.id, Empty())
            return lease
        finally:
            if not acquired.cancel():
                turn.release()
            over.cancel()
            gone.cancel()

    async def _watch(
        self, context: RequestContext, search: Callable[[], Awaitable[Attempt]], over: asyncio.Future[Any]
    ) -> Lease | None:
        clock = asyncio.get_running_loop().time
        while not over.done():
            if self._log_watcher.stopped:
                raise Unavailable("The server is shutting down. Ask again.")
            # Read before the search, so that a date or an expiry that comes between the two is not missed.
            began = clock()
            quiet_until = began + await context.read(Right.WORK, seconds_until_change)
            attempt = await search()
            if attempt.lease:
                return attempt.lease
            await asyncio.wait([over], timeout=max(_REST_SECONDS, (clock() - began) * _REST_PER_SECOND_SEARCHED))
            grown = self._log_watcher.beyond(context.workspace, attempt.seq)
            try:
                await asyncio.wait([grown, over], timeout=quiet_until - clock(), return_when=asyncio.FIRST_COMPLETED)
            finally:
                grown.cancel()
        return None
