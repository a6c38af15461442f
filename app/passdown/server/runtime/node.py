"""One running server: its database, its writer, and what waits on them. No rule depends on its memory."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from passdown.server.eventstore.databases import schema
from passdown.server.eventstore.databases.base import Connection, Database
from passdown.server.eventstore.reader import Reader
from passdown.server.eventstore.writer import Writer
from passdown.server.features.identity.projection import find_token
from passdown.server.features.leases.waiting import WaitingRoom
from passdown.server.runtime.log_watcher import Pulse
from passdown.server.runtime.quotas import RATE_DEFAULT, Share
from passdown.server.runtime.sweeper import keep_tidy
from passdown.server.settings import Settings
from passdown_domain.access import Caller, require_known
from passdown_domain.errors import Unavailable
from passdown_domain.identity.participants import hash_token

if TYPE_CHECKING:
    from passdown.server.features.audit.fanout import Fanout

T = TypeVar("T")

REMEMBERED_MAX = 10_000


class Node:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database, self.settings = database, settings
        self.pulse = Pulse(database)
        self.writer = Writer(database, self.pulse.advance)
        self.reader = Reader(database)
        self.waiting = WaitingRoom(database, self.pulse)
        self.fanouts: dict[tuple[str, str], Fanout] = {}  # By workspace and history, only while a feed is open.
        self.sessions: dict[str, str] = {}  # The hash of each one lately seen, with that of its token.
        self.watchers: set[str] = set()  # The hashes of the tokens that were last seen to have a right to metrics.
        self._rate = settings.positive("RATE_LIMIT", RATE_DEFAULT)
        self._tokens: dict[str, tuple[str, Caller, Share]] = {}
        self._strangers = asyncio.Semaphore(1)  # So that a flood of wrong secrets takes one thread, and not all.

    @asynccontextmanager
    async def running(self, *, upkeep: bool = True) -> AsyncIterator[None]:
        """Run the background tasks. Leaving ends all waits and finishes the writes in hand."""
        tasks = [asyncio.create_task(self.pulse.poll())]
        if upkeep:
            tasks.append(asyncio.create_task(keep_tidy(self.database, self.writer)))
        try:
            yield
        finally:
            self.pulse.stop()
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
            await self.waiting.finish()
            await self.reader.finish()
            await self.writer.finish()

    async def identify(self, token: str) -> tuple[str, Caller, Share]:
        """A token's workspace, name and role, none of which ever changes, and its share of this node.

        Whether it is still valid is not settled here, but inside the transaction of each read and write.
        """
        return await self.identify_hash(hash_token(token))

    async def identify_hash(self, token_hash: str) -> tuple[str, Caller, Share]:
        if token_hash not in self._tokens:
            found = await self.read_for_stranger(lambda connection: find_token(connection, token_hash))
            if len(self._tokens) >= REMEMBERED_MAX:
                self._tokens.clear()
            self._tokens.setdefault(token_hash, (*require_known(found), Share(self._rate)))
        return self._tokens[token_hash]

    async def read_for_stranger(self, work: Callable[[Connection], T]) -> T:
        """Look up a secret that may be anyone's guess."""
        async with self._strangers:
            return await self.database.read(work)

    async def require_ready(self) -> None:
        if self.pulse.stopped:
            raise Unavailable("The server is shutting down.")
        if not await self.database.read(schema.is_current):
            raise Unavailable("The database's schema is not the one that this release of Passdown uses.")
        if not await self.database.read(self.database.takes_writes):
            raise Unavailable("The database takes no writes: it is read-only, or one is hanging.")
