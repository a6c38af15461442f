"""The few statements that nearly every request needs: rows by key or by range, and rows to store.

SQLAlchemy takes longer to bind these and to wrap their results than a database takes to run them, so their text is made
once and goes straight to the driver. PostgreSQL gets all tables in one statement, since a round trip costs more than
many rows.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, cast

import msgspec
from sqlalchemy import Column, Connection, Dialect, LargeBinary, Table
from sqlalchemy.exc import DBAPIError

from passdown.server.eventstore.databases.postgres import POSTGRES_CLOCK
from passdown.server.eventstore.tables import heads

# Every column of a table, in its order.
Row: TypeAlias = tuple[Any, ...]


class Scan(NamedTuple):
    """Reading some columns of a state table, along an index on the workspace and one text column."""

    table: Table
    along: str
    columns: tuple[str, ...]


def read_head_row(connection: Connection, workspace: str, lock: bool) -> Row:
    """A workspace's head, and then PostgreSQL's clock. On SQLite the transaction is the lock, and the clock is None."""
    [row] = _run(connection, _reading_head(connection.dialect, lock), (workspace,))
    return row


def read_rows(connection: Connection, workspace: str, keys: Mapping[Table, Collection[str]]) -> Sequence[Any]:
    """From state tables: the table's place in `keys`, and the row's `key`, `since` and `state`."""
    parameters = [part for some in keys.values() for part in (_json(list(some)), workspace)]
    emptied = "emptied" in connection.get_execution_options()
    return _run(connection, _reading(connection.dialect, tuple(keys), emptied), parameters)


def prepare_to_empty(connection: Connection, tables: Collection[Table]) -> None:
    """Call this before a transaction deletes most rows of tables in which it then looks for keys.

    PostgreSQL keeps deleted rows in its indexes until the transaction ends, and the usual look-up would pass them all.
    A plain one does not, and with fresh statistics it too keeps to the primary key.
    """
    if connection.dialect.name != "sqlite" and "emptied" not in connection.get_execution_options():
        connection.exec_driver_sql(f"ANALYZE {', '.join(table.name for table in tables)}")
        connection.execution_options(emptied=True)


def read_entries(connection: Connection, workspace: str, seqs: Collection[int]) -> Sequence[Any]:
    """Events with their salt and content, in the order of an `Entry`'s fields."""
    return _run(connection, _reading_entries(connection.dialect), (_json(list(seqs)), workspace))


def scan_ranges(
    connection: Connection, workspace: str, scan: Scan, ranges: Sequence[tuple[str, str]], each: int, in_all: int
) -> Sequence[Any]:
    """The first `each` rows of each half-open range: its place in `ranges`, and then the scan's columns."""
    return _run(connection, _scanning(connection.dialect, scan), (_json(ranges), workspace, each, in_all))


def write_rows(
    connection: Connection, new: Mapping[Table, Sequence[Row]], changed: Mapping[Table, Sequence[Row]]
) -> None:
    """Insert the new rows, and let each changed one replace the row with its key. No key may come twice."""
    parts = {(table, False): rows for table, rows in new.items()} | {(t, True): rows for t, rows in changed.items()}
    if connection.dialect.name == "sqlite":
        for (table, replacing), rows in parts.items():
            _run(connection, _sqlite_writing(connection.dialect, table, replacing), *rows)
    elif parts:
        # Not `executemany`, whose pipeline is never idle: no timeout would end a node that was paused in it.
        statement = _postgres_writing(connection.dialect, tuple(parts))
        _run(connection, statement, tuple(map(_json, parts.values())))


def _run(connection: Connection, statement: str, *parameters: Sequence[Any]) -> list[Row]:
    """Run a statement once for each set of parameters. It fails as it would through SQLAlchemy."""
    dialect, cursor = connection.dialect, cast(Any, connection.connection.cursor())
    try:
        if len(parameters) > 1:
            cursor.executemany(statement, parameters)
            return []
        options = {} if dialect.name == "sqlite" else {"prepare": True}
        return list(cursor.execute(statement, *parameters, **options).fetchall())
    except dialect.loaded_dbapi.Error as error:
        if lost := dialect.is_disconnect(error, connection.connection, cursor):
            connection.invalidate(error)
        base = dialect.loaded_dbapi.Error
        raise DBAPIError.instance(None, None, error, base, connection_invalidated=lost, dialect=dialect) from None


def _json(value: object) -> str:
    """The drivers would convert one value at a time. Bytes become base64."""
    return msgspec.json.encode(value).decode()


