"""Editing a JSON file in place, since writing it anew would lose its comments and its layout."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from passdown.setup.files import in_style_of

Key = str | int

# A string or a comment may lack its end, so that a broken file is read in one pass too.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])", re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")


class _Item(NamedTuple):
    key: Key
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    items: list[_Item]
    closing: int

    def get(self, key: Key) -> _Item | None:
        return next((item for item in reversed(self.items) if item.key == key), None)


def started(body: str) -> str:
    """The body, with an empty object if it holds nothing but comments."""
    if _blanked(_COMMENT, body).strip():
        return body
    return body + in_style_of(body, "{}\n" if not body or body.endswith(("\n", "\r")) else "\n{}\n")


def parsed(body: str) -> Any:
    return json.loads(_strict(body))


def section(body: str, name: str) -> dict[str, Any]:
    """The object that the document has under a name. It is empty if there is none."""
    document = parsed(body)
    if not isinstance(document, dict) or not isinstance(found := document.get(name, {}), dict):
        raise ValueError(f"it must hold an object, in which `{name}` is an object too")
    return found


def with_value(body: str, path: Sequence[Key], value: object) -> str:
    """The body with a value at a path that is free. It goes last in its object or list, after any comments there."""
    into, depth = _reached(body, path)
    for key in reversed(path[depth:]):
        value = [value] if isinstance(key, int) else {key: value}
    name = f"{json.dumps(path[depth - 1])}: " if isinstance(path[depth - 1], str) else ""
    step = found[1] if (found := re.search(r'[\r\n]([ \t]+)"', body)) else "  "
    addition = f"\n{name}{json.dumps(value, indent=step)}".replace("\n", "\n" + step * depth)
    at = len(body[: into.closing].rstrip())
    if not re.search(r"[\r\n]", body[at : into.closing]):
        addition += "\n" + step * (depth - 1)
    last = into.items[-1].end if into.items else at
    comma = "," if into.items and "," not in _blanked(_COMMENT, body)[last:at] else ""
    return body[:last] + comma + body[last:at] + in_style_of(body, addition) + body[at:]


def without(body: str, path: Sequence[Key]) -> str:
    """The body less the value at a path, and less one comma."""
    container, depth = _reached(body, path)
    if depth < len(path) or not (item := container.get(path[-1])):
        return body
    bare = _blanked(_COMMENT, body)
    before, after = body[: item.start], body[item.end :]
    if bare[item.end :].lstrip().startswith(","):
        comma = bare.index(",", item.end) - item.end
        after = after[:comma] + after[comma + 1 :]
    elif len(container.items) > 1:
        comma = bare.rindex(",", 0, item.start)
        before = before[:comma] + before[comma + 1 :]
    return (before.rstrip() if after.startswith(("\n", "\r")) else before) + after


def _blanked(pattern: re.Pattern[str], body: str) -> str:
    """Spaces in place of what the pattern's group finds, so that positions and line numbers stay."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], body)


def _strict(body: str) -> str:
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, body))


def _reached(body: str, path: Sequence[Key]) -> tuple[_Container, int]:
    """The innermost object or list on the way to a path's last key, and its depth, which is 1 for the document."""
    strict = _strict(body)
    container, depth = _container(strict, strict.index("{")), 1
    while depth < len(path) and (item := container.get(path[depth - 1])):
        container, depth = _container(strict, item.value), depth + 1
    return container, depth


def _container(strict: str, opening: int) -> _Container:
    def skip(at: int) -> int:
        return found.end() if (found := _BETWEEN.match(strict, at)) else at

    decoder, items, at = json.JSONDecoder(), list[_Item](), skip(opening + 1)
    while strict[at] not in "}]":
        key, after_key = decoder.raw_decode(strict, at) if strict[opening] == "{" else (len(items), at)
        _, end = decoder.raw_decode(strict, skip(after_key))
        items.append(_Item(key, at, skip(after_key), end))
        at = skip(end)
    return _Container(items, at)
