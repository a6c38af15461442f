"""The file that `export` and `backup` write: JSON Lines, in ASCII so that no change of encoding can harm it.

A header comes first. Each workspace then has an opening line, a line for each event, and a closing line.
"""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, TextIO, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from passdown_domain.errors import Malformed, Refusal, TooLarge
from passdown_domain.events import Entry
from passdown_domain.limits import limit
from passdown_domain.proofs.leaves import damaged
from passdown_domain.proofs.notes import Checkpoint, Note
from passdown_domain.text import one_line

FORMAT = 1
LINE_MAX = limit("archive_line_max_characters", 2**24)

Purpose: TypeAlias = Literal["export", "backup"]
Progress: TypeAlias = Callable[[int, int], None]
"""Is told how many events are done, and of how many."""


class Line(Struct, frozen=True, tag_field="kind", omit_defaults=True):
    pass


class Header(Line, frozen=True, tag="passdown"):
    format: int
    purpose: Purpose
    workspaces: Annotated[int, Meta(ge=1)]


class Opening(Line, frozen=True, tag="workspace"):
    id: Annotated[str, Meta(pattern=r"^ws_[0-9a-f]{1,64}\Z")]
    size: Annotated[int, Meta(ge=1)]


class EventLine(Line, frozen=True, tag="event"):
    """`data` and `content` are JSON inside strings, so that a tool that reformats the line keeps their bytes."""

    seq: int
    at: int
    actor: str
    subject: str
    type: str
    version: int
    data: str
    leaf_hash: bytes
    salt: bytes | None = None
    content: str | None = None


class Closing(Line, frozen=True, tag="end"):
    """`checkpoint` is null if the private key was not at hand."""

    history: str
    size: int
    root: bytes
    checkpoint: str | None


L = TypeVar("L", bound=Line)

# Lax, so that a tool may have written 12 as 12.0. The hashes decide whether a line is right.
_DECODER = msgspec.json.Decoder(Header | Opening | EventLine | Closing, strict=False)


def encoded(line: Line) -> bytes:
    raw = msgspec.json.encode(line)
    return (raw if raw.isascii() else json.dumps(json.loads(raw), separators=(",", ":")).encode()) + b"\n"


def event_line(entry: Entry, leaf_hash: bytes) -> EventLine:
    envelope = entry.seq, entry.at, entry.actor, entry.subject, entry.type, entry.version
    content = None if entry.content is None else entry.content.decode(errors="replace")
    return EventLine(*envelope, entry.data.decode(errors="replace"), leaf_hash, entry.salt, content)


class Section:
    """One workspace in a file. `checkpoint` and `note` are known once `entries` has run out."""

    checkpoint: Checkpoint
    note: Note | None

    def __init__(self, reader: "Reader", opening: Opening) -> None:
        self._reader, self.workspace, self.size = reader, opening.id, opening.size

    def entries(self) -> Iterator[tuple[Entry, bytes]]:
        """Each entry with the hash that stands beside it. Nothing about them is checked here."""
        count = 0
        while isinstance(line := self._reader.next(), EventLine):
            envelope = line.seq, line.at, line.actor, line.subject, line.type, line.version
            content = None if line.content is None else line.content.encode()
            yield Entry(*envelope, line.data.encode(), line.salt, content), line.leaf_hash
            count += 1
        if count < self.size:
            raise damaged(f"the log is cut short: event {count + 1} of {self.size} is missing.", count + 1)
        closing = _expected(line, Closing)
        self.checkpoint = Checkpoint(self.workspace, closing.history, closing.size, closing.root)
        self.note = None if closing.checkpoint is None else Note.parse(closing.checkpoint)


class Reader:
    """Reads one line at a time. `line` is the number of the last."""

    def __init__(self, text: TextIO) -> None:
        self._text, self.line = text, 0
        self.header: Header

    def start(self) -> None:
        self.header = _expected(self.next(), Header)
        if self.header.format != FORMAT:
            raise Malformed(f"the file has format {self.header.format}, which needs a later release of Passdown.")

    def sections(self) -> Iterator[Section]:
        """Read each one's entries before asking for the next."""
        for _ in range(self.header.workspaces):
            yield Section(self, _expected(self.next(), Opening))
        if self.next():
            raise Malformed("the file goes on after its last workspace. Take one file at a time.")

    def next(self) -> Line | None:
        text = "\n"
        while text.isspace():
            text, self.line = self._text.readline(LINE_MAX + 1), self.line + 1
        if len(text) > LINE_MAX:
            raise TooLarge(f"the line has more than {LINE_MAX:,} characters, which no event has.")
        try:
            return _DECODER.decode(text.lstrip("\ufeff")) if text else None
        except (ValueError, RecursionError) as error:
            what = "not a file that `passdown export` or `backup` wrote" if self.line == 1 else "damaged or cut short"
            raise Malformed(f"this is {what} ({one_line(str(error), 120)}).") from None


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Open a file in any Unicode encoding, with any line ending. A refusal inside the block gains the line's number."""
    with path.open("rb") as raw, io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), "replace") as text:
        reader = Reader(text)
        try:
            reader.start()
            yield reader
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            detail = f"{path}, line {reader.line}: {refusal.detail}"
            raise type(refusal)(detail, **refusal.facts, line=reader.line) from None


def _expected(line: Line | None, kind: type[L]) -> L:
    if not isinstance(line, kind):
        found = "the file ends" if line is None else f"there is a line of the kind `{line.__struct_config__.tag}`"
        raise Malformed(f"{found} where a line of the kind `{kind.__struct_config__.tag}` must stand.")
    return line