@lru_cache(maxsize=512)
def _reading_head(dialect: Dialect, lock: bool) -> str:
    """Among the columns of a query that locks, the clock would be read before the wait. Around it, it is not."""
    columns = ", ".join(map(dialect.identifier_preparer.quote, heads.columns.keys()))
    if dialect.name == "sqlite":
        return f"SELECT {columns}, NULL FROM heads WHERE id = ?"
    head = f"SELECT {columns} FROM heads WHERE id = %s {'FOR UPDATE' if lock else ''}"
    return f"SELECT *, {POSTGRES_CLOCK} FROM ({head}) AS head"


@lru_cache(maxsize=512)
def _reading(dialect: Dialect, tables: tuple[Table, ...], plain: bool) -> str:
    return " UNION ALL ".join(
        f"SELECT {place}, found.key, since, state FROM {_found(dialect, table.name, 'key', 'text', plain)}"
        for place, table in enumerate(tables)
    )


@lru_cache(maxsize=512)
def _reading_entries(dialect: Dialect) -> str:
    def content(column: str) -> str:
        return f"(SELECT {column} FROM contents WHERE workspace = found.workspace AND seq = found.seq)"

    columns = f"seq, at, actor, subject, found.type, version, data, {content('salt')}, {content('content')}"
    return f"SELECT {columns} FROM {_found(dialect, 'events', 'seq', 'bigint')}"


@lru_cache(maxsize=512)
def _scanning(dialect: Dialect, scan: Scan) -> str:
    table, along, columns = scan.table.name, scan.along, ", ".join(f"found.{name}" for name in scan.columns)
    if dialect.name == "sqlite":
        return (
            f"SELECT span.key, {columns} FROM json_each(?) AS span CROSS JOIN {table} AS found ON found.rowid IN"
            f" (SELECT rowid FROM {table} WHERE workspace = ? AND {along} >= json_extract(span.value, '$[0]')"
            f" AND {along} < json_extract(span.value, '$[1]') ORDER BY {along} LIMIT ?) LIMIT ?"
        )
    return (
        f"SELECT place - 1, {columns} FROM json_array_elements(%s::json) WITH ORDINALITY AS span (ends, place),"
        f" LATERAL (SELECT * FROM {table} WHERE workspace = %s AND {along} >= ends->>0 AND {along} < ends->>1"
        f" ORDER BY {along} LIMIT %s) AS found LIMIT %s"
    )


def _found(dialect: Dialect, table: str, key: str, kind: str, plain: bool = False) -> str:
    """The rows with the keys in a JSON array, in a workspace. Each key is looked up by itself.

    Misled by old statistics, PostgreSQL would read a whole workspace unless it is asked for the primary key's order.
    """
    if dialect.name == "sqlite":
        return f"json_each(?) CROSS JOIN {table} AS found ON found.workspace = ? AND found.{key} = json_each.value"
    comparison = "=" if plain else ">="
    return (
        f"json_array_elements_text(%s::json) AS wanted, (SELECT %s::text AS id) AS here, LATERAL (SELECT * FROM {table}"
        f" WHERE (workspace, {key}) {comparison} (here.id, wanted::{kind}) ORDER BY workspace, {key} LIMIT 1) AS found"
        f" WHERE found.workspace = here.id AND found.{key} = wanted::{kind}"
    )


@lru_cache(maxsize=512)
def _sqlite_writing(dialect: Dialect, table: Table, replacing: bool) -> str:
    return "INSERT " + _into(dialect, table, f"VALUES ({', '.join('?' * len(table.columns))})", replacing)


@lru_cache(maxsize=512)
def _postgres_writing(dialect: Dialect, parts: tuple[tuple[Table, bool], ...]) -> str:
    def value(place: int, column: Column[Any]) -> str:
        if isinstance(column.type, LargeBinary):
            return f"decode(r->>{place}, 'base64')"
        return f"(r->>{place})::{column.type.compile(dialect).partition(' COLLATE')[0]}"

    steps = []
    for table, replacing in parts:
        values = ", ".join(value(place, column) for place, column in enumerate(table.columns))
        steps.append(_into(dialect, table, f"SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS r", replacing))
    return f"WITH {', '.join(f'step_{number} AS (INSERT {step})' for number, step in enumerate(steps))} SELECT"


def _into(dialect: Dialect, table: Table, rows: str, replacing: bool) -> str:
    names = {column: dialect.identifier_preparer.quote(column.name) for column in table.columns}
    statement = f"INTO {table.name} ({', '.join(names.values())}) {rows}"
    if not replacing:
        return statement
    key = ", ".join(names[column] for column in table.primary_key)
    rest = ", ".join(f"{name} = excluded.{name}" for column, name in names.items() if not column.primary_key)
    return f"{statement} ON CONFLICT ({key}) DO UPDATE SET {rest}"
