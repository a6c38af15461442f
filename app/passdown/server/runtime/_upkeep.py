"""Questions about all workspaces at once, which each node asks on a timer."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, Table, func, or_, select

from passdown.server.eventstore.read_view import chunks
from passdown.server.eventstore.tables import heads
from passdown.server.features.leases.projection import LEASES
from passdown.server.runtime.answers import ANSWERS
from passdown_domain.clock import SECOND, Instant
from passdown_domain.workspaces import CLOCK_CLAMP

_ANSWERS_LINGER = 60 * SECOND  # So that they are discarded in batches, not as each falls due.


def positions(connection: Connection, workspaces: Iterable[str]) -> dict[str, int]:
    query = select(heads.c.id, heads.c.seq)
    return {
        id_: seq for some in chunks(workspaces) for id_, seq in connection.execute(query.where(heads.c.id.in_(some)))
    }


def untidy(connection: Connection, reading: Instant) -> list[str]:
    """The workspaces with an overdue lease, old answers, or a step of the clock that is not on record."""
    steady = heads.c.lag + reading
    due = or_(
        heads.c.at > reading + CLOCK_CLAMP,
        _first_deadline(LEASES.table) <= steady,
        _first_deadline(ANSWERS.table) <= steady - _ANSWERS_LINGER,
    )
    return list(connection.execute(select(heads.c.id).where(due)).scalars())


def _first_deadline(table: Table) -> ColumnElement[int]:
    """One step into an index. Asked whether any row is overdue, PostgreSQL would read the whole table."""
    deadline = table.c.deadline
    return select(func.min(deadline)).where(table.c.workspace == heads.c.id, deadline.is_not(None)).scalar_subquery()
