"""What the setup puts into a file, and how it is taken out again. A file that makes no sense raises `ValueError`."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any, Protocol

from passdown.setup.files import appended, in_style_of
from passdown_domain.text import normal_text

_BEGIN, _END = "<!-- passdown:begin (`passdown setup` rewrites this block) -->", "<!-- passdown:end -->"
_OURS = "<!-- `passdown setup` keeps this file up to date."
_HEADER = "[mcp_servers.passdown]\n"
_SCHEMA_LINE = re.compile(r"#:schema.*\n")
_TABLE = re.compile(r"(?:\r?\n)?^\[mcp_servers\.passdown\][ \t]*(?:\r?\n[ \t]*[^\s\[#][^\r\n]*)*(?:\r?\n)?", re.M)


class Part(Protocol):
    def add(self, body: str) -> str: ...

    def remove(self, body: str) -> str: ...


@dataclass(frozen=True)
class Block:
    """Lines between two markers in a Markdown file."""

    text: str

    def add(self, body: str) -> str:
        block = f"{_BEGIN}\n{self.text}{_END}"
        if span := _between_markers(body):
            return body[: span[0]] + in_style_of(body, block) + body[span[1] :]
        return appended(body, block + "\n")

    def remove(self, body: str) -> str:
        if not (span := _between_markers(body)):
            return body
        ending = in_style_of(body, "\n")
        before, after = body[: span[0]], body[span[1] :].removeprefix(ending)
        return (before.removesuffix(ending) if before.endswith(ending * 2) else before) + after


def block_end(raw: bytes) -> int | None:
    """How many bytes of a UTF-8 file must be read to have all of our block, if it has one."""
    return at + len(_END) if (at := raw.find(_END.encode())) >= 0 else None


def _between_markers(body: str) -> tuple[int, int] | None:
    if _BEGIN not in body and _END not in body:
        return None
    if (body.count(_BEGIN), body.count(_END)) != (1, 1) or body.index(_END) < body.index(_BEGIN):
        raise ValueError("it must have one passdown:begin marker and then one passdown:end marker, or neither")
    return body.index(_BEGIN), body.index(_END) + len(_END)


@dataclass(frozen=True)
class WholeFile:
    """A file that is all ours, for as long as it says so."""

    text: str

    def add(self, body: str) -> str:
        return in_style_of(body, self.text) if not body or _OURS in body else body

    def remove(self, body: str) -> str:
        return "" if normal_text(body) == self.text else body


@dataclass(frozen=True)
class TomlTable:
    """Our server's table. It goes at the end, where it can take no key from another table.

    One that is there is the user's choice, unless it is just what an earlier release wrote, as in `former`.
    """

    keys: str
    former: tuple[str, ...] = ()

    def entry_in(self, body: str) -> object:
        return _servers(tomllib.loads(normal_text(body))).get("passdown")

    def add(self, body: str) -> str:
        if (present := self.entry_in(body)) is not None:
            earlier = (in_style_of(body, _HEADER + keys) for keys in self.former if tomllib.loads(keys) == present)
            return body.replace(old, in_style_of(body, _HEADER + self.keys), 1) if (old := next(earlier, "")) else body
        longer = appended(body, _HEADER + self.keys)
        try:
            tomllib.loads(normal_text(longer))
        except tomllib.TOMLDecodeError:
            raise ValueError("`mcp_servers` is written inline; write each server as [mcp_servers.NAME]") from None
        return longer

    def remove(self, body: str) -> str:
        wanted, shorter = tomllib.loads(normal_text(body)), _TABLE.sub(_line_break, body, count=1)
        if _servers(wanted).pop("passdown", None) is None:
            return body
        try:
            left = tomllib.loads(normal_text(shorter))
        except tomllib.TOMLDecodeError:
            left = None
        if left is None or {"mcp_servers": {}} | left != wanted:
            raise ValueError("[mcp_servers.passdown] has been extended; delete it by hand")
        return shorter


@dataclass(frozen=True)
class TomlTableAndSetting(TomlTable):
    """The table, and with it one `setting` of the whole file's, unless the user has given that a value."""

    setting: str = ""

    def add(self, body: str) -> str:
        longer, (key,) = super().add(body), tomllib.loads(self.setting)
        if longer == body or key in tomllib.loads(normal_text(body)):
            return longer
        # It must stand before every table. It goes with ours if that is the first.
        line = in_style_of(longer, self.setting)
        beside = longer.replace(header := in_style_of(longer, _HEADER), line + header, 1)
        if key in tomllib.loads(normal_text(beside)):
            return beside
        at = directive.end() if (directive := _SCHEMA_LINE.match(longer)) else 0
        return longer[:at] + line + longer[at:]

    def remove(self, body: str) -> str:
        return super().remove(body.replace(in_style_of(body, self.setting), "", 1))


def _line_break(table: re.Match[str]) -> str:
    """The line break before the table goes with it only if it made a blank line."""
    before = table.string[: table.start()]
    return "" if not before or before.endswith("\n") else in_style_of(table.string, "\n")


def _servers(document: dict[str, Any]) -> dict[str, Any]:
    servers = document.get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ValueError("`mcp_servers` must be a table")
    return servers
