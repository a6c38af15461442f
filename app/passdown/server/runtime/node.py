"""One running server: its database, its writer, and what waits on them. No rule depends on its memory."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.reader import Reader
from passdown.server.eventstore.store import EventStore
from passdown.server.eventstore.writer import Writer
from passdown.server.runtime.feature import Feature
from passdown.server.runtime.log_watcher import LogWatcher
from passdown.server.runtime.quotas import Quota
from passdown.server.runtime.sweeper import Sweeper
from passdown.server.runtime.tokens import find_token
from passdown.server.settings import Settings
from passdown_domain.access import Caller, require_known
from passdown_domain.errors import Unavailable
from passdown_domain.identity.participants import hash_token
from passdown_domain.limits import limit

T = TypeVar("T")
S = TypeVar("S", bound="NodeService")

STOP_SECONDS = limit("shutdown_max_seconds", 25)
REMEMBERED_MAX = 10_000
LARGE_BYTES = 2**17


class NodeService:
    """What a feature keeps in one node's memory, such as its open feeds. `Node.service` makes it at its first use."""

    def __init__(self, node: "Node") -> None: ...

    async def finish(self) -> None:
        """Wait for the work in hand. The node is stopping, and has ended all waits."""


class Node:
    def __init__(self, store: EventStore, settings: Settings, features: Sequence[Feature]) -> None:
        self.store, self.database, self.settings, self.features = store, store.database, settings, features
        self.log_watcher = LogWatcher(self.database)
        self.writer = Writer(store, self.log_watcher.committed)
        self.reader = Reader(self.database)
        self.sweeper = Sweeper(self.database, self.writer, [sweep for each in features for sweep in each.sweeps])
        self._services: dict[type[NodeService], Any] = {}
        self._tokens: dict[str, tuple[str, Caller, Quota]] = {}
        self._quotas: WeakValueDictionary[tuple[str, str], Quota] = WeakValueDictionary()
        self._strangers = asyncio.Semaphore(1)  # So that a flood of wrong secrets takes one thread, and not all.
        self._large = asyncio.Semaphore(1)

    def service(self, kind: type[S]) -> S:
        if kind not in self._services:
            self._services[kind] = kind(self)
        return cast(S, self._services[kind])

    @asynccontextmanager
    async def running(self, *, sweeping: bool = True) -> AsyncIterator[None]:
        """Run the background tasks, and with `sweeping` those that act unasked.

        Leaving ends all waits and finishes the writes in hand.
        """
        tasks = [asyncio.create_task(self.log_watcher.poll()), asyncio.create_task(self.log_watcher.hints.exchange())]
        if sweeping:
            tasks.append(asyncio.create_task(self.sweeper.keep_sweeping()))
            tasks += [asyncio.create_task(work(self)) for feature in self.features for work in feature.workers]
        try:
            yield
        finally:
            self.log_watcher.stop()
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
            for service in list(self._services.values()):
                await service.finish()
            await self.reader.finish()
            await self.writer.finish()

    async def identify(self, token: str) -> tuple[str, Caller, Quota]:
        """A token's workspace, name, role and owners, none of which ever changes, and its quota on this node.

        Whether it is still valid is not decided here, but inside the transaction of each read and write.
        """
        return await self.identify_hash(hash_token(token))

    async def identify_hash(self, token_hash: str) -> tuple[str, Caller, Quota]:
        if token_hash not in self._tokens:
            found = await self.read_for_stranger(lambda connection: find_token(connection, token_hash))
            if len(self._tokens) >= REMEMBERED_MAX:
                self._tokens.clear()
            workspace, caller = require_known(found)
            self._remember(workspace, caller, caller.principal if caller.ended_seq is None else token_hash)
        return self._tokens[token_hash]

    def set_apart(self, workspace: str, caller: Caller) -> None:
        """Give a token that has ended a quota of its own, so that whoever still sends it cannot use up another's."""
        self._remember(workspace, caller, caller.token_hash)

    def _remember(self, workspace: str, caller: Caller, holder: str) -> None:
        quota = self._quotas.setdefault((workspace, holder), Quota(holder, self.settings.rate_limit))
        self._tokens[caller.token_hash] = workspace, caller, quota

    async def read_for_stranger(self, work: Callable[[Connection], T]) -> T:
        """Look up a secret that may be anyone's guess."""
        async with self._strangers:
            return await self.database.read(work)

    async def compute(self, size: int, work: Callable[[], T]) -> T:
        """Do work on `size` bytes in a thread. Large ones take turns, since each such thread contends for the GIL."""
        async with self._large if size > LARGE_BYTES else nullcontext():
            return await asyncio.to_thread(work)

    async def require_ready(self) -> None:
        if self.log_watcher.stopped:
            raise Unavailable("The server is shutting down.")
        if not await self.database.read(self.store.is_current):
            raise Unavailable("The database's schema is not the one that this release of Passdown uses.")
        if not await self.database.read(self.database.takes_writes):
            raise Unavailable("The database takes no writes: it is read-only, or one is hanging.")
