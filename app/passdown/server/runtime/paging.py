"""Cursors. Each names its history, so that one from before a restore cannot silently skip anything."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from passdown.server.eventstore.read_view import ReadView
from passdown.wire.common import Page
from passdown_domain.errors import HistoryChanged, invalid

S = TypeVar("S")
T = TypeVar("T")

_CURSOR = re.compile(r"(hi_[0-9a-f]+)\.(.+)", re.ASCII)


def cursor_at(view: ReadView, position: int | str) -> str:
    return f"{view.head.history}.{position}"


def key_of(view: ReadView, cursor: str | None, field: str = "cursor") -> str | None:
    if cursor is None:
        return None
    found = _CURSOR.fullmatch(cursor)
    if not found:
        raise invalid(field, "is not a cursor. Pass the `next` of the page before, as it came.")
    if found[1] != view.head.history:
        raise HistoryChanged(
            "The cursor is from another history: the log was restored since, or it is another workspace's. "
            "Read again from the start."
        )
    return found[2]


def position_of(view: ReadView, cursor: str | None, field: str = "cursor") -> int | None:
    key = key_of(view, cursor, field)
    if key is not None and not re.fullmatch(r"[0-9]{1,18}", key):
        raise invalid(field, "is not a cursor of this list. Pass the `next` of the page before, as it came.")
    return None if key is None else int(key)


def page(
    view: ReadView,
    found: Sequence[S],
    limit: int,
    position: Callable[[S], int | str],
    present: Callable[[Sequence[S]], list[T]],
) -> Page[T]:
    """Make a page of what a query found when asked for one more than `limit`."""
    more = cursor_at(view, position(found[limit - 1])) if len(found) > limit else None
    return Page(items=present(found[:limit]), next=more)
