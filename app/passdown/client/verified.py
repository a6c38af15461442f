"""What this machine has verified: one file for each workspace, which the next verification is held against.

A file has the fingerprint of every leaf, then the checkpoint and key as JSON, then the length of that JSON.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, BinaryIO

import msgspec
from msgspec import Struct

from passdown import environment
from passdown.private_files import replacing, write_private
from passdown_domain.errors import Malformed
from passdown_domain.proofs.notes import Checkpoint
from passdown_domain.proofs.verification import FINGERPRINT_BYTES

_LENGTH_BYTES = 4


class Record(Struct, frozen=True):
    """`note` is the signed checkpoint: the server's own word, should it later show another history."""

    checkpoint: Checkpoint
    verifier_key: str | None
    note: str | None


class Memory:
    """`asked_as` is the server and token. A log that was rewritten under a new workspace id is found through them."""

    def __init__(self, workspace: str, asked_as: str | None = None) -> None:
        self._folder, self._workspace = environment.home() / "verified", workspace
        self._link = asked_as and self._folder / "tokens" / sha256(asked_as.encode()).hexdigest()[:32]

    @contextmanager
    def recalled(self, forget: bool) -> Iterator[tuple[Checkpoint | None, Iterator[bytes]]]:
        path = self._earlier()
        if forget or not path.exists():
            yield None, iter(())
            return
        with path.open("rb") as file:
            checkpoint = _record(file, path).checkpoint
            file.seek(0)
            yield checkpoint, (file.read(FINGERPRINT_BYTES) for _ in range(checkpoint.size))

    @contextmanager
    def learning(self) -> Iterator[IO[bytes]]:
        """The block writes each fingerprint, and then calls `conclude`."""
        with replacing(self._folder / self._workspace) as file:
            yield file
        if self._link:
            write_private(self._link, self._workspace.encode())

    @staticmethod
    def conclude(file: IO[bytes], record: Record) -> None:
        raw = msgspec.json.encode(record)
        file.write(raw + len(raw).to_bytes(_LENGTH_BYTES))

    def _earlier(self) -> Path:
        linked = self._link.read_text(errors="replace").strip() if self._link and self._link.exists() else ""
        return self._folder / (linked or self._workspace)


def _record(file: BinaryIO, path: Path) -> Record:
    with suppress(OSError, ValueError):
        file.seek(-_LENGTH_BYTES, os.SEEK_END)
        length = int.from_bytes(file.read())
        start = file.seek(-_LENGTH_BYTES - length, os.SEEK_END)
        record = msgspec.json.decode(file.read(length), type=Record)
        if start == record.checkpoint.size * FINGERPRINT_BYTES:
            return record
    raise Malformed(f"{path}, the record of the last verification, is damaged. `passdown verify --forget` starts anew.")
