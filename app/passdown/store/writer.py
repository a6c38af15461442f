"""The one write path. Commands that wait together share a transaction, and so one sync of the disk."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeAlias, TypeVar

from sqlalchemy import Connection

from passdown.metrics import BATCH_COMMANDS, BATCH_SECONDS
from passdown.store.batches import Lines, outcomes_of, settle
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


_Queue: TypeAlias = deque[tuple[Command[Any], asyncio.Future[Any]]]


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
        self._lines: Lines[_Queue] = Lines(deque, self._drain)

    def submit(self, workspace: str, command: Command[T]) -> asyncio.Future[T]:
        """Queue a command. Its future is settled only once its outcome is durable."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if len(queue := self._lines.of(workspace)) < QUEUE_MAX:
            queue.append((command, future))
        else:
            future.set_exception(Unavailable("Too many writes are waiting. Nothing was done; retry shortly."))
        return future

    async def finish(self) -> None:
        """Wait until every queued command is answered."""
        await self._lines.finish()

    async def _drain(self, workspace: str, queue: _Queue) -> None:
        while queue:
            commands, futures = zip(*(queue.popleft() for _ in range(min(len(queue), BATCH_MAX))), strict=True)
            outcomes = await outcomes_of(commands, partial(self._commit, workspace))
            for future, outcome in zip(futures, outcomes, strict=True):
                settle(future, outcome)

    async def _commit(self, workspace: str, commands: Sequence[Command[Any]]) -> list[Any]:
        BATCH_COMMANDS.observe(len(commands))
        with BATCH_SECONDS.time():
            outcomes, seq = await self._database.write(partial(self._run, workspace, commands))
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
