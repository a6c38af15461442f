"""One request for a claim that waits: it tries, sleeps until that is worth doing again, and leaves no place behind."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from uuid import uuid4

from passdown.server.features.leases.granting import MustWait, Turn
from passdown.server.features.leases.waiting_room import WaitingRoom
from passdown.server.runtime.context import RequestContext
from passdown.wire.leases import Lease
from passdown_domain.errors import Unavailable
from passdown_domain.leases.rules import WAIT_MAX, LeaseHeld


class HungUp(Unavailable):
    """The caller left while it waited. Only the log sees this answer, and must not count it as a fault."""

    status = 408


async def wait_in_line(
    context: RequestContext,
    seconds: float,
    attempt: Callable[[Turn], Awaitable[Lease]],
    give_back: Callable[[Lease], Awaitable[None]],
) -> Lease:
    """`give_back` is for a lease that is won as the caller goes."""
    gone = asyncio.ensure_future(context.hung_up())

    async def wait() -> Lease:
        lease = await _try_until_granted(context, seconds, attempt, gone)
        if gone.done():
            await give_back(lease)
            raise HungUp("The connection closed as the claim was granted.")
        return lease

    try:
        return await asyncio.shield(context.node.service(WaitingRoom).start(wait()))
    finally:
        gone.cancel()


async def _try_until_granted(
    context: RequestContext, seconds: float, attempt: Callable[[Turn], Awaitable[Lease]], gone: asyncio.Future[None]
) -> Lease:
    waiting_room, request, until = context.node.service(WaitingRoom), uuid4().hex, time.monotonic() + seconds
    ticket, in_line, coming_back = None, False, False
    with waiting_room.entered(context.workspace, request) as room:
        try:
            while not gone.done():
                if context.node.log_watcher.stopped:
                    coming_back = True
                    raise Unavailable("The server is shutting down. Claim again.")
                try:
                    lease = await attempt(Turn(request, context.key, ticket, room.present, time.monotonic() >= until))
                except MustWait as wait:
                    ticket, in_line = wait.place.ticket, True
                    await room.sleep(request, wait, context.caller.token_hash, until - time.monotonic(), gone)
                except Unavailable:
                    in_line = in_line and context.key is None  # A retry with the key finds the place.
                    raise
                except LeaseHeld:
                    # Only the longest request can be a part of a longer wait.
                    in_line, coming_back = True, seconds >= WAIT_MAX
                    raise
                else:
                    in_line = in_line and context.replayed
                    return lease
            raise HungUp("The connection closed while the claim was waiting.")
        finally:
            if in_line:
                await waiting_room.step_out(context.workspace, request, coming_back)
