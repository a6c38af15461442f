"""Telling other nodes at once that a log has grown. It is only a hint: the log watcher's poll finds whatever is lost.

A node that has someone waiting says so, and only then do the others tell it. A lone node therefore sends no positions.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing

from passdown.server.eventstore.databases.base import Channel, Database

_WATCHING, _GROWN = "watching", "grown"
_UNSENT_MAX = 1000
_SAY_AGAIN_SECONDS = 1.0
_BELIEVED_SECONDS = 3.0
_RECONNECT_SECONDS = 2.0


class Hints:
    def __init__(self, database: Database, grown: Callable[[str, int], None]) -> None:
        self._database, self._grown = database, grown
        self._said_at: dict[str, float] = {}
        self._watched_until: dict[str, float] = {}
        self._listeners: list[Callable[[str, str], None]] = []
        self._unsent: dict[tuple[str, str], str] = {}  # A later position replaces one that has not gone out yet.
        self._queued = asyncio.Event()

    def watching(self, workspace: str) -> None:
        if time.monotonic() > self._said_at.get(workspace, 0) + _SAY_AGAIN_SECONDS:
            self._said_at[workspace] = time.monotonic()
            self._queue(workspace, _WATCHING)

    def committed(self, workspace: str, seq: int) -> None:
        if self._watched(workspace):
            self._queue(workspace, _GROWN, str(seq))

    def ended(self, workspace: str, subject: str) -> None:
        """Name something that others may be waiting to see the end of."""
        if self._watched(workspace) and len(self._unsent) < _UNSENT_MAX:
            self._queue(workspace, subject)

    def listen(self, ended: Callable[[str, str], None]) -> None:
        """`ended` is given the workspace and the subject that another node has named."""
        self._listeners.append(ended)

    async def exchange(self) -> None:
        while True:
            try:
                if (channel := await self._database.open_channel()) is None:
                    return
                async with aclosing(channel), asyncio.TaskGroup() as both:
                    both.create_task(self._send(channel))
                    both.create_task(self._hear(channel))
            except* OSError:
                await asyncio.sleep(_RECONNECT_SECONDS)

    def _watched(self, workspace: str) -> bool:
        return time.monotonic() < self._watched_until.get(workspace, 0)

    def _queue(self, workspace: str, about: str, news: str = "") -> None:
        self._unsent[workspace, about] = f"{workspace} {news or about}"
        self._queued.set()

    async def _send(self, channel: Channel) -> None:
        while await self._queued.wait():
            self._queued.clear()
            while self._unsent:
                await channel.send(self._unsent.popitem()[1])

    async def _hear(self, channel: Channel) -> None:
        async for message in channel.heard():
            workspace, _, news = message.partition(" ")
            if news == _WATCHING:
                self._watched_until[workspace] = time.monotonic() + _BELIEVED_SECONDS
            elif news.isdecimal():
                self._grown(workspace, int(news))
            else:
                for ended in self._listeners:
                    ended(workspace, news)
