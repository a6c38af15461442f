"""The event store: a database, and the projections that this release keeps in it."""

from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy import Connection, delete, insert, select

from passdown.server.eventstore.databases import schema
from passdown.server.eventstore.databases.base import CannotOpen, Database
from passdown.server.eventstore.databases.bulk import prepare_to_empty
from passdown.server.eventstore.projections import UPGRADES, Projections
from passdown.server.eventstore.read_view import all_heads, head_and_time, read_head
from passdown.server.eventstore.replay import Replay
from passdown.server.eventstore.tables import projection_versions
from passdown.server.eventstore.tree import stored_entries
from passdown.server.eventstore.unit_of_work import UnitOfWork, start_log
from passdown.wire.audit.archive import Progress
from passdown_domain.access import SERVER
from passdown_domain.clock import Now
from passdown_domain.events import Entry
from passdown_domain.proofs.leaves import require_as_written, require_whole
from passdown_domain.proofs.merkle import Frontier
from passdown_domain.proofs.notes import checkpoint_of
from passdown_domain.workspaces import LOG_FORMAT, Head, LogUpgraded, notice_step

log = structlog.get_logger()


def silent(done: int, total: int) -> None:
    pass


class EventStore:
    def __init__(self, database: Database, projections: Projections) -> None:
        self.database, self.projections = database, projections
        self._upgraded_histories: set[str] = set()  # Spares each write a look at what is settled for ever.
        # Versions only rise, so their sum tells releases apart. Triggers hold it against the stored one at each write.
        database.format = f"{schema.REVISION}/{sum(projections.versions.values())}"

    def close(self) -> None:
        self.database.close()

    def create_log(self, connection: Connection, workspace: str, now: Now) -> UnitOfWork:
        return start_log(connection, workspace, now, self.projections.handlers_of)

    @contextmanager
    def locked(self, connection: Connection, workspace: str) -> Iterator[UnitOfWork]:
        """Take a workspace's lock, and store what was emitted under it."""
        head, now = head_and_time(self.database, connection, workspace, lock=True)
        uow = UnitOfWork(connection, head, now, self.projections.handlers_of)
        if stepped := notice_step(head, uow.now):
            uow.emit(SERVER, stepped)
        yield uow
        if uow.seq > head.seq and head.history not in self._upgraded_histories:
            self._record_upgrade(uow, head)
        uow.flush()

    def _record_upgrade(self, uow: UnitOfWork, before: Head) -> None:
        """An upgrade or an import leaves a log as it is. Its first write then says where the earlier format ends."""
        if uow.get(UPGRADES, str(LOG_FORMAT)):
            self._upgraded_histories.add(before.history)
        else:
            uow.emit(SERVER, LogUpgraded(format=LOG_FORMAT, after=before.seq))

    def is_current(self, connection: Connection) -> bool:
        """Whether the schema and the projections are those of this release."""
        return schema.is_current(connection) and _stored_versions(connection) == self.projections.versions

    @contextmanager
    def upgraded(self, progress: Progress = silent) -> Iterator[Connection]:
        """A transaction for maintenance, which starts by bringing the database to this release."""
        with self.database.writing(maintenance=True) as connection:
            self.upgrade(connection, progress)
            yield connection

    def upgrade(self, connection: Connection, progress: Progress = silent) -> None:
        """Migrate the schema, and replay the log into each projection that is new or changed.

        All of it is in the caller's transaction, so a process that is killed meanwhile has changed nothing. A database
        that is another application's, or that a later release has upgraded, is refused.
        """
        schema.require_known(connection)
        if self.is_current(connection):
            return
        if schema.revision_of(connection):
            self.database.exclude_others(connection)
        else:
            schema.require_unicode(connection)
        schema.migrate(connection)
        stored, ours = _stored_versions(connection), self.projections.versions
        if newer := sorted(name for name, version in stored.items() if version > ours.get(name, 0)):
            raise CannotOpen(
                f"The database has the projection {newer[0]} in a version that is newer than this release of "
                "Passdown. Upgrade Passdown; the database was not changed."
            )
        connection.execute(delete(projection_versions))
        connection.execute(insert(projection_versions).values(list(ours.items())))
        if outdated := [each for each in self.projections if each.is_outdated(stored)]:
            _recreate(connection, Projections(outdated), progress)

    def rebuild(self, connection: Connection, workspace: str, progress: Progress = silent) -> Head:
        """Discard a workspace's projections and derive them again, all in the caller's transaction."""
        head = read_head(connection, workspace, lock=True)
        alone = len(all_heads(connection)) == 1  # SQLite empties a whole table far sooner than it deletes each row.
        prepare_to_empty(connection, self.projections.tables)
        for table in self.projections.tables:
            connection.execute(delete(table) if alone else delete(table).where(table.c.workspace == workspace))
        return _replay(connection, head, self.projections, progress)


def _stored_versions(connection: Connection) -> dict[str, int]:
    return {row.name: row.version for row in connection.execute(select(projection_versions))}


def _recreate(connection: Connection, projections: Projections, progress: Progress) -> None:
    """Make the tables anew, as the code now declares them, and fill them. So a projection needs no migration."""
    for table in projections.tables:
        schema.require_droppable(connection, table)
        table.drop(connection, checkfirst=True)
        table.create(connection)
    for head in all_heads(connection):
        log.info("replaying the log", workspace=head.id, events=head.seq, projections=list(projections.versions))
        _replay(connection, head, projections, progress)


def _replay(connection: Connection, head: Head, projections: Projections, progress: Progress) -> Head:
    """A log that has changed is refused. A new tree over it would hide the change, and the server would sign that."""
    uow = UnitOfWork(connection, Head(head.id), Now(head.at, head.lag), projections.handlers_of)
    Replay(uow, storing=False).add_all(_intact(connection, head, progress), projections.prefetch)
    require_whole(Frontier.from_bytes(uow.head.frontier), head.seq, checkpoint_of(head).root)
    return uow.head


def _intact(connection: Connection, head: Head, progress: Progress) -> Iterator[tuple[Entry, bytes]]:
    for seq, (entry, written_hash) in enumerate(stored_entries(connection, head.id), 1):
        require_as_written(seq, entry.seq, entry.leaf_hash(head.id), written_hash)
        yield entry, written_hash
        progress(seq, head.seq)
