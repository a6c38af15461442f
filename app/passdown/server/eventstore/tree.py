"""Reading the Merkle tree, and the stored entries that are its leaves."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, bindparam, cast, select
from sqlalchemy.exc import OperationalError

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import TREE_LEVEL_KEPT, contents, events, tree
from passdown_domain.events import Entry
from passdown_domain.proofs.leaves import LogDamaged
from passdown_domain.proofs.merkle import Frontier, Subtree

_ENTRIES_AT_ONCE = 128


def _as_declared(column: Any) -> Any:
    """SQLite lets an edit by hand leave text where bytes were. That must read as a changed event, and not crash."""
    return cast(column, LargeBinary) if isinstance(column.type, LargeBinary) else column


_ENVELOPE = events.c["seq", "at", "actor", "subject", "type", "version", "data"]
_HERE = events.c.workspace == bindparam("workspace"), events.c.seq > bindparam("after")
_STORED = (
    select(*map(_as_declared, (*_ENVELOPE, contents.c.salt, contents.c.content, events.c.leaf_hash)))
    .outerjoin_from(events, contents, (contents.c.workspace == events.c.workspace) & (contents.c.seq == events.c.seq))
    .where(*_HERE)
    .order_by(events.c.seq)
    .limit(bindparam("count"))
)
_LEAF_HASHES = (
    select(_as_declared(events.c.leaf_hash)).where(*_HERE, events.c.seq <= bindparam("through")).order_by(events.c.seq)
)
_NODE = select(tree.c.hash).where(*(tree.c[name] == bindparam(name) for name in ("workspace", "level", "position")))


class Stored(NamedTuple):
    """An entry, and the hash that its leaf had when it was written."""

    entry: Entry
    leaf_hash: bytes


def stored_entries(
    connection: Connection, workspace: str, after: int = 0, at_once: int = _ENTRIES_AT_ONCE
) -> Iterator[Stored]:
    """The log in order, in constant memory, with content that nothing has yet checked the reader's right to."""
    count = min(at_once, _ENTRIES_AT_ONCE)
    while rows := _rows(connection, {"workspace": workspace, "after": after, "count": count}):
        yield from (Stored(Entry(*row[:-1]), row[-1]) for row in rows)
        after = rows[-1][0]


def _rows(connection: Connection, span: dict[str, object]) -> Sequence[Any]:
    """In SQLite a flipped bit can leave text that is not UTF-8. That too is a changed event, and not an outage."""
    driver = connection.connection.driver_connection
    try:
        return connection.execute(_STORED, span).all()
    except OperationalError:
        if not isinstance(driver, sqlite3.Connection):
            raise
    driver.text_factory = methodcaller("decode", errors="replace")
    try:
        return connection.execute(_STORED, span).all()
    finally:
        driver.text_factory = str


def subtrees(view: ReadView) -> Subtree:
    return partial(_subtree, view)


def _subtree(view: ReadView, level: int, index: int) -> bytes:
    after, through = index << level, (index + 1) << level
    if level >= TREE_LEVEL_KEPT:
        place = {"workspace": view.workspace, "level": level, "position": index}
        if found := view.execute(_NODE, place).scalar():
            return bytes(found)
    else:
        frontier, span = Frontier(), {"workspace": view.workspace, "after": after, "through": through}
        for leaf_hash in view.execute(_LEAF_HASHES, span).scalars():
            frontier.append(leaf_hash)
        if frontier.size == through - after:
            return frontier.root()
    raise LogDamaged(f"The database lacks hashes of events {after + 1} to {through}. Run `passdown verify --database`.")
