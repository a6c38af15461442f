"""The live feed. `_Watch` decides everything, and the two clients only move its bytes."""

import math
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import aclosing, closing
from typing import TypedDict, Unpack

import httpx
import msgspec

from passdown.client.arguments import When, moment
from passdown.client.operations import Operations, Send
from passdown.client.retries import Failure, Retries, Unreachable, backoff
from passdown.client.transport import Awaiting, Blocking
from passdown.wire.audit.events import HEARTBEAT_SECONDS, Event, FeedQuery
from passdown_domain.errors import PassdownError


class Watching(TypedDict, total=False):
    """The filters of `events`, and where to start: at the first event, `after` a seq, or with `only_new` at the end.

    `on_outage` is called with the cause when the feed is lost, and with None when it is back.
    """

    after: int | None
    type: str | None
    actor: str | None
    subject: str | None
    since: When | None
    until: When | None
    only_new: bool
    on_outage: Callable[[PassdownError | None], None]


class _Watch:
    """One feed across its connections. A wrong address fails like any call; a feed that once worked waits for ever."""

    def __init__(self, client: Operations, watching: Watching) -> None:
        self.over = False
        self._client, self._tell = client, watching.get("on_outage", lambda _: None)
        given = {name: value for name, value in watching.items() if name != "on_outage"}
        times = {"since": moment(watching.get("since")), "until": moment(watching.get("until"))}
        self._query = msgspec.to_builtins(FeedQuery(**given | times))  # type: ignore[arg-type]
        self._cursor, self._partial = "", b""
        self._retries, self._down = Retries(client._server, client._retry_seconds), False

    def request(self) -> Send:
        """A connection that misses a heartbeat by the client's timeout is taken for dead."""
        headers = {"Accept": "text/event-stream"} | ({"Last-Event-ID": self._cursor} if self._cursor else {})
        return Send("GET", "/api/events/stream", self._query, None, headers, HEARTBEAT_SECONDS, "text/event-stream")

    def opened(self, response: httpx.Response) -> bool:
        """Whether this is a stream of events."""
        self._partial, self.over = b"", response.status_code == 204
        return self.request().answered_by(response)

    def received(self, chunk: bytes) -> Iterator[Event]:
        """A message that a lost connection cut short is dropped, and comes again."""
        *messages, self._partial = (self._partial + chunk).split(b"\n\n")
        for message in messages:
            if self._down:
                self._tell(None)
            self._retries.reset()
            self._client._server.seen, self._retries.until, self._down = True, math.inf, False
            fields = dict(line.partition(b": ")[::2] for line in message.split(b"\n"))
            self._cursor = fields.get(b"id", b"").decode() or self._cursor
            if b"data" in fields:
                yield self._event(fields[b"data"])

    def pause_after(self, failure: Failure | None) -> float:
        """How long to wait before connecting again. It raises what trying again would not mend."""
        if self.over:
            return 0
        if failure is None:
            return backoff(0)
        wait = self._retries.pause_after(failure)
        if self._cursor and not self._down:
            self._down = True
            self._tell(self._client._server.diagnose(failure)[0])
        return wait

    def _event(self, data: bytes) -> Event:
        try:
            return msgspec.json.decode(data, type=Event)
        except msgspec.DecodeError as error:
            raise Unreachable(f"{self._client.url} did not answer as Passdown does ({error}). Check the URL.") from None


class BlockingFeed(Blocking):
    def watch(self, **watching: Unpack[Watching]) -> Generator[Event]:
        """Every matching event once and in order, as it happens. It connects again by itself, and ends at `until`."""
        watch = _Watch(self, watching)
        while not watch.over:
            failure: Failure | None = None
            try:
                with closing(self._http.send(self._request(watch.request()), stream=True)) as response:
                    if watch.opened(response):
                        for chunk in response.iter_bytes():
                            yield from watch.received(chunk)
                    else:
                        response.read()
                        failure = response
            except httpx.RequestError as error:
                failure = error
            time.sleep(watch.pause_after(failure))


class AwaitingFeed(Awaiting):
    async def watch(self, **watching: Unpack[Watching]) -> AsyncGenerator[Event]:
        """Every matching event once and in order, as it happens. It connects again by itself, and ends at `until`."""
        import asyncio  # Only here, to keep the start of a client command short.

        watch = _Watch(self, watching)
        while not watch.over:
            failure: Failure | None = None
            try:
                async with aclosing(await self._http.send(self._request(watch.request()), stream=True)) as response:
                    if watch.opened(response):
                        async for chunk in response.aiter_bytes():
                            for event in watch.received(chunk):
                                yield event
                    else:
                        await response.aread()
                        failure = response
            except httpx.RequestError as error:
                failure = error
            await asyncio.sleep(watch.pause_after(failure))
