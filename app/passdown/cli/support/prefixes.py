"""The start of an id stands for the id, wherever a command takes one."""

import re
from collections.abc import Callable
from typing import Any

import click

from passdown import Client
from passdown_domain import ids
from passdown_domain.text import printable

_LISTED = 10
# The parameters that can hold an id. Any other value, such as a note or a command to run, is left as typed.
_TAKE_IDS = re.compile(
    "thread|supersedes|what|words|subject|resources?|lease(_option)?|cites|which|apparatus|observation|task_id"
    "|parent|(not_)?after"
)


def expanded(arguments: dict[str, Any], client: Callable[[], Client]) -> dict[str, Any]:
    """A prefix of no id is left for the command to refuse. The server is asked only if there is a prefix."""

    def expand(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(expand, value))
        start = value.removeprefix("thread:") if isinstance(value, str) else ""
        if not ids.kind_of(start) or len(start.partition("_")[2]) >= ids.DIGITS:
            return value
        found = client().ids(start, limit=_LISTED)
        if len(found.items) > 1:
            listed = "".join(f"\n  {each}" for each in found.items) + ("\n  and more" if found.next else "")
            raise click.UsageError(printable(f"Several ids start with {start}. Type more of one:{listed}"))
        return value.removesuffix(start) + found.items[0] if found.items else value

    return {name: expand(value) if _TAKE_IDS.fullmatch(name) else value for name, value in arguments.items()}
