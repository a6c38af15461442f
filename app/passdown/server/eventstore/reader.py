"""Reads by key. Those that wait together share a thread and a snapshot, as writes share a transaction.

On threads of their own they would contend for the GIL at every statement, at twice the cost.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.queues import FairQueue, WorkspaceQueues, detached, outcomes_of, resolve
from passdown.server.eventstore.read_view import ReadView, current_view
from passdown.server.eventstore.state_tables import Ref
from passdown_domain.errors import Refusal

T = TypeVar("T")

_TOGETHER = 32
_TURN_SECONDS = 0.025  # No further read starts after this, so that those who are done get their answers.
_STALLED_SECONDS = 0.25  # Later reads then go ahead on another thread.
_TURNS_AT_ONCE = 2  # For one workspace, which thus leaves a thread to the others.


class _Read(NamedTuple):
    run: Callable[[ReadView], Any]
    prefetch: Sequence[Ref]
    future: asyncio.Future[Any]


class _Line:
    def __init__(self) -> None:
        self.waiting: FairQueue[_Read] = FairQueue()
        self.changed = asyncio.Event()


class Reader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._queues: WorkspaceQueues[_Line] = WorkspaceQueues(_Line, self._drain)

    def submit(
        self, workspace: str, who: str, read: Callable[[ReadView], T], prefetch: Sequence[Ref]
    ) -> asyncio.Future[T]:
        """Run `read` on a snapshot that is taken after this call."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        line = self._queues.of(workspace)
        line.waiting.put(who, _Read(read, prefetch, future))
        line.changed.set()
        return future

    async def finish(self) -> None:
        await self._queues.finish()

    async def _drain(self, workspace: str, line: _Line) -> None:
        waiting, turns = line.waiting, list[asyncio.Task[None]]()
        while (turns := [turn for turn in turns if not turn.done()]) or waiting:
            if waiting and len(turns) < _TURNS_AT_ONCE:
                turns.append(turn := asyncio.create_task(self._turn(workspace, waiting, waiting.take(_TOGETHER))))
                turn.add_done_callback(lambda _: line.changed.set())
                await asyncio.wait([turn], timeout=_STALLED_SECONDS)
            else:
                line.changed.clear()
                await line.changed.wait()

    async def _turn(self, workspace: str, waiting: FairQueue[_Read], taken: Sequence[tuple[str, _Read]]) -> None:
        reads = [read for _, read in taken]
        outcomes = await outcomes_of(
            reads, lambda some: self._database.read(partial(self._run, workspace, some), "by_key")
        )
        waiting.put_back(taken[len(outcomes) :], {who for who, _ in taken[: len(outcomes)]})
        for read, outcome in zip(reads, outcomes, strict=False):
            resolve(read.future, outcome)

    def _run(self, workspace: str, reads: Sequence[_Read], connection: Connection) -> list[Any]:
        view, until = current_view(self._database, connection, workspace), time.monotonic() + _TURN_SECONDS
        view.prefetch(chain.from_iterable(read.prefetch for read in reads))
        outcomes: list[Any] = []
        for read in reads:
            try:
                outcomes.append(read.run(view))
            except Refusal as refusal:
                outcomes.append(detached(refusal))
            if time.monotonic() > until:
                break
        return outcomes
