"""Finding the leased paths that conflict with a claim's, without looking at them all, and within a budget."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from passdown.server.eventstore.databases.bulk import Scan
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.projection import SLOTS
from passdown.server.features.leases.shelves import SHAPES, Range, Shelf, Use, Way
from passdown_domain.leases.budget import Budget
from passdown_domain.leases.events import Mode
from passdown_domain.leases.forms import share_a_file
from passdown_domain.leases.paths import longest_literal
from passdown_domain.leases.repositories import Scope, meet, tags_of

_FEW = 16
_GROWTH = 32

# What each costs, in the budget's steps.
STATEMENT = 250
_RANGE = 6
_ROW = 2
_CHARACTERS_A_STEP = 128
_GLANCES_A_STEP = 16


class _Found(NamedTuple):
    """The first slots of a range that are in scope, as keys under their forms. `read` counts those out of scope too."""

    keys: dict[str, list[str]]
    read: int
    complete: bool


class PathSearch:
    """The search for one claim. A range is read once, however many of the claim's paths lead to it."""

    def __init__(self, view: ReadView, scope: Scope, mode: Mode, budget: Budget) -> None:
        uses: list[Use] = ["exclusive"] if mode == "shared" else ["exclusive", "shared"]
        tags = tags_of(scope)
        if view.as_of is not None:
            # A slot is never removed, but by now it may have any use and any tags.
            uses, tags = ["exclusive", "shared", "free"], frozenset()
        self._view, self._budget = view, budget
        self._shelves = [Shelf(use, shape) for use in uses for shape in SHAPES]
        self._in_scope = cache(lambda theirs: meet(tags, frozenset(theirs.split())))
        self._found: dict[Range, _Found] = {}

    def conflicting(self, form: str) -> Iterator[str]:
        """The keys of the slots that conflict with a form, found lazily."""
        self._read([shelf.whole for shelf in self._shelves], _FEW)
        tried: set[str] = set()
        for shelf in self._shelves:
            for keys in self._candidates(shelf, form):
                for other in self._at_a_glance(shelf, form, keys):
                    if other not in tried and share_a_file(form, other, self._budget.spend):
                        yield from keys[other]
                    else:
                        tried.add(other)

    def _candidates(self, shelf: Shelf, form: str) -> Iterator[dict[str, list[str]]]:
        """Follow each way in turn, further each time, until one of them ends. A small shelf is known whole already."""
        whole = self._found[shelf.whole]
        ways: list[Way] = [[shelf.whole]] if whole.complete and whole.read < _FEW else shelf.ways_to(form)
        for most in (_FEW * _GROWTH**n for n in count()):
            for way in ways:
                self._read(way, most)
                yield from (self._found[each].keys for each in way if self._found[each].keys)
                if all(self._found[each].complete for each in way):
                    return

    def _at_a_glance(self, shelf: Shelf, form: str, others: Iterable[str]) -> list[str]:
        """Most files can be passed by for lacking the text that the form demands, unless they are its folders."""
        others = list(others)
        self._budget.spend(1 + (len(others) + sum(map(len, others)) // _CHARACTERS_A_STEP) // _GLANCES_A_STEP)
        if shelf.shape != "literal":
            return others
        clue = longest_literal(form)
        return [other for other in others if clue in other or other in form]

    def _read(self, ranges: Way, most: int) -> None:
        """Have up to `most` slots of each range."""
        by_column: defaultdict[str, list[Range]] = defaultdict(list)
        for each in dict.fromkeys(ranges):
            known = self._found.get(each)
            if known is None or (not known.complete and known.read < most):
                by_column[each.column].append(each)
        for column, wanted in by_column.items():
            self._budget.spend(STATEMENT + _RANGE * len(wanted))
            scan, ends = Scan(SLOTS.table, column, ("key", "tags")), [(each.low, each.high) for each in wanted]
            # One row past what the budget allows, so that a scan which is cut short is also refused.
            rows = self._view.scan(scan, ends, most, self._budget.left // _ROW + 1)
            self._budget.spend(_ROW * len(rows) + sum(len(key) for _, key, _ in rows) // _CHARACTERS_A_STEP)
            read, keys = [0] * len(wanted), [defaultdict[str, list[str]](list) for _ in wanted]
            for place, key, tags in rows:
                read[place] += 1
                if self._in_scope(tags):
                    keys[place][key[len("path:") : key.index("\n")]].append(key)
            for place, each in enumerate(wanted):
                self._found[each] = _Found(keys[place], read[place], read[place] < most)
