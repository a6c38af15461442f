"""Waiting for a log to grow, without holding a connection to the database."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection, select

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.read_view import chunks
from passdown.server.eventstore.tables import heads
from passdown.server.runtime.hints import Hints
from passdown_domain.errors import Unavailable

_POLL_SECONDS = 0.1


class LogWatcher:
    """This node's commits are known at once. Those of others are hinted at, and found by one poll for the node."""

    def __init__(self, database: Database) -> None:
        self.stopped = False
        self._database = database
        self.hints = Hints(database, self.advance)
        self._known: dict[str, int] = {}
        # They are woken in the order in which they came.
        self._sleepers: defaultdict[str, dict[asyncio.Future[None], None]] = defaultdict(dict)

    def beyond(self, workspace: str, seq: int) -> asyncio.Future[None]:
        """A future that is done once the log has passed `seq`, or the node stops. Cancel it to stop waiting."""
        future: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.advance(workspace, seq)
        if self.stopped or self._known.get(workspace, 0) > seq:
            future.set_result(None)
        else:
            self.hints.watching(workspace)
            self._sleepers[workspace][future] = None
            future.add_done_callback(self._sleepers[workspace].pop)
        return future

    def committed(self, workspace: str, seq: int) -> None:
        self.hints.committed(workspace, seq)
        self.advance(workspace, seq)

    def advance(self, workspace: str, seq: int) -> None:
        if seq > self._known.get(workspace, 0):
            self._known[workspace] = seq
            self._wake(workspace)

    def stop(self) -> None:
        self.stopped = True
        for workspace in self._sleepers:
            self._wake(workspace)

    async def poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if watched := [workspace for workspace, sleepers in self._sleepers.items() if sleepers]:
                with suppress(Unavailable):
                    await self._catch_up(watched)

    async def _catch_up(self, workspaces: list[str]) -> None:
        positions = await self._database.read(lambda connection: _positions(connection, workspaces))
        for workspace, seq in positions.items():
            self.hints.watching(workspace)
            self.advance(workspace, seq)

    def _wake(self, workspace: str) -> None:
        for future in self._sleepers.get(workspace, ()):
            if not future.done():
                future.set_result(None)


def _positions(connection: Connection, workspaces: Iterable[str]) -> dict[str, int]:
    query = select(heads.c.id, heads.c.seq)
    return {
        id_: seq for some in chunks(workspaces) for id_, seq in connection.execute(query.where(heads.c.id.in_(some)))
    }
