"""The few statements that nearly every request needs: rows by key, and rows to store.

SQLAlchemy takes longer to bind these than a database takes to run them, so their text is made once and goes to the
driver as it is. PostgreSQL gets all tables in one statement, since a round trip costs more than many rows.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

import msgspec
from sqlalchemy import Column, Connection, Dialect, LargeBinary, Table

from passdown.store.database import ROUTINE

# Every column of a table, in its order.
Row: TypeAlias = tuple[Any, ...]

_ROWS_TOGETHER = 64  # Each number of rows is a prepared statement of its own.


def read_rows(connection: Connection, workspace: str, keys: Mapping[Table, Collection[str]]) -> Sequence[Any]:
    """From the tables of views: the table's place in `keys`, and the row's `key`, `since` and `state`."""
    parameters = [part for some in keys.values() for part in (_json(list(some)), workspace)]
    return connection.exec_driver_sql(_reading(connection.dialect, tuple(keys)), tuple(parameters), ROUTINE).all()


def read_entries(connection: Connection, workspace: str, seqs: Collection[int]) -> Sequence[Any]:
    """Events with their salt and content, in the order of an `Entry`'s fields."""
    statement = _reading_entries(connection.dialect)
    return connection.exec_driver_sql(statement, (_json(list(seqs)), workspace), ROUTINE).all()


def write_rows(
    connection: Connection, new: Mapping[Table, Sequence[Row]], changed: Mapping[Table, Sequence[Row]]
) -> None:
    """Insert the new rows, and let each changed one replace the row with its key. No key may come twice."""
    parts = {(table, False): rows for table, rows in new.items()} | {(t, True): rows for t, rows in changed.items()}
    if connection.dialect.name == "sqlite":
        for (table, replacing), rows in parts.items():
            # One statement for all rows lets go of the interpreter's lock once, and not for each of them.
            together = len(rows) if len(rows) <= _ROWS_TOGETHER else 1
            statement = _sqlite_writing(connection.dialect, table, replacing, together)
            connection.exec_driver_sql(statement, tuple(chain(*rows)) if together == len(rows) else list(rows))
    elif parts:
        # Not `executemany`, whose pipeline is never idle: no timeout would end a node that was paused in it.
        statement = _postgres_writing(connection.dialect, tuple(parts))
        connection.exec_driver_sql(statement, tuple(map(_json, parts.values())), ROUTINE)


def _json(value: object) -> str:
    """The drivers would convert one value at a time. Bytes become base64."""
    return msgspec.json.encode(value).decode()


@lru_cache(maxsize=512)
def _reading(dialect: Dialect, tables: tuple[Table, ...]) -> str:
    return " UNION ALL ".join(
        f"SELECT {place}, found.key, since, state FROM {_found(dialect, table.name, 'key', 'text')}"
        for place, table in enumerate(tables)
    )


@lru_cache(maxsize=512)
def _reading_entries(dialect: Dialect) -> str:
    def content(column: str) -> str:
        return f"(SELECT {column} FROM contents WHERE workspace = found.workspace AND seq = found.seq)"

    columns = f"seq, at, actor, subject, found.type, version, data, {content('salt')}, {content('content')}"
    return f"SELECT {columns} FROM {_found(dialect, 'events', 'seq', 'bigint')}"


def _found(dialect: Dialect, table: str, key: str, kind: str) -> str:
    """The rows with the keys in a JSON array, in a workspace. Each key is looked up by itself.

    Misled by old statistics, PostgreSQL would read a whole workspace unless it is asked for the primary key's order.
    """
    if dialect.name == "sqlite":
        return f"json_each(?) CROSS JOIN {table} AS found ON found.workspace = ? AND found.{key} = json_each.value"
    return (
        f"json_array_elements_text(%s::json) AS wanted, (SELECT %s::text AS id) AS here, LATERAL (SELECT * FROM {table}"
        f" WHERE (workspace, {key}) >= (here.id, wanted::{kind}) ORDER BY workspace, {key} LIMIT 1) AS found"
        f" WHERE found.workspace = here.id AND found.{key} = wanted::{kind}"
    )


@lru_cache(maxsize=512)
def _sqlite_writing(dialect: Dialect, table: Table, replacing: bool, count: int) -> str:
    row = f"({', '.join('?' * len(table.columns))})"
    return _insert(dialect, table, f"VALUES {', '.join([row] * count)}", replacing)


@lru_cache(maxsize=512)
def _postgres_writing(dialect: Dialect, parts: tuple[tuple[Table, bool], ...]) -> str:
    def value(place: int, column: Column[Any]) -> str:
        if isinstance(column.type, LargeBinary):
            return f"decode(r->>{place}, 'base64')"
        return f"(r->>{place})::{column.type.compile(dialect).partition(' COLLATE')[0]}"

    steps = []
    for table, replacing in parts:
        values = ", ".join(value(place, column) for place, column in enumerate(table.columns))
        steps.append(_insert(dialect, table, f"SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS r", replacing))
    return f"WITH {', '.join(f'step_{number} AS ({step})' for number, step in enumerate(steps))} SELECT"


def _insert(dialect: Dialect, table: Table, rows: str, replacing: bool) -> str:
    names = {column: dialect.identifier_preparer.quote(column.name) for column in table.columns}
    statement = f"INSERT INTO {table.name} ({', '.join(names.values())}) {rows}"
    if not replacing:
        return statement
    key = ", ".join(names[column] for column in table.primary_key)
    rest = ", ".join(f"{name} = excluded.{name}" for column, name in names.items() if not column.primary_key)
    return f"{statement} ON CONFLICT ({key}) DO UPDATE SET {rest}"
