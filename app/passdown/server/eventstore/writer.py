"""The one write path. Commands that wait together share a transaction, and so one sync of the disk."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection

from passdown.server.eventstore.queues import FairQueue, WorkspaceQueues, detached, outcomes_of, resolve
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
_SLICE_SECONDS = 0.03  # No further command of a batch starts after this, since a renewal may be waiting for the lock.
_ROWS_AHEAD = 2048

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Command(Protocol[T_co]):
    """A decision to be made under a workspace's lock. It may run more than once, and commits once."""

    @property
    def prefetch(self) -> Iterable[Ref]:
        """The rows that it expects to read. Any other row costs a statement of its own."""

    def run(self, uow: UnitOfWork) -> T_co:
        """Emit events and return the answer. Events that were emitted before a refusal are kept."""


_Queued: TypeAlias = tuple[Command[Any], asyncio.Future[Any]]


class _Queue:
    def __init__(self) -> None:
        self.urgent: FairQueue[_Queued] = FairQueue()
        self.others: FairQueue[_Queued] = FairQueue()

    def __len__(self) -> int:
        return len(self.urgent) + len(self.others)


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
    """Callers take turns, in slices of time. Urgent commands go first, and after a slow batch they go alone."""

    def __init__(self, store: EventStore, committed: Callable[[str, int], None]) -> None:
        self._store, self._database, self._committed = store, store.database, committed
        self._queues: WorkspaceQueues[_Queue] = WorkspaceQueues(_Queue, self._drain)

    def submit(self, workspace: str, command: Command[T], who: str = "", *, urgent: bool = False) -> asyncio.Future[T]:
        """Queue a command. Its future is resolved only once its outcome is durable."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        queue = self._queues.of(workspace)
        if len(lane := queue.urgent if urgent else queue.others) < QUEUE_MAX:
            lane.put(who, (command, future))
        else:
            future.set_exception(Unavailable("Too many writes are waiting. Nothing was done; retry shortly."))
        return future

    async def finish(self) -> None:
        """Wait until every queued command is answered."""
        await self._queues.finish()

    async def _drain(self, workspace: str, queue: _Queue) -> None:
        earlier, urgent_alone = _HeldAnswers((), ()), False
        while queue:
            # Callers who come straight back then form two even groups: one is served while the other's sync runs.
            half = (len(queue) + earlier.count + 1) // 2
            size = min(len(queue), BATCH_MAX, max(half, _BUSY))
            began = time.monotonic()
            # Half of a batch is left to the others, so that a flood of renewals cannot shut them out.
            urgent = queue.urgent.take(size - min(len(queue.others), size // 2))
            others = [] if urgent and urgent_alone else queue.others.take(size - len(urgent))
            commands, futures = zip(*(queued for _, queued in urgent + others), strict=True)
            outcomes = await outcomes_of(commands, partial(self._commit, workspace, earlier))
            for lane, taken, reached in (
                (queue.urgent, urgent, len(outcomes)),
                (queue.others, others, max(0, len(outcomes) - len(urgent))),
            ):
                lane.put_back(taken[reached:], {who for who, _ in taken[:reached]})
            slow = time.monotonic() - began > 2 * _SLICE_SECONDS
            urgent_alone = slow and bool(others)
            earlier.hand_out()
            earlier = _HeldAnswers(futures[: len(outcomes)], outcomes)
            if slow or len(queue) < _BUSY:
                earlier.hand_out()
            else:
                asyncio.get_running_loop().call_later(_HOLD_SECONDS, earlier.hand_out)

    async def _commit(self, workspace: str, earlier: _HeldAnswers, commands: Sequence[Command[Any]]) -> list[Any]:
        with BATCH_SECONDS.time():
            outcomes, seq = await self._database.write(partial(self._run, workspace, commands, earlier))
        BATCH_COMMANDS.observe(len(outcomes))
        self._committed(workspace, seq)
        return outcomes

    def _run(
        self, workspace: str, commands: Sequence[Command[Any]], earlier: _HeldAnswers, connection: Connection
    ) -> tuple[list[Any], int]:
        outcomes: list[Any] = []
        with self._store.locked(connection, workspace) as uow:
            until = time.monotonic() + _SLICE_SECONDS
            uow.prefetch(islice(chain.from_iterable(command.prefetch for command in commands), _ROWS_AHEAD))
            for command in commands:
                try:
                    outcomes.append(command.run(uow))
                except Refusal as refusal:
                    outcomes.append(detached(refusal))
                if time.monotonic() > until:
                    break
            if self._database.EMBEDDED:
                uow.flush()  # Storing rows in this process still needs the GIL.
            earlier.hand_out_soon()
        return outcomes, uow.seq
