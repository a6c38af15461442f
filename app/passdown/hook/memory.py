"""What the hook remembers between events: where a session works, and which notices a member has been handed."""

import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from passdown.hook import links


class Session:
    """`visited` has the further worktrees in which it has edited. `owed` is set until it has had its brief.

    `shut_out` has the keys of the members whose tokens it was told are refused.
    """

    def __init__(self, name: str) -> None:
        self._file = links.folder() / f"session-{links.digest(name)}.json"
        kept = _read(self._file)
        self.visited: list[str] = kept.get("visited", [])
        self.owed: bool = kept.get("owed", False)
        self.shut_out: list[str] = kept.get("shut_out", [])

    def store(self) -> None:
        _write(self._file, {"visited": self.visited, "owed": self.owed, "shut_out": self.shut_out})


class Bookmark:
    """How far a member's notices were handed over, in the server's terms."""

    def __init__(self, file: Path) -> None:
        self._file, self.place = file, _read(file)

    def move(self, place: dict[str, Any]) -> None:
        if place != self.place:
            _write(self._file, place)


@contextmanager
def bookmark(member: links.Member) -> Iterator[Bookmark | None]:
    """None while another hook has it, as happens when tools run side by side."""
    import sqlite3  # Its lock is the standard library's only one that every system has, and that ends with its process.

    file = links.folder() / f"bookmark-{member.key}.json"
    with closing(sqlite3.connect(file.with_suffix(".lock"), timeout=0)) as lock:
        with suppress(sqlite3.OperationalError):
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
        yield Bookmark(file) if lock.in_transaction else None


def settle(member: links.Member) -> None:
    """Note that a session began in this member's working copy. No other session then takes it for its own."""
    _settled(member).touch()


def is_settled(member: links.Member) -> bool:
    return _settled(member).exists()


def _settled(member: links.Member) -> Path:
    return links.folder() / f"settled-{member.key}"


def _read(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.read_bytes()))
    return {}


def _write(file: Path, value: dict[str, Any]) -> None:
    """It waits for no disk. What a crash loses here is only said again."""
    for folder in (file.parent.parent, file.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = file.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(value))
    partial.replace(file)
