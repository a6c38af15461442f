"""Our server's entry in a JSON file. It is spliced in, since writing the file anew would lose comments and layout."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from passdown.setup.files import in_style_of

_SERVERS, _NAME = "mcpServers", "passdown"
# A string or a comment may lack its end, so that a broken file is read in one pass too.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[}}\]])", re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    name: str
    start: int
    value: int
    end: int


class _Object(NamedTuple):
    members: list[_Member]
    closing: int

    def get(self, name: str) -> _Member | None:
        return next((member for member in reversed(self.members) if member.name == name), None)


@dataclass(frozen=True)
class JsonEntry:
    entry: Mapping[str, object]

    def entry_in(self, body: str) -> object:
        _, servers = _parse(body) if _blanked(_COMMENT, body).strip() else (None, None)
        ours = servers.get(_NAME) if servers else None
        return json.loads(_strict(body)[ours.value : ours.end]) if ours else None

    def add(self, body: str) -> str:
        """An entry of our name that is already there is the user's choice, and stays."""
        if not _blanked(_COMMENT, body).strip():
            body += in_style_of(body, "{}\n" if not body or body.endswith(("\n", "\r")) else "\n{}\n")
        root, servers = _parse(body)
        if servers is None:
            return _inserted(body, root, 1, _SERVERS, {_NAME: self.entry})
        return body if servers.get(_NAME) else _inserted(body, servers, 2, _NAME, self.entry)

    def remove(self, body: str) -> str:
        _, servers = _parse(body) if body.strip() else (None, None)
        if not servers or not (ours := servers.get(_NAME)):
            return body
        bare = _blanked(_COMMENT, body)
        before, after = body[: ours.start], body[ours.end :]
        if bare[ours.end :].lstrip().startswith(","):
            comma = bare.index(",", ours.end) - ours.end
            after = after[:comma] + after[comma + 1 :]
        elif len(servers.members) > 1:
            comma = bare.rindex(",", 0, ours.start)
            before = before[:comma] + before[comma + 1 :]
        return (before.rstrip() if after.startswith(("\n", "\r")) else before) + after


def is_hollow(body: str) -> bool:
    """Whether a file that we made holds nothing, once our part is out of it."""
    return "".join(body.split()) in ("", f'{{"{_SERVERS}":{{}}}}')


def _blanked(pattern: re.Pattern[str], body: str) -> str:
    """Spaces in place of what the pattern's group finds, so that positions and line numbers stay."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], body)


def _strict(body: str) -> str:
    return _blanked(_LAST_COMMA, _blanked(_COMMENT, body))


def _parse(body: str) -> tuple[_Object, _Object | None]:
    strict = _strict(body)
    document = json.loads(strict)
    if not isinstance(document, dict) or not isinstance(document.get(_SERVERS, {}), dict):
        raise ValueError(f"it must hold an object, in which `{_SERVERS}` is an object too")
    root = _object(strict, strict.index("{"))
    servers = root.get(_SERVERS)
    return root, _object(strict, servers.value) if servers else None


def _object(strict: str, opening: int) -> _Object:
    def skip(at: int) -> int:
        return found.end() if (found := _BETWEEN.match(strict, at)) else at

    decoder, members, at = json.JSONDecoder(), [], skip(opening + 1)
    while strict[at] != "}":
        name, after_name = decoder.raw_decode(strict, at)
        _, end = decoder.raw_decode(strict, skip(after_name))
        members.append(_Member(name, at, skip(after_name), end))
        at = skip(end)
    return _Object(members, at)


def _inserted(body: str, into: _Object, depth: int, name: str, value: object) -> str:
    """The body with one more member at the end of an object, after any comments there."""
    step = found[1] if (found := re.search(r'[\r\n]([ \t]+)"', body)) else "  "
    addition = f'\n"{name}": {json.dumps(value, indent=step)}'.replace("\n", "\n" + step * depth)
    at = len(body[: into.closing].rstrip())
    if not re.search(r"[\r\n]", body[at : into.closing]):
        addition += "\n" + step * (depth - 1)
    last = into.members[-1].end if into.members else at
    comma = "," if into.members and "," not in _blanked(_COMMENT, body)[last:at] else ""
    return body[:last] + comma + body[last:at] + in_style_of(body, addition) + body[at:]
