"""A read that waits for the log to give it an answer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.runtime.context import RequestContext
from passdown_domain.access import Right
from passdown_domain.errors import Unavailable

T = TypeVar("T")

_REST_SECONDS = 0.1  # On a busy log, a waiter looks again at most this often.
_REST_PER_SECOND_LOOKED = 4
_REST_MAX_SECONDS = 1


def rest_after(looked_seconds: float, least: float) -> float:
    """A waiter rests longer when looking is slow. That is capped, since a stalled database also makes it slow."""
    return max(least, min(looked_seconds * _REST_PER_SECOND_LOOKED, _REST_MAX_SECONDS))


async def read_until(
    context: RequestContext,
    read: Callable[[ReadView], T],
    enough: Callable[[T], bool],
    seconds: float,
    by_key: Sequence[Ref] = (),
) -> T:
    """Read again whenever the log grows, until the answer is `enough`, the time is up or the caller has gone.

    A read that searches nothing gives the rows that it starts from in `by_key`, and then runs in a batch with others.
    """

    def look(view: ReadView) -> tuple[T, int]:
        return read(view), view.seq

    def once() -> Awaitable[tuple[T, int]]:
        return context.read_by_key(Right.READ, look, by_key) if by_key else context.read(Right.READ, look)

    if not seconds:
        return (await once())[0]
    watcher, clock = context.node.log_watcher, asyncio.get_running_loop().time
    gone = asyncio.ensure_future(context.hung_up())
    over = asyncio.ensure_future(asyncio.wait([gone], timeout=seconds))
    try:
        while True:
            began = clock()
            answer, seq = await once()
            if enough(answer) or over.done():
                return answer
            if watcher.stopped:
                raise Unavailable("The server is shutting down. Ask again.")
            with context.quota.pending():
                await asyncio.wait([over], timeout=rest_after(clock() - began, _REST_SECONDS))
                grown: asyncio.Future[Any] = watcher.beyond(context.workspace, seq)
                try:
                    await asyncio.wait([grown, over], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    grown.cancel()
    finally:
        over.cancel()
        gone.cancel()
