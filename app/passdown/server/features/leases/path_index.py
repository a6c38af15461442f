"""Finding the path patterns that overlap one, without looking at them all.

Two patterns can overlap only if the literal start of one continues that of the other, and likewise their literal
ends. Both are indexed, the ends reversed. A pattern is shelved by whichever of the two is longer, so that many
`**/NAME` patterns do not hide among many `FOLDER/**` ones. Each shelf is searched by the side that finds fewer.
Shared leases have shelves of their own, which a shared claim passes by.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any
from zlib import crc32

from sqlalchemy import ColumnElement, LargeBinary, Select, Table, bindparam, func, or_, select, union_all

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown_domain.leases.events import Mode
from passdown_domain.leases.paths import literal_ends, overlap
from passdown_domain.leases.resources import pattern_of
from passdown_domain.leases.state import Slot

_SIDES = ("start", "finish")
_SIDE_BYTES = 96  # Cutting a side short only lets more candidates through.
_FEW = 64


@lru_cache(maxsize=1024)
def _sides(pattern: str) -> dict[str, bytes]:
    start, finish = literal_ends(pattern)
    return {"start": start.encode()[:_SIDE_BYTES], "finish": finish.encode()[::-1][:_SIDE_BYTES]}


def _shelf(repository: str | None, side: str, use: str) -> str:
    return f"{use} {side} {repository or ''}"


def _tag(repository: str | None, side: str) -> bytes:
    """What both indexed sides start with on one kind of shelf.

    PostgreSQL takes columns to be independent. Without this it expects a start that is common on one shelf to be
    common on all, and reads the whole table in the hope of meeting some soon.
    """
    return crc32(_shelf(repository, side, "").encode()).to_bytes(4)


def _longer_side(pattern: str) -> str:
    return max(_SIDES, key=lambda side: len(_sides(pattern)[side]))


def _shelf_of(slot: Slot) -> str | None:
    pattern = pattern_of(slot.resource)
    return pattern and _shelf(slot.repository, _longer_side(pattern), slot.mode if slot.lease_ids else "free")


def _side_column(side: str) -> Derived[Slot]:
    def value(slot: Slot) -> bytes | None:
        pattern = pattern_of(slot.resource)
        return _tag(slot.repository, _longer_side(pattern)) + _sides(pattern)[side] if pattern else None

    return Derived(LargeBinary, value, nullable=True)


COLUMNS = {"shelf": Derived(Key, _shelf_of, nullable=True), **{side: _side_column(side) for side in _SIDES}}
INDEXES: dict[str, tuple[str, ...]] = {side: ("shelf", side) for side in _SIDES}


def overlapping(
    view: ReadView, states: StateTable[Slot], pattern: str, repository: str | None, mode: Mode
) -> Iterator[Slot]:
    """The slots whose pattern overlaps this one, and whose leases conflict with one of this mode."""
    uses = ["exclusive"] if mode == "shared" else ["exclusive", "shared"]
    if view.as_of is not None:
        uses = ["exclusive", "shared", "free"]  # A slot is never removed, but may be on any shelf by now.
    for side in _SIDES:
        shelves = [_shelf(repository, side, use) for use in uses]
        for keys in _candidates(view, states.table, shelves, _tag(repository, side), side, _sides(pattern)):
            matching = (key for key in keys if overlap(pattern, pattern_of(key.partition("\n")[0]) or ""))
            # A claim that is refused needs only the first.
            yield from view.get_many(states, islice(matching, 1))
            yield from view.get_many(states, matching)


def repositories(view: ReadView, states: StateTable[Slot]) -> set[str | None]:
    """Every repository in which a path was ever leased, found by hopping from each shelf to the next."""
    c, shelf, found = states.table.c, "", set[str | None]()
    following = select(c.shelf).where(c.workspace == view.workspace).order_by(c.shelf).limit(1)
    while shelf := view.execute(following.where(c.shelf > shelf)).scalar() or "":
        found.add(shelf.split(" ", 2)[2] or None)
    return found


def _candidates(
    view: ReadView, table: Table, shelves: list[str], tag: bytes, side: str, sides: dict[str, bytes]
) -> Iterator[list[str]]:
    """The keys on some shelves that may overlap, a page at a time."""
    values: dict[str, Any] = {"workspace": view.workspace, "tag": tag, "past_tag": tag + b"\1"}
    values |= {f"shelf_{number}": shelf for number, shelf in enumerate(shelves)}
    for name, literal in sides.items():
        values[f"{name}_shorter"] = [tag + literal[:length] for length in range(1, len(literal))]
        # No pattern holds the bytes 0, 1 or 0xff.
        values[f"{name}_from"], values[f"{name}_to"] = tag + (literal or b"\1"), tag + literal + b"\xff"

    def keys(by: str, also: str | None = None) -> list[str]:
        return list(view.execute(_search(table, len(shelves), by, also), values).scalars())

    other = _SIDES[side == "start"]
    for probed in (side, other):
        if len(found := keys(probed)) <= _FEW:
            yield found
            return
    # Many on both sides: most likely one of the first conflicts, and the caller stops there.
    yield found
    yield list(set(keys(side, other)) - set(found))


@cache
def _search(table: Table, shelves: int, by: str, also: str | None) -> Select[Any]:
    """The first few keys that agree on one side, or all that agree on both. It takes longer to build than to run."""
    c, parts = table.c, []
    for shelf in range(shelves):
        on_shelf = select(c.key).where(c.workspace == bindparam("workspace"), c.shelf == bindparam(f"shelf_{shelf}"))
        empty, longer, shorter = (on_shelf.where(test) for test in _continuing(c[by], by))
        if also:
            # `coalesce` keeps a planner from using this side's index.
            agrees = or_(*_continuing(func.coalesce(c[also], b""), also))
            parts += [part.where(agrees) for part in (empty, longer, shorter)]
        else:
            # Asking for the index's order keeps a planner on it, however many rows it expects.
            firsts = (empty.order_by(c[by]), longer.order_by(c[by]), shorter)
            parts += [select(part.limit(_FEW + 1).subquery()) for part in firsts]
    return select(union_all(*parts).subquery()).limit(None if also else _FEW + 1)


def _continuing(column: ColumnElement[bytes], side: str) -> list[ColumnElement[bool]]:
    """The column is empty, or starts with the side's literal, or is a shorter start of it."""
    return [
        (column >= bindparam("tag")) & (column < bindparam("past_tag")),
        (column >= bindparam(f"{side}_from")) & (column < bindparam(f"{side}_to")),
        column.in_(bindparam(f"{side}_shorter", expanding=True)),
    ]
