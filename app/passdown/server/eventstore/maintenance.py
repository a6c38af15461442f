"""Work on a whole database: comparing it with a replay, finding who else uses it, and emptying it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select, text

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.databases.sqlite import Sqlite
from passdown.server.eventstore.read_view import read_head
from passdown.server.eventstore.tables import heads, metadata

_ROWS_AT_ONCE = 2000
_CLOSING_SECONDS = 1.0  # PostgreSQL lists a connection for a moment after its client has closed it.
_OTHERS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL"
    " AND coalesce(backend_type, 'client backend') = 'client backend'"
)


def differences(live: Connection, replayed: Connection, workspace: str, tables: Iterable[Table]) -> list[str]:
    """The tables in which a workspace's derived rows are not the same in two databases."""
    differing = [str(heads.name)] if read_head(live, workspace) != read_head(replayed, workspace) else []
    for table in tables:
        pairs = zip_longest(_rows(live, table, workspace), _rows(replayed, table, workspace))
        differing += [str(table.name)] if any(one != other for one, other in pairs) else []
    return differing


def _rows(connection: Connection, table: Table, workspace: str) -> Iterator[Any]:
    key = [column for column in table.primary_key if column is not table.c.workspace]
    query = select(table).where(table.c.workspace == workspace).order_by(*key)
    with connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE}) as rows:
        yield from rows


def in_use(database: Database) -> bool:
    """Whether anyone else has the database open. Ask before this process has used it."""
    if isinstance(database, Sqlite):
        # In WAL mode each connection holds a shared lock for as long as it is open.
        try:
            with closing(sqlite3.connect(database.path, timeout=0, isolation_level=None)) as probe:
                probe.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False
    give_up = time.monotonic() + _CLOSING_SECONDS
    while True:
        with database.reading() as connection:
            others = connection.execute(_OTHERS).scalar_one()
        if not others or time.monotonic() > give_up:
            return bool(others)
        time.sleep(_CLOSING_SECONDS / 10)


def is_part_of(database: Database, path: Path) -> bool:
    """Whether a resolved path is that of a SQLite file or its companions, which may well be empty or absent now."""
    if not isinstance(database, Sqlite):
        return False
    names = (f"{database.path.resolve()}{suffix}" for suffix in ("", "-wal", "-shm", "-journal", ".lock"))
    return str(path) in names


def drop_tables(connection: Connection) -> None:
    """Drop every table, in the caller's transaction. No row of a log can be deleted, but its table can go."""
    metadata.drop_all(connection)
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("DROP MATERIALIZED VIEW IF EXISTS tokens")  # Migration 0009 says what it is for.
    connection.exec_driver_sql("DROP TABLE alembic_version")
