"""`passdown-hook` among the hooks in a coding agent's settings."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passdown.hook.products import COMMAND, EDIT_TOOLS, EVENTS, FILES
from passdown.setup import files, splicing

_HOOKS = "hooks"
_TIMEOUT_SECONDS = 10
_CODEX_SETTINGS, _CLAUDE_SETTINGS = ".codex/config.toml", (".claude/settings.local.json", FILES["claude"])
_OUR_COMMAND = re.compile(rf"(?<![\w-]){COMMAND}(?![\w-])")


@dataclass(frozen=True)
class HookEntries:
    """Codex asks for approval again when an entry changes, so they must stay the same from release to release."""

    product: str

    def add(self, body: str) -> str:
        """An event that already runs our command, in whatever way, is the user's choice, and stays."""
        body = splicing.started(body)
        missing = self.missing(body)
        if self.product == "cursor" and "version" not in splicing.parsed(body):
            body = splicing.with_value(body, ("version",), 1)
        for event in missing:
            body = splicing.with_value(body, (_HOOKS, event, len(_entries(body, event))), self._entry(event))
        return body

    def remove(self, body: str) -> str:
        """A group or an event that is left with nothing goes too."""
        for event in EVENTS[self.product] if body.strip() else ():
            while path := next(_ours(_entries(body, event)), None):
                alone = len(path) == 1 and len(_entries(body, event)) == 1
                body = splicing.without(body, (_HOOKS, event) if alone else (_HOOKS, event, *path))
        return body

    def missing(self, body: str) -> list[str]:
        """The events that do not run our command."""
        return [event for event in EVENTS[self.product] if not any(_ours(_entries(splicing.started(body), event)))]

    def _entry(self, event: str) -> dict[str, object]:
        matcher = {"matcher": "|".join(EDIT_TOOLS[self.product])} if EVENTS[self.product][event] == "edit" else {}
        handler = {"command": f"{COMMAND} {self.product}", "timeout": _TIMEOUT_SECONDS}
        return (
            {**matcher, **handler}
            if self.product == "cursor"
            else {**matcher, _HOOKS: [{"type": "command", **handler}]}
        )


PARTS = {product: (name, HookEntries(product)) for product, name in FILES.items()}


def switched_off(top: Path, product: str) -> str | None:
    """The setting of the working copy's own that keeps a product from running any hook."""

    def body_of(name: str) -> str:
        return files.Text.of(files.read(top, name) or b"", name).body

    with suppress(ValueError, RecursionError, AttributeError):  # The product itself will name what it cannot read.
        if product == "codex" and tomllib.loads(body_of(_CODEX_SETTINGS)).get("features", {}).get(_HOOKS) is False:
            return f"`features.hooks` in {_CODEX_SETTINGS}"
        for name in _CLAUDE_SETTINGS if product == "claude" else ():
            if (off := splicing.parsed(splicing.started(body_of(name))).get("disableAllHooks")) is not None:
                return f"`disableAllHooks` in {name}" if off else None
    return None


def _entries(body: str, event: str) -> list[Any]:
    entries = splicing.section(body, _HOOKS).get(event, [])
    if not isinstance(entries, list):
        raise ValueError(f"`{_HOOKS}.{event}` must be a list")
    return entries


def _ours(entries: list[Any]) -> Iterator[tuple[splicing.Key, ...]]:
    """The paths of our handlers in an event's list, or of their groups where they stand alone."""
    for place, entry in enumerate(entries):
        group = entry[_HOOKS] if isinstance(entry, dict) and isinstance(entry.get(_HOOKS), list) else [entry]
        for inner, handler in enumerate(group):
            if isinstance(handler, dict) and _OUR_COMMAND.search(str(handler.get("command"))):
                yield (place,) if len(group) == 1 else (place, _HOOKS, inner)
