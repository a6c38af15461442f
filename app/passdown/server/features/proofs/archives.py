"""Exports and backups, and the two ways of reading one into a database. Each is all or nothing."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from passdown.private_files import replacing
from passdown.server.eventstore import maintenance
from passdown.server.eventstore.databases import schema
from passdown.server.eventstore.databases.base import Connection, Database
from passdown.server.eventstore.read_view import all_heads, current_view
from passdown.server.eventstore.replay import Replay, checked_event
from passdown.server.eventstore.store import EventStore
from passdown.server.eventstore.tree import stored_entries
from passdown.server.features.leases.projection import overdue_leases, valid_leases
from passdown.server.features.proofs.maintenance import Summary, chosen, summary
from passdown.server.features.proofs.signing_keys import signed_checkpoint
from passdown.server.features.webhooks.projection import webhooks_after
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.tokens import find_token
from passdown.signing import KeyFile, check_signature
from passdown.wire.audit import archive
from passdown_domain import ids
from passdown_domain.access import OPERATOR
from passdown_domain.clock import Now
from passdown_domain.errors import Conflict
from passdown_domain.events import Event
from passdown_domain.proofs.keys import CannotSign
from passdown_domain.proofs.leaves import Chain, LogDamaged
from passdown_domain.proofs.notes import checkpoint_of
from passdown_domain.proofs.restores import end_restored, require_none_lost, restore
from passdown_domain.proofs.verification import Trust, Verifier
from passdown_domain.workspaces import Head, WorkspaceCreated

_LEASES_AT_ONCE = 500
_AFRESH = "Import into an empty database, before `passdown serve` first runs on it"


class Written(Struct, frozen=True):
    """`unsigned` names the workspaces whose key was not at hand."""

    file: str
    workspaces: list[Summary]
    unsigned: list[str]


class Loaded(Struct, frozen=True):
    """`replaced_file` holds what a restore replaced."""

    workspaces: list[Summary]
    leases_ended: int = 0
    replaced_file: str | None = None
    webhooks_disconnected: int = 0


def write(
    database: Database,
    keys: KeyFile,
    path: Path,
    purpose: archive.Purpose,
    workspace: str | None,
    progress: archive.Progress,
) -> Written:
    """Write one workspace or all, as one snapshot has them. No writer waits for this."""
    if maintenance.is_part_of(database, path) or path == keys.path.resolve():
        raise Conflict(f"{path} is a name that the server uses for its own files. Choose another.")
    with database.reading() as connection:
        heads = chosen(connection, workspace)
        unsigned = _write(database, connection, keys, path, purpose, heads, progress)
    return Written(str(path), [summary(head) for head in heads], unsigned)


def import_file(store: EventStore, path: Path, progress: archive.Progress) -> Loaded:
    """Add an export's workspaces, event for event."""
    with store.upgraded(progress) as connection, archive.reading(path) as reader:
        if reader.header.purpose == "backup":
            raise Conflict(
                "this is a backup, and its log may have gone on since. `passdown restore` takes it, "
                "and makes sure that no fence is given out twice."
            )
        loaded = [_load(store, connection, section, progress) for section in reader.sections()]
        return Loaded([summary(head) for head in loaded], webhooks_disconnected=_webhooks(store, connection, loaded))


def restore_file(
    store: EventStore,
    keys: KeyFile,
    path: Path,
    keep_replaced_in: Path | None,
    progress: archive.Progress,
    dropping: Collection[str] = (),
) -> Loaded:
    """Make a backup the whole of the database, and start a new history in each of its workspaces.

    `dropping` has the names or ids of the workspaces that may go although the file has none in their place.
    """
    if keep_replaced_in and maintenance.in_use(store.database):
        raise Conflict(
            "The database is in use, and a running server would not notice that its log was replaced. "
            "Stop every server and close other connections, or restore into a new database."
        )
    with store.database.writing(maintenance=True) as connection, ExitStack() as unless_done:
        schema.require_known(connection)
        replaced = all_heads(connection) if schema.revision_of(connection) else []
        if replaced and not keep_replaced_in:
            raise Conflict(
                f"The database already holds the workspace {replaced[0].name}. Restore into an empty one, "
                "or add --replace, which first saves what it replaces."
            )
        kept = keep_replaced_in if replaced else None
        if kept:
            _write(store.database, connection, keys, kept, "backup", replaced, progress, checked=False)
            unless_done.callback(kept.unlink)
            maintenance.drop_tables(connection)
        store.upgrade(connection)
        with archive.reading(path) as reader:
            loaded = [_load(store, connection, section, progress) for section in reader.sections()]
        require_none_lost(replaced, loaded, dropping)
        fences = {head.id: head.fence for head in replaced}
        ended = sum(_start_history(store, connection, head.id, fences.get(head.id, 0)) for head in loaded)
        unless_done.pop_all()
        workspaces = [summary(head) for head in all_heads(connection)]
        return Loaded(workspaces, ended, str(kept) if kept else None, _webhooks(store, connection, loaded))


