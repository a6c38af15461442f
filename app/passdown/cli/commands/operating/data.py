"""Commands that work on the database directly. The server is imported only when one of them runs."""

import os
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli.commands.operating.server import opened
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import table
from passdown.cli.support.progress import progress
from passdown.cli.support.stopping import unwinding_on_signals
from passdown.server.settings import Settings
from passdown_domain.errors import Conflict, Refusal
from passdown_domain.text import printable

if TYPE_CHECKING:
    from passdown.server.features.proofs.maintenance import Summary
    from passdown.wire.audit.archive import Purpose

_RESTORED = """\
Warning: all that happened after the backup is lost, and that includes revocations.
  Tokens that were revoked or rotated since work again, and text that was withdrawn since is shown again.
  Revoke, rotate and withdraw them again before others can reach the server, and the signing key too.
  Tokens that were made since no longer work. `passdown admin recover` makes a new one for an admin.
Tell those who verify the log, since they must now run `passdown verify --accept-restore`."""
_TWO_SERVERS = (
    "Two servers that hold one workspace give out the same leases and fences, so two holders could each have the "
    "same number."
)

_source = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
_target = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
_force = click.option("--force", is_flag=True, help="Replace the file if it exists.")
_workspace = click.option("--workspace", help="Its name or id. [default: all]")


@command()
@_workspace
def rebuild(context: CommandContext, workspace: str | None) -> None:
    """Rebuild every derived table from the log.

    \b
      passdown rebuild
      passdown rebuild --workspace default

    Reads go on and writes wait meanwhile. If it is interrupted, nothing has changed.
    """
    from passdown.server.features.proofs import maintenance

    with opened() as store, progress("Rebuilding") as shown, _all_or_nothing():
        rebuilt = maintenance.rebuild(store, workspace, shown)
    context.show({"workspaces": rebuilt}, lambda _: _listed("Rebuilt the projections.", rebuilt))


@command()
@_target
@_workspace
@_force
def export(context: CommandContext, file: Path, workspace: str | None, force: bool) -> None:
    """Write the log as JSON Lines. Use it to move to another database, or to verify offline.

    \b
      passdown export move.jsonl
      passdown export billing.jsonl --workspace billing

    The file holds token hashes and withdrawn text. Before a move, stop the server.
    """
    _write(context, file, "export", workspace, force)


@command()
@_target
@_force
def backup(context: CommandContext, file: Path, force: bool) -> None:
    """Save every workspace to a file, while the server runs.

    \b
      passdown backup /backups/monday.jsonl --force

    The file holds token hashes and withdrawn text, and not the signing key.
    """
    _write(context, file, "backup", None, force)


@command("import")
@_source
def import_(context: CommandContext, file: Path) -> None:
    """Add the workspaces of an export. Their roots, tokens and leases stay the same.

    \b
      export PASSDOWN_DATABASE_URL=postgresql://passdown@db.example.org/passdown
      passdown import move.jsonl

    To move a server, import into the new database before `passdown serve` first runs on it.
    """
    from passdown.server.features.proofs import archives

    with opened(existing=False) as store, progress("Importing") as shown, _all_or_nothing():
        loaded = archives.import_file(store, file, shown)
    context.show({"workspaces": loaded.workspaces}, lambda _: _listed(f"Imported {file}.", loaded.workspaces))
    context.note(f"Warning: the server that this came from must never serve these workspaces again. {_TWO_SERVERS}")
    _note_webhooks(context, loaded.webhooks_disconnected)


@command()
@_source
@click.option("--replace", is_flag=True, help="Replace all that the database holds, after saving it in PASSDOWN_HOME.")
@click.option("--drop", metavar="WORKSPACE", multiple=True, help="Drop this one, which the file lacks; repeatable.")
@unwinding_on_signals()
def restore(context: CommandContext, file: Path, replace: bool, drop: tuple[str, ...]) -> None:
    """Go back to a backup. Every lease ends, and a new history starts. Stop the server first.

    \b
      passdown restore /backups/monday.jsonl
      passdown restore /backups/monday.jsonl --replace
    """
    from passdown.server.features.proofs import archives
    from passdown.signing import KeyFile

    if drop and not replace:
        raise click.UsageError("--drop goes with --replace.")
    settings = Settings.from_environment()
    kept = settings.home / f"replaced-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl" if replace else None
    with opened(existing=False) as store, progress("Restoring") as shown, _all_or_nothing():
        loaded = archives.restore_file(store, KeyFile(settings.signing_key_file), file, kept, shown, drop)
    heading = f"Restored {file}. Leases that were ended: {loaded.leases_ended:,}."
    heading += f" What it replaced is in {loaded.replaced_file}." if loaded.replaced_file else ""
    context.show(loaded, lambda _: _listed(heading, loaded.workspaces))
    context.note(_RESTORED)
    _note_webhooks(context, loaded.webhooks_disconnected)


def _note_webhooks(context: CommandContext, disconnected: int) -> None:
    if disconnected:
        context.note(
            f"Webhooks that will send nothing, since no file holds their addresses: {disconnected:,}. "
            "`passdown webhook list` shows them. Remove each, and add it again."
        )


@unwinding_on_signals()
def _write(context: CommandContext, file: Path, purpose: "Purpose", workspace: str | None, force: bool) -> None:
    from passdown.server.eventstore.maintenance import in_use
    from passdown.server.features.proofs import archives
    from passdown.signing import KeyFile

    if str(file) == "-" or (file.exists() and not file.is_file()):
        raise click.UsageError("Name a regular file. It holds private text, and must never be half-written.")
    keys = KeyFile(Settings.from_environment().signing_key_file)
    if file.exists() and file.stat().st_size:
        _require_replaceable(file, force)
    with opened() as store, progress("Writing") as shown:
        served = purpose == "export" and in_use(store.database)
        written = archives.write(store.database, keys, file.resolve(), purpose, workspace, shown)
    context.show(written, lambda _: _listed(f"Wrote {file}. Keep it private.", written.workspaces))
    if served:
        context.note(
            "Warning: the database is in use, so a server may be running, and its later writes are not in the file. "
            f"To move, stop it and export again. {_TWO_SERVERS}"
        )
    if written.unsigned:
        context.note(
            f"Warning: {keys.path} lacks the key of {', '.join(written.unsigned)}. "
            "The file is not signed, so it can be loaded but not verified."
        )


def _require_replaceable(file: Path, force: bool) -> None:
    """Even by force, a slip of the hand must not put an export in the place of the database or the key."""
    from passdown.wire.audit import archive

    try:
        with archive.reading(file):
            pass
    except Refusal:
        raise Conflict(f"{file} exists, and is not an export or a backup. Choose another name.") from None
    if not force:
        raise Conflict(f"{file} exists. Choose another name, or add --force.")


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.status < 500:  # A connection that is lost in COMMIT leaves the outcome unknown.
            refusal.add_note("Nothing was changed.")
        raise


def _listed(heading: str, workspaces: Iterable["Summary"]) -> str:
    rows = [(each.name, each.id, f"{each.size:,}", b64encode(each.root).decode()) for each in workspaces]
    return f"{printable(heading)}\n{table(('WORKSPACE', 'ID', 'EVENTS', 'ROOT'), rows)}"
