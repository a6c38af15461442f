"""Reading a Backlog.md folder: a Markdown file for each task, with YAML front matter."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from passdown.importing.items import MEND, Comment, Export, Item, State
from passdown_domain.artifacts.format import MAX_ARTIFACT_BYTES, split_front
from passdown_domain.errors import Malformed
from passdown_domain.planning.plan import PRIORITY_DEFAULT, PRIORITY_LAST
from passdown_domain.text import decode_text

T = TypeVar("T")

FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")
_OTHER_FOLDERS = ("docs", "decisions", "milestones")
_PRIORITIES = {"high": 1, "medium": 2, "low": 3}
_NULLS = ("", "~", "null")
_ID = re.compile(r"(?:([a-z][a-z_-]*)-)?(\d+(?:\.\d+)*)")
_PEOPLE = re.compile(r"^(?:assignee|reporter):.*(?:\n[ \t-].*)*", re.MULTILINE)
_MARKER = re.compile(r"^<!-- (?:SECTION:\w+|AC|DOD):(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_COMMENTS = re.compile(r"(?:^## Comments\s*)?^<!-- COMMENTS:BEGIN -->(.*)^<!-- COMMENTS:END -->\s*", re.M | re.S)
_COMMENT_HEAD = re.compile(r"^(?:author:(.*)\n)?created:(.*)\n---[ \t]*\n", re.MULTILINE)


class _Config(Struct, frozen=True):
    """The last status means finished. The first priority is the highest."""

    statuses: tuple[str, ...] = ("To Do", "In Progress", "Done")
    priorities: tuple[str, ...] = ()
    task_prefix: str = "task"


class _Task(Struct, frozen=True):
    id: str
    title: str
    status: str = ""
    priority: str = ""
    reporter: str | tuple[str, ...] = ()
    assignee: str | tuple[str, ...] = ()
    created_date: str = ""
    labels: str | tuple[str, ...] = ()
    dependencies: str | tuple[str, ...] = ()
    parent_task_id: str | None = None
    subtasks: str | tuple[str, ...] = ()


def read(folder: Path) -> Export:
    """A folder is whole. An id that it lacks is missing, though another project's `task-8` may be in the workspace."""
    export, config, subtasks = Export("Backlog.md", partial=False), _config(folder), {}
    for kind, path in _files(folder, export):
        place = path.relative_to(folder).as_posix()
        try:
            front, body = split_front(_text(path, "It"))
            if front is None:
                raise Malformed("It does not start with front matter between two lines of `---`.")
            task = _parsed(front, _Task, "Its front matter", first_line=2)
        except (Malformed, OSError) as error:
            export.leave_out(place, f"{str(error).removesuffix('.')}. {MEND}")
            continue
        state, reason = _state(task, kind, config)
        text, comments = _without_comments(_MARKER.sub("", body))
        export.items.append(
            Item(
                id=task.id,
                place=place,
                title=task.title,
                author=", ".join(_listed(task.reporter)),
                created=task.created_date,
                state=state,
                reason=reason,
                priority=_priority(task, config, export),
                labels=_listed(task.labels),
                after=_listed(task.dependencies),
                parent=task.parent_task_id,
                sections={"": text},
                comments=comments,
                record=front,
            )
        )
        subtasks[task.id] = _listed(task.subtasks)
    _resolve(export, subtasks, config.task_prefix.lower())
    return export


def _files(folder: Path, export: Export) -> Iterator[tuple[str, Path]]:
    for kind in FOLDERS:
        paths = [it for it in (folder / kind).rglob("*") if it.suffix.lower() == ".md" and not it.name.startswith(".")]
        for path in sorted(paths, key=lambda it: re.sub(r"\d+", lambda digits: digits[0].zfill(9), it.name.lower())):
            if path.name.lower() != "readme.md":
                yield kind, path
    for name in _OTHER_FOLDERS:
        if any((folder / name).glob("*.md")):
            export.note(f"{name}/", "It holds no tasks, and stays behind. Keep it in the repository.")


def _config(folder: Path) -> _Config:
    for path in (folder / "config.yml", folder / "config.yaml", folder.resolve().parent / "backlog.config.yml"):
        if path.exists():
            return _parsed(_text(path, str(path)), _Config, str(path), first_line=1)
    return _Config()


def _text(path: Path, label: str) -> str:
    if not path.is_file() or path.stat().st_size > MAX_ARTIFACT_BYTES:
        raise Malformed(f"{label} is not a file of at most {MAX_ARTIFACT_BYTES:,} bytes.")
    return decode_text(path.read_bytes(), label)


