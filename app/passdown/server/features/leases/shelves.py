"""Where the slots of paths stand in their two indexes, and which ranges of those may hold a form's conflicts.

Two patterns overlap only if the literal start of one continues that of the other, and likewise their literal finishes.
Both are indexed, the finishes reversed. Slots are shelved by their use and by their shape, so that a shared claim
passes shared leases by, and so that many `**/NAME` patterns do not hide among many `FOLDER/**` ones.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from passdown.server.eventstore.state_tables import Derived
from passdown.server.eventstore.tables import Key
from passdown_domain.leases.paths import is_literal, literal_ends
from passdown_domain.leases.resources import pattern_of
from passdown_domain.leases.state import Slot

Use: TypeAlias = Literal["exclusive", "shared", "free"]
# A pattern's shape is its longer literal side. An inner one has neither, and is indexed by a segment that it names.
Shape: TypeAlias = Literal["literal", "start", "finish", "inner"]
SHAPES: tuple[Shape, ...] = ("literal", "start", "finish", "inner")

_SIDE_CHARACTERS = 96


class Range(NamedTuple):
    column: str
    low: str
    high: str


# Ranges that together hold every slot of a shelf that conflicts with some form.
Way: TypeAlias = list[Range]


class Shelf(NamedTuple):
    use: Use
    shape: Shape

    def value(self, side: str) -> str:
        """A side is cut short and made ASCII, one character for one. That only lets more candidates through."""
        side = side[:_SIDE_CHARACTERS]
        plain = side if side.isascii() else "".join(c if c.isascii() else chr(48 + ord(c) % 75) for c in side)
        return self.use[0] + self.shape[0] + plain

    @property
    def whole(self) -> Range:
        return self._continuing("start", "")

    def ways_to(self, form: str) -> list[Way]:
        """The ways to find the conflicts of a form, the likelier to be short first. Any one of them will do."""
        if self.shape == "inner":
            return [self._equal("start", ["", *form.split("/")]) if is_literal(form) else [self.whole]]
        start, finish = _sides(form)
        ways = [self._by_start(start)] if start else []
        if finish:
            ways.insert(0 if self.shape == "finish" else 1, self._by_side("finish", finish) + self._by_folder(form))
        return ways or [[self.whole]]

    def _by_start(self, start: str) -> Way:
        return self._by_side("start", start) + self._folders_above(start)

    def _by_side(self, column: str, side: str) -> Way:
        shorter = [] if self.shape == "literal" else [side[:n] for n in range(min(len(side), _SIDE_CHARACTERS))]
        return [self._continuing(column, side), *self._equal(column, shorter)]

    def _by_folder(self, form: str) -> Way:
        """The conflicts between a folder and what is in it, whose finishes differ."""
        within = [self._continuing("start", f"{form}/")] if is_literal(form) else []
        return within + self._folders_above(_sides(form)[0])

    def _folders_above(self, start: str) -> Way:
        folders = (start[:n] for n, character in enumerate(start) if character == "/")
        return self._equal("start", folders) if self.shape == "literal" else []

    def _continuing(self, column: str, side: str) -> Range:
        return Range(column, self.value(side), self.value(side) + "\x7f")

    def _equal(self, column: str, sides: Iterable[str]) -> Way:
        return [Range(column, value, value + "\x01") for value in dict.fromkeys(map(self.value, sides))]


def _sides(form: str) -> tuple[str, str]:
    start, finish = literal_ends(form)
    return start, finish[::-1]


def _indexed(slot: Slot, side: int) -> str | None:
    if not (form := pattern_of(slot.resource)):
        return None
    use: Use = slot.mode if slot.lease_ids else "free"
    sides = start, finish = _sides(form)
    if not start and not finish:
        return Shelf(use, "inner").value(max(filter(is_literal, form.split("/")), key=len, default=""))
    shape: Shape = "literal" if is_literal(form) else "start" if len(start) >= len(finish) else "finish"
    return Shelf(use, shape).value(sides[side])


COLUMNS: dict[str, Derived[Slot]] = {
    "start": Derived(Key, lambda slot: _indexed(slot, 0), nullable=True),
    "finish": Derived(Key, lambda slot: _indexed(slot, 1), nullable=True),
    "tags": Derived(Key, lambda slot: " ".join(slot.tags)),
}
INDEXES: dict[str, tuple[str, ...]] = {"start": ("start",), "finish": ("finish",)}
