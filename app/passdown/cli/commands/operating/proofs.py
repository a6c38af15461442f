"""`verify`, and the checkpoints and proofs that other tools can check."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli.commands.operating.server import opened
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import listing
from passdown.cli.support.progress import progress
from passdown.cli.support.stopping import unwinding_on_signals
from passdown.server.settings import Settings
from passdown_domain.text import printable

if TYPE_CHECKING:
    from passdown.server.eventstore.databases.base import Connection
    from passdown.server.eventstore.store import EventStore
    from passdown_domain.proofs.verification import Trust, Verified
    from passdown_domain.workspaces import Head


@command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--database", is_flag=True, help="Read the database itself, and compare its projections with a replay.")
@click.option("--workspace", help="With --database, its name or id. [default: all]")
@click.option("--key", help="Require this verifier key, or a successor that it endorsed.")
@click.option("--accept-restore", is_flag=True, help="Go on from a restore that the operator has confirmed.")
@click.option("--accept-key", is_flag=True, help="Trust a new key that the old one did not endorse.")
@click.option("--forget", is_flag=True, help="Discard what was verified before, and trust the log as it is now.")
def verify(
    context: CommandContext, file: Path | None, database: bool, workspace: str | None, key: str | None, **consent: bool
) -> None:
    """Check that history has not changed. It reads the server, an export or backup FILE, or the database.

    \b
      passdown verify
      passdown verify /backups/monday.jsonl
      passdown verify --database

    The tree is computed here from every event, and held against the signed checkpoint and against what this
    machine verified before.
    """
    from passdown.client import verifying
    from passdown_domain.proofs.notes import public_key_of
    from passdown_domain.proofs.verification import Trust

    if file and database:
        raise click.UsageError("Give a file or --database, not both.")
    if workspace and not database:
        raise click.UsageError("--workspace goes with --database. On a server, your token says which it is.")
    if key and database:
        raise click.UsageError("--key checks a signature, which a server or a file has and the database has not.")
    trust = Trust(key=None if key is None else public_key_of(key), **consent)
    if database:
        from passdown.server.features.proofs import maintenance

        with unwinding_on_signals(), opened() as store, store.database.reading() as connection:
            heads = maintenance.chosen(connection, workspace)
            found = [_verify_stored(store, connection, head, trust) for head in heads]
    else:
        with progress("Verifying") as shown:
            found = (
                verifying.verify_file(file, trust, shown)
                if file
                else [verifying.verify_server(context.client, trust, shown)]
            )
    compared = "\nThe projections equal a replay of the log." if database else ""
    context.show(
        {"workspaces": found, "projections_compared": database},
        lambda _: "\n".join(line for each in found for line in _report(each)) + compared,
    )


def _verify_stored(store: "EventStore", connection: "Connection", head: "Head", trust: "Trust") -> "Verified":
    from passdown.client.verifying import leaves_of, verify_log
    from passdown.server.features.proofs import maintenance
    from passdown_domain.proofs.notes import checkpoint_of

    with progress("Verifying") as shown:
        leaves = leaves_of(head.id, maintenance.entries(connection, head))
        verified = verify_log(
            head.id,
            leaves,
            lambda: (checkpoint_of(head), None),
            trust,
            lambda done: shown(done, head.seq),
            asked_as=Settings.from_environment().database_url if head.first else None,
        )
    with progress("Replaying") as shown:
        maintenance.compare_with_replay(store, connection, head, shown)
    return verified


def _report(found: "Verified") -> Iterator[str]:
    yield f"Verified {found.size:,} events of the workspace {found.workspace}."
    yield f"  Root: {b64encode(found.root).decode()}"
    if found.signed:
        yield f"  Signed by: {found.verifier_key}"
    if found.remembered_size is None:
        yield "  This is the first verification here. Later ones are held against it."
    else:
        yield f"  Held against the {found.remembered_size:,} events that were verified here before."
    if found.events_behind:
        yield f"  This is an earlier copy, which lacks the last {found.events_behind:,} of them."
    if found.digests_only:
        yield f"  Events with hidden content, such as a token's hash, checked by its digest: {found.digests_only:,}."
    for seqs, what in ((found.restores, "Restored from a backup"), (found.unendorsed_keys, "A lost key was replaced")):
        yield from (f"  {what} at event {seq}." for seq in seqs)


@click.group()
def proof() -> None:
    """Print checkpoints and proofs for another tool to check.

    \b
      passdown proof checkpoint
      passdown proof inclusion 42 --size 100
      passdown proof consistency 100
    """


@command(group=proof)
def checkpoint(context: CommandContext) -> None:
    """Print the log's size and root, as a C2SP signed note."""
    note = context.client.checkpoint()
    context.show({"checkpoint": note}, lambda _: printable(note).removesuffix("\n"))


@command("key", group=proof)
def show_key(context: CommandContext) -> None:
    """Print the verifier key of the checkpoints."""
    context.show(context.client.log_key(), lambda key: printable(key.verifier_key))


@command(group=proof)
@click.argument("seq", type=click.IntRange(1))
@click.option("--size", type=click.IntRange(1), help="A checkpoint's size. [default: the log's present size]")
def inclusion(context: CommandContext, seq: int, size: int | None) -> None:
    """Print the proof that an event is in the log."""
    context.show(
        context.client.inclusion_proof(seq, size),
        lambda found: _hashes(
            f"index {found.index}\nsize {found.size}\nleaf {b64encode(found.leaf).decode()}", found.proof
        ),
    )


@command(group=proof)
@click.argument("old", type=click.IntRange(1))
@click.argument("new", type=click.IntRange(1), required=False)
def consistency(context: CommandContext, old: int, new: int | None) -> None:
    """Print the proof that the log only grew from the size OLD to NEW, or to its present size."""
    context.show(
        context.client.consistency_proof(old, new),
        lambda found: _hashes(f"from {found.old}\nto {found.new}", found.proof),
    )


@command(group=proof)
@click.option("--after", type=click.IntRange(0), help="Start after this seq.")
@options.paged
def entries(context: CommandContext, after: int | None, limit: int, cursor: str | None, everything: bool) -> None:
    """Print the exact bytes of each leaf, in base64. With --json, salts and contents come too."""
    page = options.fetch(context, context.client.log_entries, everything, limit, after=after, cursor=cursor)
    rows = [(entry.seq, b64encode(entry.leaf).decode()) for entry in page.items]
    context.show(page, lambda _: listing(page, ("SEQ", "LEAF"), rows, "There are no such events."))


def _hashes(heading: str, hashes: Iterable[bytes]) -> str:
    return "\n".join([heading, *(b64encode(each).decode() for each in hashes)])
