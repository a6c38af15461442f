"""A tracker's items, in the one shape that every reader gives them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct, field

from passdown_domain.planning.plan import PRIORITY_DEFAULT

State: TypeAlias = Literal["open", "blocked", "done", "abandoned"]
Kind: TypeAlias = Literal["left_out", "parked", "note"]
Record: TypeAlias = dict[str, Any]

MEND = "Correct it there, and run this again."


class Comment(Struct, frozen=True):
    """`author` and `at` are as the tracker wrote them."""

    author: str
    at: str
    text: str


class Item(Struct, frozen=True, kw_only=True):
    """`place` says where the source has it. `reason` explains a `state` other than open.

    `sections` are its texts by heading, and the description has none. `record` is all else that the tracker knew.
    """

    id: str
    place: str
    title: str
    author: str = ""
    created: str = ""
    state: State = "open"
    reason: str = ""
    priority: int = PRIORITY_DEFAULT
    labels: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    parent: str | None = None
    not_before: datetime | None = None
    sections: dict[str, str] = {}
    comments: tuple[Comment, ...] = ()
    record: str = ""

    @property
    def finished(self) -> bool:
        return self.state in ("done", "abandoned")


class Notice(Struct, frozen=True):
    """What did not come across as it was, and its remedy. `about` is an item's id, or a place in the source.

    An item that is `left_out` has no thread. One that is `parked` has a thread, which `next` does not offer.
    """

    kind: Kind
    about: str
    detail: str


class Export(Struct):
    """What was read. An edge to one of the `spent` ids holds nothing back, and an `ambiguous` id has two owners.

    An export that may be `partial` can name items that an earlier one brought.
    """

    tracker: str
    partial: bool = True
    items: list[Item] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    spent: set[str] = field(default_factory=set)
    ambiguous: set[str] = field(default_factory=set)

    def note(self, about: str, detail: str) -> None:
        self.notices.append(Notice("note", about, detail))

    def leave_out(self, about: str, detail: str) -> None:
        self.notices.append(Notice("left_out", about, detail))


def stated(record: Record) -> Record:
    """Without the members that say nothing. Trackers write null, an empty value or no member for the same thing."""
    return {name: value for name, value in record.items() if value not in (None, "", [], {})}


def remaining(record: Mapping[str, object], shown: Iterable[str]) -> str:
    """The members that are not shown elsewhere, a line for each."""
    rest = {name: record[name] for name in sorted(record.keys() - set(shown))}
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else msgspec.json.encode(value, order='sorted').decode()}"
        for name, value in rest.items()
    )
