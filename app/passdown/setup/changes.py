"""Planning the changes to a working copy's files, making them, and remembering enough to undo them."""

import difflib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from passdown import environment
from passdown.hook.products import FILES as HOOK_FILES
from passdown.private_files import write_private
from passdown.setup import files, products
from passdown.setup.files import CannotEdit, Text
from passdown.setup.json_entry import is_hollow
from passdown_domain.text import decode_text


class Change(NamedTuple):
    """None stands for no file."""

    name: str
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def diff(self) -> list[str]:
        before, after = (decode_text(raw or b"", self.name).splitlines() for raw in (self.before, self.after))
        return [line for line in difflib.unified_diff(before, after, n=0) if not line.startswith("@@")][2:]


class Record(Struct):
    """What the setup did to one working copy. It is kept with the profiles, since a user's file may hold secrets."""

    changes: dict[str, Change] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    hook: bool = False
    agent_hooks: bool = True

    @classmethod
    def load(cls, top: Path) -> "Record":
        try:
            return msgspec.json.decode(_record_path(top).read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except msgspec.DecodeError as error:
            raise CannotEdit(f"Cannot read {_record_path(top)} ({error}). Remove it, and go on without it.") from None

    def store(self, top: Path) -> None:
        write_private(_record_path(top), msgspec.json.encode(self))


def _record_path(top: Path) -> Path:
    return environment.home() / "setups" / f"{sha256(os.fsencode(top)).hexdigest()[:32]}.json"


def plan(top: Path, agents: Sequence[str], agent_hooks: bool = True) -> list[Change]:
    """All is worked out before anything is written, so one bad file leaves every other as it was."""
    changes = []
    for name, part in products.parts(top, agents, agent_hooks).values():
        before = files.read(top, name)
        changes.append(Change(name, before, _edited(name, before, part.add)))
    return _needed(top, changes if agent_hooks else [*changes, *_undoing(top, HOOK_FILES.values())])


def plan_undo(top: Path) -> list[Change]:
    return _needed(top, list(_undoing(top)))


def _undoing(top: Path, only: Collection[str] | None = None) -> Iterator[Change]:
    for name, made in Record.load(top).changes.items():
        if only is None or name in only:
            now = files.read(top, name)
            yield Change(name, now, _without(made, now))


def apply(top: Path, changes: Sequence[Change], agent_hooks: bool = True) -> None:
    record = Record.load(top)
    record.agent_hooks = agent_hooks
    for change in changes:
        earlier = record.changes.get(change.name)
        record.changes[change.name] = change._replace(before=_without(earlier, change.before)) if earlier else change
        parents = Path(files.real_name(top, change.name)).parents
        record.folders += [str(folder) for folder in parents if not (top / folder).exists()]
    record.store(top)  # First, so that a run which fails halfway can be undone.
    _write(top, changes)


def undo(top: Path, changes: Sequence[Change]) -> None:
    _write(top, changes)
    for folder in sorted(set(Record.load(top).folders), reverse=True):
        with suppress(OSError, CannotEdit):  # It stays if the user has put something in it.
            (top / files.real_name(top, folder)).rmdir()
    _record_path(top).unlink(missing_ok=True)


def _without(made: Change, now: bytes | None) -> bytes | None:
    """The very bytes from before, or, if the file has been edited since, what it holds now less our part."""
    if now in (made.after, made.before):
        return made.before
    if now is None:
        return None
    rest = _edited(made.name, now, products.part_in(made.name).remove)
    return None if made.before is None and is_hollow(decode_text(rest, made.name)) else rest


def _edited(name: str, raw: bytes | None, edit: Callable[[str], str]) -> bytes:
    text = Text.of(raw or b"", name)
    try:
        return text.with_body(edit(text.body))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise CannotEdit(f"{name} cannot be edited: {cause}. Mend it, and run this again.") from None


def _needed(top: Path, changes: Sequence[Change]) -> list[Change]:
    needed = [change for change in changes if change.before != change.after]
    for change in needed:
        if change.before is not None and not os.access(top / change.name, os.W_OK):
            raise CannotEdit(f"{change.name} is read-only. Make it writable, and run this again.")
    return needed


def _write(top: Path, changes: Sequence[Change]) -> None:
    for change in changes:
        if files.read(top, change.name) != change.before:
            raise CannotEdit(f"{change.name} was edited in the meantime. Run this again.")
    for change in changes:
        files.write(top, change.name, change.after)
