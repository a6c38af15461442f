"""Telling which tracker a file or a folder is from, and reading it."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from passdown.importing import backlog_md, beads, github
from passdown.importing.items import MEND, Export, Item, Notice, Record
from passdown_domain.client_limits import IMPORT_FILE_MAX
from passdown_domain.errors import Malformed, TooLarge
from passdown_domain.text import decode_text

_KNOWN = "Give a beads export, a Backlog.md folder, or a file with the output of `gh issue list --json`."


def read(source: str, id_prefix: str = "") -> Export:
    """Read a file, a folder, or with `-` standard input. Each item that it gives has an id of its own."""
    if source == "-":
        export = _read_json(sys.stdin.buffer, "Standard input")
    elif (path := _located(Path(source))).is_dir():
        export = backlog_md.read(path)
    else:
        with path.open("rb") as stream:
            export = _read_json(stream, str(path))
    return _prefixed(_each_once(export), id_prefix)


def _located(path: Path) -> Path:
    """A project's root stands for the tracker in it."""
    if not path.is_dir():
        return path
    files = [each for each in (path / "issues.jsonl", path / ".beads/issues.jsonl") if each.is_file()]
    folders = [each for each in (path / "backlog", path / ".backlog") if _has_tasks(each)]
    if not (found := files + folders):
        # Backlog.md's own `tasks` folder stands for the whole, which has the statuses and the finished tasks.
        whole = path.resolve().parent if path.resolve().name == "tasks" and not _has_tasks(path) else path
        if not _has_tasks(whole):
            raise Malformed(f"{path} has no issues.jsonl and no tasks folder. {_KNOWN}")
        return whole
    if found[1:]:
        raise Malformed(f"{path} holds more than one backlog. Give one of {', '.join(map(str, found))}.")
    return found[0]


def _has_tasks(folder: Path) -> bool:
    return any((folder / name).is_dir() for name in backlog_md.FOLDERS)


def _read_json(stream: BinaryIO, label: str) -> Export:
    raw = stream.read(IMPORT_FILE_MAX + 1)
    if len(raw) > IMPORT_FILE_MAX:
        raise TooLarge(f"{label} has more than {IMPORT_FILE_MAX:,} bytes. Split it, and bring in each part.")
    records, unread = {}, []
    for place, value in _values(decode_text(raw, label), label).items():
        try:
            records[place] = msgspec.json.decode(value, type=Record)
        except (msgspec.DecodeError, RecursionError) as error:
            unread.append(Notice("left_out", place, f"It is not one JSON object: {error}. {MEND}"))
    if not records:
        raise Malformed(f"{label} holds no issues. {_KNOWN}")
    from_github = any("number" in each or "url" in each for each in records.values())
    export = github.read(records) if from_github else beads.read(records)
    if not export.items and (problem := next((it for it in export.notices if it.kind == "left_out"), None)):
        raise Malformed(f"{label} holds no issue that can be read. See {problem.about}: {problem.detail}")
    export.notices[:0] = unread
    return export


def _values(text: str, label: str) -> dict[str, str | msgspec.Raw]:
    """The members of an array, or else the lines, by their place. Each is decoded alone, so one spoils no other."""
    if not text.lstrip().startswith("["):
        return {f"line {number}": line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    try:
        members = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise Malformed(f"{label} is not a whole JSON array: {error}. Export it again.") from None
    return {f"item {number}": member for number, member in enumerate(members, 1)}


def _each_once(export: Export) -> Export:
    """A merge can leave an item twice. Copies that are alike count as one, and nobody can choose among others."""
    versions: defaultdict[str, list[Item]] = defaultdict(list)
    for item in export.items:
        versions[item.id].append(item)
    export.items = []
    for first, *others in versions.values():
        if all(replace(each, place=first.place) == first for each in others):
            export.items.append(first)
        else:
            places = ", ".join(each.place for each in (first, *others))
            export.leave_out(first.id, f"Different items have this id ({places}). Delete or renumber one, and repeat.")
            export.ambiguous.add(first.id)
    return export


def _prefixed(export: Export, prefix: str) -> Export:
    items = [
        replace(
            item,
            id=prefix + item.id,
            after=tuple(prefix + each for each in item.after),
            parent=item.parent and prefix + item.parent,
        )
        for item in export.items
    ]
    spent, ambiguous = ({prefix + each for each in ids} for ids in (export.spent, export.ambiguous))
    return replace(export, items=items, spent=spent, ambiguous=ambiguous)
