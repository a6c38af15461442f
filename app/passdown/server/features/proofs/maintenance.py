"""Deriving the projections again: to replace them, or to compare them."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from passdown.server.eventstore import maintenance
from passdown.server.eventstore.databases import schema
from passdown.server.eventstore.databases.base import CannotOpen, Connection
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.eventstore.read_view import all_heads
from passdown.server.eventstore.replay import Replay
from passdown.server.eventstore.store import EventStore
from passdown.server.eventstore.tree import stored_entries
from passdown.wire.audit.archive import Progress
from passdown_domain.clock import Now
from passdown_domain.errors import Conflict
from passdown_domain.events import Entry
from passdown_domain.proofs.notes import checkpoint_of
from passdown_domain.workspaces import Head, choose


class ProjectionsDiffer(Conflict):
    """The log is sound, and tables that were derived from it are not."""

    code = "projections_differ"
    tables: list[str]


class Summary(Struct, frozen=True):
    id: str
    name: str
    history: str
    size: int
    root: bytes


def summary(head: Head) -> Summary:
    return Summary(head.id, head.name, head.history, head.seq, checkpoint_of(head).root)


def chosen(connection: Connection, workspace: str | None) -> list[Head]:
    """The workspace that is named, or else all. The log of an earlier release is read as it is."""
    schema.require_known(connection)
    heads = all_heads(connection) if schema.revision_of(connection) else []
    if not heads:
        raise CannotOpen("The database holds no workspace. Check PASSDOWN_HOME and PASSDOWN_DATABASE_URL.")
    return [choose(heads, workspace)] if workspace else heads


def rebuild(store: EventStore, workspace: str | None, progress: Progress) -> list[Summary]:
    """Replace the projections in one transaction. Readers see the old ones until it commits."""
    with store.upgraded(progress) as connection:
        return [summary(store.rebuild(connection, head.id, progress)) for head in chosen(connection, workspace)]


def entries(connection: Connection, head: Head) -> Iterator[tuple[Entry, bytes]]:
    return stored_entries(connection, head.id)


def compare_with_replay(store: EventStore, connection: Connection, head: Head, progress: Progress) -> None:
    """The replay goes into a private, temporary database, so that nothing is written here and no writer waits."""
    if not store.is_current(connection):
        raise CannotOpen(
            "The database has the projections of another release of Passdown. Use that release, "
            "or if it is an earlier one, let `passdown serve` upgrade the database."
        )
    with (
        tempfile.TemporaryDirectory(prefix="passdown-replay-") as folder,
        closing(EventStore(open_database(f"sqlite:///{Path(folder) / 'replay.db'}"), store.projections)) as scratch,
        scratch.upgraded() as replayed,
    ):
        replay = Replay(scratch.create_log(replayed, head.id, Now(0)), storing=True)
        replay.add_all(_hashed_afresh(connection, head, progress), store.projections.prefetch)
        if tables := maintenance.differences(connection, replayed, head.id, store.projections.tables):
            raise ProjectionsDiffer(
                f"replayable: in the workspace {head.name}, these tables differ from a replay of the log: "
                f"{', '.join(tables)}. The log itself is sound, and `passdown rebuild` mends them.",
                tables=tables,
            )


def _hashed_afresh(connection: Connection, head: Head, progress: Progress) -> Iterator[tuple[Entry, bytes]]:
    for entry, _ in stored_entries(connection, head.id):
        yield entry, entry.leaf_hash(head.id)
        progress(entry.seq, head.seq)
