"""Deriving the projections again: to replace them, or to compare them."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from passdown.server.eventstore import projections
from passdown.server.eventstore import tree as proofs
from passdown.server.eventstore.databases import maintenance, schema
from passdown.server.eventstore.databases.base import CannotOpen, Connection, Database, open_database
from passdown.server.eventstore.read_view import all_heads
from passdown.server.eventstore.replay import Replay
from passdown.server.eventstore.unit_of_work import start_log
from passdown.wire.archive import Progress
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
    """The workspace that is named, or else all. A reader cannot migrate, so another release's schema is refused."""
    if schema.revision_of(connection) is None or (schema.is_current(connection) and not all_heads(connection)):
        raise CannotOpen("The database holds no workspace. Check PASSDOWN_HOME and PASSDOWN_DATABASE_URL.")
    if not schema.is_current(connection):
        raise CannotOpen(
            "The database has the schema of another release of Passdown. Use that release, "
            "or if it is an earlier one, let `passdown serve` upgrade the database."
        )
    heads = all_heads(connection)
    return [choose(heads, workspace)] if workspace else heads


def rebuild(database: Database, workspace: str | None, progress: Progress) -> list[Summary]:
    """Replace the projections in one transaction. Readers see the old ones until it commits."""
    with database.writing(maintenance=True) as connection:
        schema.migrate(connection)
        return [summary(projections.rebuild(connection, head.id, progress)) for head in chosen(connection, workspace)]


def entries(connection: Connection, head: Head) -> Iterator[tuple[Entry, bytes]]:
    return proofs.stored(connection, head.id)


def compare_with_replay(connection: Connection, head: Head, progress: Progress) -> None:
    """The replay goes into a private, temporary database, so that nothing is written here and no writer waits."""
    with (
        tempfile.TemporaryDirectory(prefix="passdown-replay-") as folder,
        closing(open_database(f"sqlite:///{Path(folder) / 'replay.db'}")) as scratch,
        scratch.writing(maintenance=True) as replayed,
    ):
        schema.migrate(replayed)
        replay = Replay(start_log(replayed, head.id, Now(0), projections.handlers_of), storing=True)
        replay.add_all(_hashed_afresh(connection, head, progress), projections.wanted_by)
        if tables := maintenance.differences(connection, replayed, head.id):
            raise ProjectionsDiffer(
                f"replayable: in the workspace {head.name}, these tables differ from a replay of the log: "
                f"{', '.join(tables)}. The log itself is sound, and `passdown rebuild` mends them.",
                tables=tables,
            )


def _hashed_afresh(connection: Connection, head: Head, progress: Progress) -> Iterator[tuple[Entry, bytes]]:
    for entry, _ in proofs.stored(connection, head.id):
        yield entry, entry.leaf_hash(head.id)
        progress(entry.seq, head.seq)