def _webhooks(store: EventStore, connection: Connection, heads: Sequence[Head]) -> int:
    return sum(len(webhooks_after(current_view(store.database, connection, head.id))) for head in heads)


def _write(
    database: Database,
    connection: Connection,
    keys: KeyFile,
    path: Path,
    purpose: archive.Purpose,
    heads: Sequence[Head],
    progress: archive.Progress,
    checked: bool = True,
) -> list[str]:
    """Returns the workspaces that could not be signed.

    A damaged log is refused now, and not on the day of the restore. One that is being replaced is kept as it is.
    """
    unsigned = []
    with replacing(path) as file:
        file.write(archive.encoded(archive.Header(archive.FORMAT, purpose, len(heads))))
        for head in heads:
            file.write(archive.encoded(archive.Opening(head.id, head.seq)))
            chain, root, note = Chain(head.id), b"", None
            for entry, leaf_hash in stored_entries(connection, head.id):
                if checked:
                    chain.add(entry.leaf(head.id), leaf_hash)
                file.write(archive.encoded(archive.event_line(entry, leaf_hash)))
                progress(entry.seq, head.seq)
            with suppress(CannotSign, LogDamaged):
                root = checkpoint_of(head).root
                note = signed_checkpoint(current_view(database, connection, head.id), keys)
            if checked:
                chain.close(head.seq, root)
            unsigned += [] if note else [head.name]
            file.write(archive.encoded(archive.Closing(head.history, head.seq, root, note)))
    return unsigned


def _load(store: EventStore, connection: Connection, section: archive.Section, progress: archive.Progress) -> Head:
    present = all_heads(connection)
    if same := next((head for head in present if head.id == section.workspace), None):
        raise Conflict(f"the workspace {same.name} ({same.id}) exists already. {_AFRESH}.")
    uow = store.create_log(connection, section.workspace, Now(0))
    verifier, replay = Verifier(section.workspace, check_signature), Replay(uow, storing=True)
    for entry, leaf_hash in section.entries():
        verifier.add(entry.leaf(section.workspace), leaf_hash, entry.salt, entry.content)
        event = checked_event(entry)
        if present:
            _require_room(connection, present, event)
        replay.add(entry, leaf_hash, event)
        progress(entry.seq, section.size)
    verifier.finish(section.checkpoint, section.note, Trust())
    replay.flush()
    return uow.head


def _require_room(connection: Connection, present: Sequence[Head], event: Event) -> None:
    if isinstance(event, WorkspaceCreated) and event.first and present[0].first:
        raise Conflict(
            f"{event.name} was the first workspace of its server, and this database has a first one, "
            f"{present[0].name}, whose admins alone make workspaces. {_AFRESH}."
        )
    token_hash = getattr(getattr(event, "content", None), "token_hash", None)
    if token_hash and (found := find_token(connection, token_hash)):
        raise Conflict(
            f"this event makes a token that {found[1].name} has in the workspace {found[0]}, "
            f"and a token belongs to one workspace for ever. {_AFRESH}."
        )


def _start_history(store: EventStore, connection: Connection, workspace: str, replaced_fence: int) -> int:
    """Record the restore, end every lease, and say how many there were."""
    ended = 0
    with store.locked(connection, workspace) as uow:
        uow.emit(OPERATOR, restore(uow.head, new_id(ids.HISTORY), uow.now, replaced_fence))
        while open_leases := overdue_leases(uow, _LEASES_AT_ONCE) or valid_leases(uow, _LEASES_AT_ONCE):
            uow.emit(OPERATOR, *(end_restored(lease, uow.now) for lease in open_leases))
            uow.flush()
            ended += len(open_leases)
    return ended
