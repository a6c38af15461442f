"""The folder of artifacts: adding a file whole, and reading the headers of those that are there."""

import errno
import json
import os
import re
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from passdown.local.folders import PRIVATE_FOLDER, open_no_link, opened_folder
from passdown_domain.artifacts.errors import DamagedHeader, NamesExhausted
from passdown_domain.artifacts.format import (
    CONTRACT,
    MAX_ARTIFACT_BYTES,
    MAX_NAME_ATTEMPTS,
    Header,
    parse_header,
)
from passdown_domain.errors import Malformed
from passdown_domain.text import decode_text

_PRIVATE_FILE = 0o600
_FIRST_READ_BYTES = 2048
_NO_HARD_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*(?=[\r\n])")
_CLOSING = re.compile(rb"---(?<=[\r\n]---)[ \t]*[\r\n]")


class Listing(NamedTuple):
    """The readable files of a folder, newest first, and what is wrong with each of the others."""

    names: list[str]
    headers: list[Header]
    damaged: dict[str, str]


def write_new(root: Path, folder: Sequence[str], names: Iterable[str], content: bytes) -> str:
    """Store the content under the first free name, and return that name. It appears whole or not at all."""
    with opened_folder(root, folder, create=True) as directory:
        os.fchmod(directory, PRIVATE_FOLDER)
        draft = f".{uuid.uuid4().hex}.tmp"
        try:
            with os.fdopen(_create(draft, directory), "wb") as file:
                os.fchmod(file.fileno(), _PRIVATE_FILE)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            name = next((name for name in names if _claim(draft, name, directory)), None)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=directory)
        if name is None:
            raise NamesExhausted(f"{MAX_NAME_ATTEMPTS:,} files have this title and second. Try again.")
        os.fsync(directory)
        return name


def read_headers(root: Path, folder: Sequence[str]) -> Listing:
    found: list[tuple[str, str, Header]] = []
    damaged: dict[str, str] = {}
    with opened_folder(root, folder) as directory, os.scandir(directory) as entries:
        for entry in entries:
            name = entry.name
            if not name.endswith(".md"):
                continue
            try:
                if not entry.is_file(follow_symlinks=False):
                    raise DamagedHeader("It is a symlink or otherwise not a regular file.")
                header = _read_header(name, directory)
                found.append((header.created_at or "", name, header))
            except Malformed as error:
                damaged[name] = error.detail
            except OSError as error:
                damaged[name] = f"It cannot be read: {error.strerror}."
    found.sort(reverse=True)
    return Listing([each[1] for each in found], [each[2] for each in found], dict(sorted(damaged.items())))


def _create(name: str, directory: int) -> int:
    return os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE_FILE, dir_fd=directory)


def _claim(draft: str, name: str, directory: int) -> bool:
    """Give the draft a name unless it is taken. Unlike a rename, a link never replaces a file."""
    try:
        try:
            os.link(draft, name, src_dir_fd=directory, dst_dir_fd=directory)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            # On FAT and some shared folders: reserve the name, then replace the empty file at one stroke.
            os.close(_create(name, directory))
            os.rename(draft, name, src_dir_fd=directory, dst_dir_fd=directory)
    except FileExistsError:
        return False
    return True


def _read_header(name: str, directory: int) -> Header:
    descriptor = open_no_link(name, directory)
    try:
        front = _front(descriptor)
    finally:
        os.close(descriptor)
    header = parse_header(decode_text(front, "Its header", "utf-8"))
    if header.artifact_contract != CONTRACT or not header.title:
        raise DamagedHeader(f"Its header lacks a `title`, or the `artifact_contract` {CONTRACT}.")
    return header


def _front(descriptor: int) -> bytes:
    """The header, in UTF-8. Reading stops with the block in which it ends, and the rest is not looked at."""
    raw = start = os.read(descriptor, _FIRST_READ_BYTES)
    encoding = json.detect_encoding(raw)
    while True:
        if not encoding.startswith("utf-8"):
            start = raw.decode(encoding, "replace").encode()  # A block may end in the middle of a character.
        if not (opening := _OPENING.match(start)):
            raise DamagedHeader("It does not start with a `---` header.")
        if closing := _CLOSING.search(start, opening.end()):
            return start[opening.end() : closing.start()]
        if len(raw) >= MAX_ARTIFACT_BYTES or not (more := os.read(descriptor, len(raw))):
            raise DamagedHeader("Its header has no closing `---`.")
        raw = start = raw + more
