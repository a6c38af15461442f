"""Reads by key. Those that wait together share a thread and a snapshot, as writes share a transaction.

On threads of their own they would contend for the GIL at every statement, at twice the cost.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.queues import WorkspaceQueues, outcomes_of, resolve
from passdown.server.eventstore.read_view import ReadView, current_view
from passdown.server.eventstore.state_tables import Ref
from passdown_domain.errors import Refusal

T = TypeVar("T")

_TOGETHER = 32
_TURN_SECONDS = 0.025  # No further read starts after this, so that those who are done get their answers.
_STALLED_SECONDS = 0.25  # Later reads then go ahead on another thread.
_TURNS_AT_ONCE = 2  # For one workspace, which thus leaves half of the threads that read.


class _Read(NamedTuple):
    who: str
    run: Callable[[ReadView], Any]
    prefetch: Sequence[Ref]
    future: asyncio.Future[Any]


class _Line:
    def __init__(self) -> None:
        self.waiting: dict[str, deque[_Read]] = {}  # By caller.
        self.changed = asyncio.Event()


class Reader:
    """Callers take turns, so one with many reads waiting delays another by no more than one of them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queues: WorkspaceQueues[_Line] = WorkspaceQueues(_Line, self._drain)

    def submit(
        self, workspace: str, who: str, read: Callable[[ReadView], T], prefetch: Sequence[Ref]
    ) -> asyncio.Future[T]:
        """Run `read` on a snapshot that is taken after this call."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        line = self._queues.of(workspace)
        line.waiting.setdefault(who, deque()).append(_Read(who, read, prefetch, future))
        line.changed.set()
        return future

    async def finish(self) -> None:
        await self._queues.finish()

    async def _drain(self, workspace: str, line: _Line) -> None:
        waiting, turns = line.waiting, list[asyncio.Task[None]]()
        while (turns := [turn for turn in turns if not turn.done()]) or any(waiting.values()):
            if any(waiting.values()) and len(turns) < _TURNS_AT_ONCE:
                in_turn = filter(None, chain.from_iterable(zip_longest(*waiting.values())))
                reads = [waiting[read.who].popleft() for read in list(islice(in_turn, _TOGETHER))]
                turns.append(turn := asyncio.create_task(self._turn(workspace, waiting, reads)))
                turn.add_done_callback(lambda _: line.changed.set())
                await asyncio.wait([turn], timeout=_STALLED_SECONDS)
            else:
                line.changed.clear()
                await line.changed.wait()

    async def _turn(self, workspace: str, waiting: dict[str, deque[_Read]], reads: Sequence[_Read]) -> None:
        """Those who were served go to the back of the line, and those who were not keep their places."""
        outcomes = await outcomes_of(reads, lambda some: self._database.read(partial(self._run, workspace, some)))
        for read in reversed(reads[len(outcomes) :]):
            waiting.setdefault(read.who, deque()).appendleft(read)
        for read, outcome in zip(reads, outcomes, strict=False):
            resolve(read.future, outcome)
            if own := waiting.pop(read.who, None):
                waiting[read.who] = own

    def _run(self, workspace: str, reads: Sequence[_Read], connection: Connection) -> list[Any]:
        view, until = current_view(self._database, connection, workspace), time.monotonic() + _TURN_SECONDS
        view.prefetch(chain.from_iterable(read.prefetch for read in reads))
        outcomes: list[Any] = []
        for read in reads:
            try:
                outcomes.append(read.run(view))
            except Refusal as refusal:
                outcomes.append(refusal.with_traceback(None))
            if time.monotonic() > until:
                break
        return outcomes
