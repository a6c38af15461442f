"""Writing to one workspace: appending events and projecting them, inside a transaction that holds its lock."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from msgspec.structs import asdict, astuple, replace
from sqlalchemy import Connection, Executable, Result, Table, insert

from passdown.server.eventstore.databases.bulk import Row, Scan, write_rows
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.tables import TREE_LEVEL_KEPT, contents, events, heads, mentions, sequels, tree
from passdown_domain.clock import Now
from passdown_domain.events import SALT_BYTES, Entry, Event, Stamp, encode
from passdown_domain.proofs.merkle import Frontier
from passdown_domain.workspaces import Head

S = TypeVar("S")
E = TypeVar("E", bound=Event)

Handler: TypeAlias = Callable[["UnitOfWork", E, Stamp], None]

_PENDING_BYTES = 2**23  # A full batch of the largest texts would pass what PostgreSQL takes in one value.


@cache
def _in_order(table: Table) -> Callable[[dict[str, Any]], Row]:
    return itemgetter(*table.columns.keys())


class UnitOfWork(ReadView):
    """Changes gather in memory, where later reads see them, and `flush` writes them together."""

    def __init__(
        self,
        connection: Connection,
        head: Head,
        now: Now,
        handlers: Callable[[type[Event]], Sequence[Handler[Any]]],
    ) -> None:
        super().__init__(connection, head, now)
        self._created: list[UnitOfWork] = []
        self._handlers = handlers
        self._stored_head = head
        self._frontier = Frontier.from_bytes(head.frontier)
        self._content_bytes = 0
        self._appended: dict[int, Entry] = {}
        self._inserts: defaultdict[Table, list[Row]] = defaultdict(list)
        self._changed: defaultdict[StateTable[Any], dict[str, bool]] = defaultdict(dict)  # Whether the row is new.
        self._replaced: list[tuple[StateTable[Any], Any]] = []

    def emit(self, actor: str, *happened: Event) -> None:
        """Append events and project them."""
        for event in happened:
            data, content = encode(event)
            salt = None if content is None else os.urandom(SALT_BYTES)
            position = self.head.seq + 1
            subject = event.subjects[0]
            entry = Entry(position, self.now.wall, actor, subject, event.TYPE, event.VERSION, data, salt, content)
            self.append(entry, entry.leaf_hash(self.workspace), event)

    def append(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        """Store an entry exactly as it is, and project it."""
        *envelope, salt, content = astuple(entry)
        self.project(entry, leaf_hash, event)
        self._inserts[events].append((self.workspace, *envelope, leaf_hash))
        if content is not None:
            self._inserts[contents].append((self.workspace, entry.seq, salt, content))
            self._content_bytes += len(content)
            if self._content_bytes > _PENDING_BYTES:
                self._write_pending()

    def project(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        """Derive all that follows from the next entry of the log. The caller vouches for its hash."""
        head = self.head
        self.head = replace(head, seq=entry.seq, at=entry.at, lag=head.lag + max(0, head.at - entry.at))
        self._appended[entry.seq] = entry
        self._replaced.clear()
        for level, position, subtree in self._frontier.append(leaf_hash)[TREE_LEVEL_KEPT:]:
            self.insert(tree, level=level, position=position, hash=subtree)
        for subject in event.subjects[1:]:
            self.insert(mentions, subject=subject, seq=entry.seq)
        if origin := event.subjects_at:
            self.insert(sequels, seq=entry.seq, origin=origin)
        stamp = Stamp(entry.seq, Now(entry.at, self.head.lag), entry.actor)
        for handler in self._handlers(type(event)):
            handler(self, event, stamp)

    def create_workspace(self, workspace: str) -> "UnitOfWork":
        """Start another workspace's log in the same transaction."""
        uow = start_log(self.connection, workspace, Now(self.now.wall), self._handlers)
        self._created.append(uow)
        return uow

    def add(self, states: StateTable[S], state: S) -> None:
        """Keep a state whose key is known to be new, without looking for it."""
        self._loaded[states].setdefault(states.key(state), None)
        self.put(states, state)

    def put(self, states: StateTable[S], state: S) -> None:
        key, seq = states.key(state), self.head.seq
        if self.get(states, key) == state:
            return
        before = self._loaded[states][key]
        if before and states.past is not None and before[0] < seq:
            self._inserts[states.past].append(states.past_row(self.workspace, key, before[0], seq, before[1]))
            self._replaced.append((states, before[1]))
        self._loaded[states][key] = seq, state
        self._changed[states].setdefault(key, before is None)

    def amend(self, states: StateTable[S], state: S) -> None:
        """Change a state and keep no copy of the old one. The table's `rewind` undoes this for readers of the past."""
        key, loaded = states.key(state), self._loaded[states]
        row = loaded[key]
        assert row, "only a state that was read can be amended"
        loaded[key] = row[0], state
        self._changed[states].setdefault(key, False)

    def changes(self, states: StateTable[S]) -> list[tuple[S, S]]:
        """What the latest event has changed in a table that keeps its past: each state as it was, and as it is."""
        return [(old, self.need(states, states.key(old))) for table, old in self._replaced if table is states]

    def insert(self, table: Table, **row: Any) -> None:
        """Add a row to a table of this workspace that is only ever added to."""
        row["workspace"] = self.workspace
        self._inserts[table].append(_in_order(table)(row))

    def forget(self, states: StateTable[S]) -> None:
        """Load a table's rows afresh, after a statement has changed them."""
        self._write_pending()
        self._loaded[states].clear()

    def entries(self, seqs: Iterable[int]) -> dict[int, Entry]:
        seqs = set(seqs)
        return super().entries(seqs - self._appended.keys()) | {
            seq: self._appended[seq] for seq in seqs if seq in self._appended
        }

    def execute(self, statement: Executable, parameters: dict[str, Any] | None = None) -> Result[Any]:
        """Run a statement that sees every change made so far."""
        self._write_pending()
        return super().execute(statement, parameters)

    def scan(self, scan: Scan, ranges: Sequence[tuple[str, str]], each: int, in_all: int) -> Sequence[Row]:
        self._write_pending()
        return super().scan(scan, ranges, each, in_all)

    def _write_pending(self, *, with_head: bool = False) -> None:
        changed: defaultdict[Table, list[Row]] = defaultdict(list)
        for states, keys in self._changed.items():
            loaded = self._loaded[states]
            for key, is_new in keys.items():
                since, state = loaded[key] or (0, None)
                rows = (self._inserts if is_new else changed)[states.table]
                rows.append(states.row(self.workspace, key, since, state))
        if with_head and self.head != self._stored_head:
            self._stored_head = self.head = replace(self.head, frontier=self._frontier.to_bytes())
            changed[heads].append(astuple(self.head))
        write_rows(self.connection, self._inserts, changed)
        self._changed.clear()
        self._inserts.clear()
        self._content_bytes = 0

    def flush(self) -> None:
        """Write all that is pending and the head, and let go of the memory. The transaction stays open."""
        for uow in self._created:
            uow.flush()
        self._write_pending(with_head=True)
        self._loaded.clear()
        self._appended.clear()


def start_log(
    connection: Connection,
    workspace: str,
    now: Now,
    handlers: Callable[[type[Event]], Sequence[Handler[Any]]],
) -> UnitOfWork:
    head = Head(workspace)
    connection.execute(insert(heads), asdict(head))
    return UnitOfWork(connection, head, now, handlers)