def _parsed(text: str, shape: type[T], label: str, first_line: int) -> T:
    # `assignee: @ada` is not YAML, and Backlog.md has written it.
    text = _PEOPLE.sub(lambda lines: re.sub(r"(?<!\w)@", "", lines[0]), text)
    try:
        # This loader builds only strings, lists and dicts. No tag can run code, and the id 4.10 does not become 4.1.
        fields = msgspec.convert(yaml.load(text, yaml.BaseLoader) or {}, dict[str, object])
        return msgspec.convert({name: value for name, value in fields.items() if value not in (*_NULLS, [])}, shape)
    except yaml.MarkedYAMLError as error:  # Its own message would quote the line, which may hold a secret.
        line = f" on line {error.problem_mark.line + first_line}" if error.problem_mark else ""
        raise Malformed(f"{label} is not YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise Malformed(f"{label} cannot be used: {error}.") from None


def _listed(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, value.split(",") if isinstance(value, str) else value)))


def _state(task: _Task, folder: str, config: _Config) -> tuple[State, str]:
    status = task.status.strip().casefold()
    if folder == "completed" or (folder != "drafts" and status == config.statuses[-1].strip().casefold()):
        return "done", "It was finished in Backlog.md."
    if folder.startswith("archive/"):
        return "abandoned", "It was archived in Backlog.md before it was finished."
    if folder == "drafts" or status == "draft":
        return "blocked", "It was a draft in Backlog.md."
    if status in ("in progress", "blocked"):
        assigned = f', and its assignee "{", ".join(_listed(task.assignee))}"' if task.assignee else ""
        return "blocked", f'Its status in Backlog.md was "{task.status}"{assigned}.'
    return "open", ""


def _priority(task: _Task, config: _Config, export: Export) -> int:
    known, names = _PRIORITIES, [each.casefold() for each in config.priorities]
    if names[1:] and names != list(known):
        known = {name: round(rank * PRIORITY_LAST / (len(names) - 1)) for rank, name in enumerate(names)}
    if task.priority and task.priority.casefold() not in known:
        export.note(task.id, f'The project has no priority "{task.priority}", so it gets {PRIORITY_DEFAULT}.')
    return known.get(task.priority.casefold(), PRIORITY_DEFAULT)


def _without_comments(body: str) -> tuple[str, tuple[Comment, ...]]:
    """Comments that were edited out of their form stay in the text as they are."""
    block = _COMMENTS.search(body)
    before, *parts = _COMMENT_HEAD.split(block[1] if block else "")
    if not block or before.strip():
        return body, ()
    comments = tuple(
        Comment((author or "").strip(), at.strip(), text.strip().removesuffix("---"))
        for author, at, text in zip(parts[0::3], parts[1::3], parts[2::3], strict=True)
    )
    return body[: block.start()] + body[block.end() :], comments


def _key(task_id: str, prefix: str) -> str:
    """Case and leading zeros mean nothing in an id, and a bare number has the project's prefix."""
    found = _ID.fullmatch(task_id.strip().lower())
    return f"{found[1] or prefix}-{re.sub(r'(?<![0-9])0+(?=[0-9])', '', found[2])}" if found else task_id.lower()


def _resolve(export: Export, subtasks: dict[str, tuple[str, ...]], prefix: str) -> None:
    """Spell each reference as its task spells its own id."""
    owners: defaultdict[str, list[Item]] = defaultdict(list)
    for item in export.items:
        owners[_key(item.id, prefix)].append(item)
    export.ambiguous |= {first.id for first, *others in owners.values() if others}

    def named(reference: str, by: str) -> str:
        key = _key(reference, prefix)
        if key not in owners and (renamed := re.sub("^task-", f"{prefix}-", key)) in owners:
            export.note(by, f"The project's prefix is now `{prefix}`, so `task-N` was read as `{prefix}-N`.")
            key = renamed
        return owners[key][0].id if key in owners else reference

    def own_id(item: Item) -> str:
        """Backlog.md gives out the id of an archived task again. Both tasks are kept."""
        first = owners[_key(item.id, prefix)][0]
        return item.place.removesuffix(".md") if item is not first and item.place.startswith("archive/") else first.id

    parents = {named(child, parent): parent for parent, children in subtasks.items() for child in children}
    export.items = [
        replace(
            item,
            id=own_id(item),
            after=tuple(named(each, item.id) for each in item.after),
            parent=named(item.parent, item.id) if item.parent else parents.get(item.id),
        )
        for item in export.items
    ]
