"""Reading one workspace as it stands, or as it stood."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from sqlalchemy import ColumnElement, Connection, Executable, Result, Table, func, select

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.databases.bulk import Row, Scan, read_entries, read_head_row, read_rows, scan_ranges
from passdown.server.eventstore.state_tables import Ref, StateTable
from passdown.server.eventstore.tables import heads
from passdown_domain.clock import Now
from passdown_domain.events import Entry
from passdown_domain.workspaces import Head, time_at

S = TypeVar("S")
T = TypeVar("T")

# Given a table's columns, the conditions on them. It is asked for a state table and for its past.
Where: TypeAlias = Callable[[Any], Iterable[ColumnElement[bool]]]

_PARAMETERS_MAX = 900


def read_head(connection: Connection, workspace: str, *, lock: bool = False) -> Head:
    return _head(read_head_row(connection, workspace, lock))


def head_and_time(
    database: Database, connection: Connection, workspace: str, *, lock: bool = False
) -> tuple[Head, Now]:
    """The clock is read after the lock is taken, so time spent waiting counts against nobody."""
    row = read_head_row(connection, workspace, lock)
    head = _head(row)
    return head, time_at(head, database.now(connection, row[-1]))


def _head(row: Row) -> Head:
    workspace, name, first, *rest, _clock = row
    return Head(workspace, name, bool(first), *rest)


def all_heads(connection: Connection) -> list[Head]:
    return [Head(*row) for row in connection.execute(select(heads).order_by(heads.c.first.desc(), heads.c.name))]


def chunks(items: Iterable[T], size: int = _PARAMETERS_MAX) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


class ReadView:
    """One workspace inside one transaction. A row is loaded once.

    With `as_of`, tables that keep their past answer as they stood after that event, and the others as they stand.
    """

    def __init__(self, connection: Connection, head: Head, now: Now, as_of: int | None = None) -> None:
        self.connection, self.head, self.now, self.as_of = connection, head, now, as_of
        self.workspace = head.id
        self._loaded: defaultdict[StateTable[Any], dict[str, tuple[int, Any] | None]] = defaultdict(dict)
        self._entries: dict[int, Entry] = {}

    @property
    def seq(self) -> int:
        """The last event in view."""
        return self.head.seq if self.as_of is None else self.as_of

    def at(self, seq: int, now: Now) -> "ReadView":
        return ReadView(self.connection, self.head, now, seq)

    def execute(self, statement: Executable, parameters: dict[str, Any] | None = None) -> Result[Any]:
        return self.connection.execute(statement, parameters)

    def get(self, states: StateTable[S], key: str) -> S | None:
        loaded = self._loaded[states]
        if key not in loaded:
            self._load({states: [key]})
        row = loaded[key]
        return row[1] if row else None

    def need(self, states: StateTable[S], key: str) -> S:
        """The state under a key that the log itself has named."""
        state = self.get(states, key)
        if state is None:
            raise LookupError(f"{states.table.name} lacks a row that the log names: rebuild the projections")
        return state

    def get_many(self, states: StateTable[S], keys: Iterable[str]) -> list[S]:
        """The states that exist, in the order of their keys."""
        keys, loaded = list(keys), self._loaded[states]
        for key in keys:
            if key not in loaded:
                self._load({states: keys})
        return [row[1] for key in keys if (row := loaded[key])]

    def prefetch(self, refs: Iterable[Ref], depth: int = 3) -> None:
        """Load rows and those that they lead to, with one statement for each step."""
        wanted: defaultdict[StateTable[Any], set[str]] = defaultdict(set)
        for states, key in refs:
            wanted[states].add(key)
        self._load(wanted)
        further = [
            ref for states in wanted for each in self.get_many(states, wanted[states]) for ref in states.leads_to(each)
        ]
        if further and depth > 1:
            self.prefetch(further, depth - 1)

    def select(self, states: StateTable[S], where: Where, order: str, limit: int, descending: bool = False) -> list[S]:
        """The first states that meet the conditions, in the order of one column."""
        found: list[Any] = []
        for table, in_view in self.sources(states):
            column = table.c[order]
            query = select(column, table.c.state).where(table.c.workspace == self.workspace, *where(table.c), *in_view)
            found += self.execute(query.order_by(column.desc() if descending else column).limit(limit))
        found.sort(key=lambda row: row[0], reverse=descending)
        return [self._decode(states, row[1]) for row in found[:limit]]

    def count(self, states: StateTable[Any], where: Where, order: str, most: int) -> int:
        """How many states meet the conditions. It stops at `most`, going along the index of one column."""
        total = 0
        for table, in_view in self.sources(states):
            column = table.c[order]
            found = select(column).where(table.c.workspace == self.workspace, *where(table.c), *in_view)
            some = found.order_by(column).limit(most).subquery()
            total += self.execute(select(func.count()).select_from(some)).scalar_one()
        return min(total, most)

    def scan(self, scan: Scan, ranges: Sequence[tuple[str, str]], each: int, in_all: int) -> Sequence[Row]:
        """The first rows of several ranges of an index, as the table stands now."""
        return scan_ranges(self.connection, self.workspace, scan, ranges, each, in_all)

    def keys_starting_with(self, states: StateTable[Any], start: str, after: str, limit: int) -> list[str]:
        found = self.select(states, lambda c: [c.key >= start, c.key > after, c.key < f"{start}~"], "key", limit)
        return list(map(states.key, found))

    def entries(self, seqs: Iterable[int]) -> dict[int, Entry]:
        """Events by position, with content that nothing has yet checked the reader's right to."""
        wanted = set(seqs)
        return {row[0]: Entry(*row) for row in read_entries(self.connection, self.workspace, wanted)} if wanted else {}

    def entry(self, seq: int) -> Entry:
        """One such entry that many in a batch may need. It is loaded once."""
        if seq not in self._entries:
            self._entries |= self.entries([seq])
        return self._entries[seq]

    def sources(self, states: StateTable[S]) -> Sequence[tuple[Table, Sequence[ColumnElement[bool]]]]:
        """The tables that hold the states, each with the conditions for those that are in view."""
        if self.as_of is None or states.past is None:
            return [(states.table, [])]
        return [
            (states.table, [states.table.c.since <= self.as_of]),
            (states.past, [states.past.c.since <= self.as_of, states.past.c.until > self.as_of]),
        ]

    def _load(self, wanted: Mapping[StateTable[Any], Iterable[str]]) -> None:
        missing = {
            states: some for states, keys in wanted.items() if (some := set(keys).difference(self._loaded[states]))
        }
        if not missing:
            return
        tables = list(missing)
        rows = read_rows(self.connection, self.workspace, {states.table: missing[states] for states in tables})
        for states in tables:
            self._loaded[states].update(dict.fromkeys(missing[states]))
        for place, key, since, state in rows:
            states = tables[place]
            if self.as_of is not None and states.past is not None and since > self.as_of:
                self._loaded[states][key] = self._earlier(states, states.past, key)
            else:
                self._loaded[states][key] = since, self._decode(states, state)

    def _earlier(self, states: StateTable[S], past: Table, key: str) -> tuple[int, S] | None:
        query = select(past.c.since, past.c.state).where(
            past.c.workspace == self.workspace, past.c.key == key, past.c.until > self.seq
        )
        row = self.connection.execute(query.order_by(past.c.until).limit(1)).first()
        return (row.since, self._decode(states, row.state)) if row and row.since <= self.seq else None

    def _decode(self, states: StateTable[S], stored: bytes) -> S:
        state: S = states.decode(stored)
        return state if self.as_of is None else states.rewind(self, state)


def current_view(database: Database, connection: Connection, workspace: str) -> ReadView:
    return ReadView(connection, *head_and_time(database, connection, workspace))


def page_conditions(
    c: Any, order: str, beyond: int | None, descending: bool, **equal: object
) -> Iterator[ColumnElement[bool]]:
    """The conditions for a page: past a position in one column, and equal in the others that are given."""
    yield from (c[name] == value for name, value in equal.items() if value is not None)
    if beyond is not None:
        yield c[order] < beyond if descending else c[order] > beyond
