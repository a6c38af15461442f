"""Putting entries that already exist through a ledger, in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from sqlalchemy.exc import DataError, IntegrityError

from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import Ledger
from passdown_domain.errors import Conflict
from passdown_domain.events import EVENT_TYPES, Entry, Event
from passdown_domain.proofs.leaves import damaged

_PENDING_EVENTS, _PENDING_BYTES = 2000, 2**21
_AHEAD_EVENTS = 256
_UNFIT = (LookupError, ValueError, ArithmeticError, IntegrityError, DataError)

_Hashed: TypeAlias = tuple[Entry, bytes]  # With the hash of its leaf, which the caller has checked.


class Unreadable(Conflict):
    """The log has an event that this release does not know."""

    code = "unreadable_event"


def event_of(entry: Entry) -> Event:
    if entry.type not in EVENT_TYPES or entry.version > EVENT_TYPES[entry.type].VERSION:
        raise Unreadable(
            f"Event {entry.seq} is version {entry.version} of {entry.type}, which needs a later release of Passdown."
        )
    try:
        return entry.event()
    except (ValueError, TypeError, RecursionError):
        raise damaged(f"event {entry.seq} does not hold what its type requires.", entry.seq) from None


class Replay:
    """Projects each entry, and with `storing` also appends it. Call `settle` after the last `add`."""

    def __init__(self, ledger: Ledger, *, storing: bool) -> None:
        self._ledger, self._apply = ledger, ledger.append if storing else ledger.project
        self._events = self._bytes = 0

    def add_all(self, entries: Iterable[_Hashed], wants: Callable[[Event], Iterable[Ref]]) -> None:
        """Add entries and settle. It looks ahead, to load together the rows that `wants` says they will read."""
        for some in _stretches(entries):
            events = [event_of(entry) for entry, _ in some]
            self._ledger.prefetch(chain.from_iterable(map(wants, events)))
            for (entry, leaf_hash), event in zip(some, events, strict=True):
                self._add(entry, leaf_hash, event)
            self._settle_if_full()
        self.settle()

    def add(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        self._add(entry, leaf_hash, event)
        self._settle_if_full()

    def _add(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        try:
            self._apply(entry, leaf_hash, event)
        except _UNFIT as error:
            raise damaged(f"event {entry.seq} does not follow from those before it.", entry.seq) from error
        self._events += 1
        self._bytes += _size(entry)

    def _settle_if_full(self) -> None:
        if self._events >= _PENDING_EVENTS or self._bytes >= _PENDING_BYTES:
            self.settle()

    def settle(self) -> None:
        try:
            self._ledger.settle()
        except _UNFIT as error:
            last = self._ledger.seq
            raise damaged(f"events {last - self._events + 1} to {last} make something that exists already.") from error
        self._events = self._bytes = 0


def _size(entry: Entry) -> int:
    return len(entry.data) + len(entry.content or b"")


def _stretches(entries: Iterable[_Hashed]) -> Iterator[list[_Hashed]]:
    some: list[_Hashed] = []
    size = 0
    for each in entries:
        some.append(each)
        size += _size(each[0])
        if len(some) >= _AHEAD_EVENTS or size >= _PENDING_BYTES:
            yield some
            some, size = [], 0
    yield some
