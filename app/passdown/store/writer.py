"""The one write path. Commands that wait together share a transaction, and so one sync of the disk."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection

from passdown.metrics import BATCH_COMMANDS, BATCH_SECONDS
from passdown.store.database import Database
from passdown.store.ledger import Ledger
from passdown.store.projections import handlers_of
from passdown.store.snapshot import head_and_time
from passdown.store.views import Ref
from passdown_domain.access import SERVER
from passdown_domain.errors import Refusal, Unavailable
from passdown_domain.limits import limit
from passdown_domain.workspaces import notice_step

QUEUE_MAX = limit("queued_writes_max", 4096)
BATCH_MAX = limit("batch_max_commands", 256)

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Command(Protocol[T_co]):
    """A decision to be made under a workspace's lock. It may run more than once, and commits once."""

    @property
    def wants(self) -> Iterable[Ref]:
        """The rows that it expects to read. Any other row costs a statement of its own."""

    def run(self, ledger: Ledger) -> T_co:
        """Emit events and return the answer. Events that were emitted before a refusal are kept."""


@contextmanager
def locked(database: Database, connection: Connection, workspace: str) -> Iterator[Ledger]:
    """Take a workspace's lock, and store what was emitted under it."""
    head, now = head_and_time(database, connection, workspace, lock=True)
    ledger = Ledger(connection, head, now, handlers_of)
    if stepped := notice_step(head, ledger.now):
        ledger.emit(SERVER, stepped)
    yield ledger
    ledger.settle()


class Writer:
    """Runs each workspace's commands in the order of their submission."""

    def __init__(self, database: Database, committed: Callable[[str, int], None]) -> None:
        self._database, self._committed = database, committed
        self._queues: dict[str, deque[tuple[Command[Any], asyncio.Future[Any]]]] = {}
        self._draining: set[asyncio.Task[None]] = set()

    def submit(self, workspace: str, command: Command[T]) -> asyncio.Future[T]:
        """Queue a command. Its future is settled only once its outcome is durable."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if workspace not in self._queues:
            self._queues[workspace] = deque()
            task = asyncio.create_task(self._drain(workspace))
            self._draining.add(task)
            task.add_done_callback(self._draining.discard)
        if len(self._queues[workspace]) < QUEUE_MAX:
            self._queues[workspace].append((command, future))
        else:
            future.set_exception(Unavailable("Too many writes are waiting. Nothing was done; retry shortly."))
        return future

    async def finish(self) -> None:
        """Wait until every queued command is answered."""
        while self._draining:
            await asyncio.wait(self._draining)

    async def _drain(self, workspace: str) -> None:
        queue = self._queues[workspace]
        try:
            while queue:
                batch = [queue.popleft() for _ in range(min(len(queue), BATCH_MAX))]
                outcomes = await self._outcomes(workspace, [command for command, _ in batch])
                for (_, future), outcome in zip(batch, outcomes, strict=True):
                    if not future.cancelled():
                        (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)
        finally:
            del self._queues[workspace]

    async def _outcomes(self, workspace: str, commands: Sequence[Command[Any]]) -> list[Any]:
        try:
            BATCH_COMMANDS.observe(len(commands))
            with BATCH_SECONDS.time():
                outcomes, seq = await self._database.write(partial(self._run, workspace, commands))
        except Unavailable as fault:
            return [Unavailable(fault.detail) for _ in commands]
        except Exception as crash:
            if len(commands) == 1:
                return [crash]
            # The transaction is rolled back. Alone, only the command that crashed will fail.
            return [(await self._outcomes(workspace, [command]))[0] for command in commands]
        self._committed(workspace, seq)
        return outcomes

    def _run(self, workspace: str, commands: Sequence[Command[Any]], connection: Connection) -> tuple[list[Any], int]:
        outcomes: list[Any] = []
        with locked(self._database, connection, workspace) as ledger:
            ledger.prefetch(chain.from_iterable(command.wants for command in commands))
            for command in commands:
                try:
                    outcomes.append(command.run(ledger))
                except Refusal as refusal:
                    outcomes.append(refusal.with_traceback(None))
        return outcomes, ledger.seq
