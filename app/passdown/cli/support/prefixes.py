"""The start of an id stands for the id, wherever a command takes one."""

import re
from collections.abc import Callable
from typing import Any

import click

from passdown import Client
from passdown_domain.text import printable

_PREFIX = re.compile(r"(thread:)?((?:th|re|ls|ap|ob|ta)_[0-9a-f]{1,19})")
_LISTED = 10
# The parameters that can hold an id. Any other value, such as a note or a command to run, is left as typed.
_TAKE_IDS = re.compile(
    "thread|supersedes|what|words|subject|resources?|lease(_option)?|cites|which|apparatus|observation|task_id"
)


def expanded(arguments: dict[str, Any], client: Callable[[], Client]) -> dict[str, Any]:
    """A prefix of no id is left for the command to refuse. The server is asked only if there is a prefix."""

    def expand(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(expand, value))
        short = _PREFIX.fullmatch(value) if isinstance(value, str) else None
        found = client().ids(short[2], limit=_LISTED) if short else None
        if not short or not found or not found.items:
            return value
        if len(found.items) > 1:
            listed = "".join(f"\n  {each}" for each in found.items) + ("\n  and more" if found.next else "")
            raise click.UsageError(printable(f"Several ids start with {short[2]}. Type more of one:{listed}"))
        return (short[1] or "") + found.items[0]

    return {name: expand(value) if _TAKE_IDS.fullmatch(name) else value for name, value in arguments.items()}
