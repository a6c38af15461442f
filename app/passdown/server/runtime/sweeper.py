"""Recording expiries and steps of the clock promptly, and discarding old answers. No rule depends on it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

import structlog
from sqlalchemy import ColumnElement, Connection, Table, func, or_, select

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.tables import heads
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.eventstore.writer import Writer
from passdown.server.runtime.answers import ANSWERS, discard_overdue
from passdown_domain.clock import SECOND, Duration
from passdown_domain.errors import Unavailable
from passdown_domain.workspaces import CLOCK_CLAMP

_INTERVAL_SECONDS = 0.5
_AT_ONCE = 500

log = structlog.get_logger()


class Sweep(NamedTuple):
    """Work that falls due `delay` after a row's `deadline`, which is an indexed column of `table`.

    `run` deals with up to a given number of rows, and says how many there were. It decides under the lock what is due,
    so a row that has changed meanwhile is left alone.
    """

    table: Table
    run: Callable[[UnitOfWork, int], int]
    delay: Duration = 0


# With the delay they are discarded in batches, and not as each falls due.
_OLD_ANSWERS = Sweep(ANSWERS.table, discard_overdue, delay=60 * SECOND)


class Sweeper:
    """It is also the command that it submits to the writer."""

    prefetch = ()

    def __init__(self, database: Database, writer: Writer, sweeps: Sequence[Sweep]) -> None:
        self._database, self._writer, self._sweeps = database, writer, [*sweeps, _OLD_ANSWERS]

    async def keep_sweeping(self) -> None:
        while True:
            try:
                if await self.sweep():
                    continue
            except Unavailable:
                pass  # The database has logged the cause, and the next round tries again.
            except Exception:
                log.exception("a sweep failed")
            await asyncio.sleep(_INTERVAL_SECONDS)

    async def sweep(self) -> bool:
        """Do one round, and say whether more is waiting."""
        workspaces = await self._database.read(self._workspaces_due)
        return any(await asyncio.gather(*(self._writer.submit(workspace, self) for workspace in workspaces)))

    def run(self, uow: UnitOfWork) -> bool:
        return max(sweep.run(uow, _AT_ONCE) for sweep in self._sweeps) >= _AT_ONCE

    def _workspaces_due(self, connection: Connection) -> list[str]:
        """Those with something to sweep, or with a step of the clock that is not on record."""
        reading = self._database.now(connection)
        due = (_first_deadline(sweep.table) <= heads.c.lag + (reading - sweep.delay) for sweep in self._sweeps)
        return list(connection.scalars(select(heads.c.id).where(or_(heads.c.at > reading + CLOCK_CLAMP, *due))))


def _first_deadline(table: Table) -> ColumnElement[int]:
    """One step into an index. Asked whether any row is overdue, PostgreSQL would read the whole table."""
    deadline = table.c.deadline
    return select(func.min(deadline)).where(table.c.workspace == heads.c.id, deadline.is_not(None)).scalar_subquery()
