"""The one write path. Commands that wait together share a transaction, and so one sync of the disk."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection

from passdown.server.eventstore.queues import WorkspaceQueues, outcomes_of, resolve
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.store import EventStore
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.metrics import BATCH_COMMANDS, BATCH_SECONDS
from passdown_domain.errors import Refusal, Unavailable
from passdown_domain.limits import limit

QUEUE_MAX = limit("queued_writes_max", 4096)
BATCH_MAX = limit("batch_max_commands", 256)
_BUSY = 12  # With fewer commands waiting, a batch is neither split nor worth holding answers for.
_HOLD_SECONDS = 0.02

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Command(Protocol[T_co]):
    """A decision to be made under a workspace's lock. It may run more than once, and commits once."""

    @property
    def prefetch(self) -> Iterable[Ref]:
        """The rows that it expects to read. Any other row costs a statement of its own."""

    def run(self, uow: UnitOfWork) -> T_co:
        """Emit events and return the answer. Events that were emitted before a refusal are kept."""


_Queue: TypeAlias = deque[tuple[Command[Any], asyncio.Future[Any]]]


class _HeldAnswers:
    """The outcomes of a batch that is durable.

    On a busy node they are held until the next batch starts to commit. Sending them, and reading the requests that
    follow, then holds the GIL while the writer waits for fsync. That gives about a fifth more claims.
    """

    def __init__(self, futures: Sequence[asyncio.Future[Any]], outcomes: Sequence[Any]) -> None:
        self.count = len(futures)
        self._held, self._loop = list(zip(futures, outcomes, strict=True)), asyncio.get_running_loop()

    def hand_out(self) -> None:
        held, self._held = self._held, []
        for future, outcome in held:
            resolve(future, outcome)

    def hand_out_soon(self) -> None:
        """From any thread."""
        if self._held:
            self._loop.call_soon_threadsafe(self.hand_out)


class Writer:
    """Runs each workspace's commands in the order of their submission."""

    def __init__(self, store: EventStore, committed: Callable[[str, int], None]) -> None:
        self._store, self._database, self._committed = store, store.database, committed
        self._queues: WorkspaceQueues[_Queue] = WorkspaceQueues(deque, self._drain)

    def submit(self, workspace: str, command: Command[T]) -> asyncio.Future[T]:
        """Queue a command. Its future is resolved only once its outcome is durable."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if len(queue := self._queues.of(workspace)) < QUEUE_MAX:
            queue.append((command, future))
        else:
            future.set_exception(Unavailable("Too many writes are waiting. Nothing was done; retry shortly."))
        return future

    async def finish(self) -> None:
        """Wait until every queued command is answered."""
        await self._queues.finish()

    async def _drain(self, workspace: str, queue: _Queue) -> None:
        earlier = _HeldAnswers((), ())
        while queue:
            # Callers who come straight back then form two even groups: one is served while the other's sync runs.
            half = (len(queue) + earlier.count + 1) // 2
            size = min(len(queue), BATCH_MAX, max(half, _BUSY))
            commands, futures = zip(*(queue.popleft() for _ in range(size)), strict=True)
            outcomes = await outcomes_of(commands, partial(self._commit, workspace, earlier))
            earlier.hand_out()
            earlier = _HeldAnswers(futures, outcomes)
            if len(queue) < _BUSY:
                earlier.hand_out()
            else:
                asyncio.get_running_loop().call_later(_HOLD_SECONDS, earlier.hand_out)

    async def _commit(self, workspace: str, earlier: _HeldAnswers, commands: Sequence[Command[Any]]) -> list[Any]:
        BATCH_COMMANDS.observe(len(commands))
        with BATCH_SECONDS.time():
            outcomes, seq = await self._database.write(partial(self._run, workspace, commands, earlier))
        self._committed(workspace, seq)
        return outcomes

    def _run(
        self, workspace: str, commands: Sequence[Command[Any]], earlier: _HeldAnswers, connection: Connection
    ) -> tuple[list[Any], int]:
        outcomes: list[Any] = []
        with self._store.locked(connection, workspace) as uow:
            uow.prefetch(chain.from_iterable(command.prefetch for command in commands))
            for command in commands:
                try:
                    outcomes.append(command.run(uow))
                except Refusal as refusal:
                    outcomes.append(refusal.with_traceback(None))
            if self._database.EMBEDDED:
                uow.flush()  # Storing rows in this process still needs the GIL.
            earlier.hand_out_soon()
        return outcomes, uow.seq
