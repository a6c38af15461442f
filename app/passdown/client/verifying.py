"""Verifying a log that a server or a file shows. All is computed here, from the bytes of the events."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from passdown.client.clients import Client
from passdown.client.verified import Memory, Record
from passdown.signing import check_signature
from passdown.wire.audit import archive
from passdown.wire.common import PAGE_MAX
from passdown_domain.events import Entry
from passdown_domain.proofs.notes import Checkpoint, Note
from passdown_domain.proofs.verification import KeyNotTrusted, Trust, Verified, Verifier

Shown: TypeAlias = tuple[bytes, bytes, bytes | None, bytes | None]
"""A leaf, the hash that it was written with, and its salt and content if they are shown."""


class _Older(Exception):
    """Abandons the new record, since the remembered one reaches further."""


def verify_server(client: Client, trust: Trust, progress: archive.Progress) -> Verified:
    note = Note.parse(client.checkpoint())
    checkpoint = Checkpoint.parse(note.text)
    entries = islice(client.each(client.log_entries, limit=PAGE_MAX), checkpoint.size)
    return verify_log(
        checkpoint.workspace,
        ((entry.leaf, entry.leaf_hash, entry.salt, entry.content) for entry in entries),
        lambda: (checkpoint, note),
        trust,
        lambda done: progress(done, checkpoint.size),
        asked_as=f"{client.url}\n{client._token}",
    )


def verify_file(path: Path, trust: Trust, progress: archive.Progress) -> list[Verified]:
    with archive.reading(path) as reader:
        return [_verify_section(section, trust, progress) for section in reader.sections()]


def verify_log(
    workspace: str,
    leaves: Iterable[Shown],
    ending: Callable[[], tuple[Checkpoint, Note | None]],
    trust: Trust,
    progress: Callable[[int], None],
    *,
    asked_as: str | None = None,
    may_be_older: bool = False,
) -> Verified:
    """Hold a log against what is remembered of it, and remember it if it passes. `ending` follows the last leaf."""
    memory = Memory(workspace, asked_as)
    with suppress(_Older), memory.learning() as file, memory.recalled(trust.forget) as (local_leases, fingerprints):
        verifier = Verifier(workspace, check_signature, local_leases, fingerprints)
        for done, shown in enumerate(leaves, 1):
            file.write(verifier.add(*shown))
            progress(done)
        checkpoint, note = ending()
        verified = verifier.finish(checkpoint, note, trust, may_be_older)
        if verifier.is_behind:
            raise _Older
        memory.conclude(file, Record(checkpoint, verified.verifier_key, str(note) if note else None))
    return verified


def leaves_of(workspace: str, entries: Iterable[tuple[Entry, bytes]]) -> Iterator[Shown]:
    return ((entry.leaf(workspace), leaf_hash, entry.salt, entry.content) for entry, leaf_hash in entries)


def _verify_section(section: archive.Section, trust: Trust, progress: archive.Progress) -> Verified:
    return verify_log(
        section.workspace,
        leaves_of(section.workspace, section.entries()),
        partial(_signed_ending, section),
        trust,
        lambda done: progress(done, section.size),
        may_be_older=True,
    )


def _signed_ending(section: archive.Section) -> tuple[Checkpoint, Note]:
    if section.note is None:
        raise KeyNotTrusted(
            "the log is not signed, so anyone could have written it. Export it where the signing key file is."
        )
    return section.checkpoint, section.note
