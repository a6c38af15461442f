"""Events as CSV, in which nothing that a user wrote can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from passdown.wire.audit.events import Event
from passdown_domain.text import one_line, printable

_COLUMNS = ("seq", "at", "type", "actor", "subject", "text", "data", "content")

# Where a semicolon is the list separator, a spreadsheet starts a new cell at each, whatever the quotes say.
_BEFORE_A_SIGN = r"(?=[\s\"\\]*[-=+@\uff0d\uff1d\uff0b\uff20])"
_FORMULA = re.compile(f"(^|;){_BEFORE_A_SIGN}")
_UNSAFE_IN_JSON = re.compile(f"[\x7f-\x9f]|;{_BEFORE_A_SIGN}")


def csv_heading() -> bytes:
    return _encoded([_COLUMNS])


def csv_rows(events: Iterable[Event]) -> bytes:
    """One line for each event, in UTF-8. `text` is for reading; `data` and `content` are JSON, and lose nothing."""
    return _encoded(
        (
            event.seq,
            event.at.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            *map(_text, (event.type, event.actor, event.subject, _words(event.content or {}))),
            *map(_json, (event.data, event.content)),
        )
        for event in events
    )


def _words(content: dict[str, Any]) -> str:
    return next((str(content[name]) for name in ("body", "note") if content.get(name)), "")


def _text(text: str) -> str:
    return _FORMULA.sub(r"\1'", one_line(text))


def _json(value: dict[str, Any] | None) -> str:
    """What `printable` does to the characters that are left is itself a JSON escape."""
    encoded = "" if value is None else msgspec.json.encode(value).decode()
    return printable(_UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded))


def _encoded(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
