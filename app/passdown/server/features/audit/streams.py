"""A feed as server-sent events."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Any

import msgspec
from litestar.response.base import ASGIResponse
from litestar.types import Receive, Scope, Send

from passdown.server.features.audit.feed import Feed
from passdown.server.http.requests import hung_up
from passdown.wire.audit.events import Event
from passdown_domain.errors import Refusal

EVENT_STREAM = "text/event-stream"

# The last of these keeps nginx from holding events back.
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Accel-Buffering": "no"}
_FAREWELL_SECONDS = 0.2


class EventStream(ASGIResponse):
    """Litestar's own stream cannot be ended while it waits on a reader that has stopped reading.

    `encode` gives a message's data, on one line.
    """

    _should_set_content_length = False

    def __init__(self, feed: Feed, encode: Callable[[Event], bytes] = msgspec.json.encode) -> None:
        super().__init__(media_type=EVENT_STREAM, headers=_HEADERS, status_code=200)
        self._feed, self._encode = feed, encode

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._feed as feed:
            await self.start_response(send)
            sending, gone = asyncio.create_task(self._send(send)), asyncio.create_task(hung_up(receive))
            ends: list[asyncio.Future[Any]] = [sending, gone, feed.ended]
            try:
                await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            finally:
                sending.cancel()
                gone.cancel()
            await asyncio.wait([sending, gone])
        reason: BaseException | None = feed.ended.result() if feed.ended.done() else None
        if not sending.cancelled():
            reason = sending.exception()
        # A refusal is not sent down the stream. The reader connects again, and gets it with its status.
        if reason and not isinstance(reason, Refusal):
            raise reason
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await send({"type": "http.response.body", "body": b"", "more_body": False})

    async def _send(self, send: Send) -> None:
        feed = self._feed

        async def write(body: bytes) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": True})

        # An id without data is no event. It lets a reader that has had none yet resume from the right place.
        await write(b"retry: 1000\nid: %b\n\n" % feed.cursor(feed.starts_after).encode())
        async with aclosing(feed.batches()) as batches:
            async for batch in batches:
                messages = (b"id: %b\ndata: %b\n\n" % (feed.cursor(e.seq).encode(), self._encode(e)) for e in batch)
                await write(b"".join(messages) or b": heartbeat\n\n")


def stream(feed: Feed | None) -> ASGIResponse:
    """204 tells a browser not to connect again."""
    return EventStream(feed) if feed else ASGIResponse(status_code=204)
