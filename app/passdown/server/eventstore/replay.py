"""Putting entries that already exist through a unit of work, in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from sqlalchemy.exc import DataError, IntegrityError

from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.events import Entry, Event, decode
from passdown_domain.proofs.leaves import damaged

_PENDING_EVENTS, _PENDING_BYTES = 2000, 2**21
_AHEAD_EVENTS = 256
_UNFIT = (LookupError, ValueError, ArithmeticError, IntegrityError, DataError)

_Hashed: TypeAlias = tuple[Entry, bytes]  # With the hash of its leaf, which the caller has checked.


def checked_event(entry: Entry) -> Event:
    """The event of an entry that nobody has vouched for."""
    try:
        return decode(entry)
    except (ValueError, TypeError, RecursionError):
        raise damaged(f"event {entry.seq} does not hold what its type requires.", entry.seq) from None


class Replay:
    """Projects each entry, and with `storing` also appends it. Call `flush` after the last `add`."""

    def __init__(self, uow: UnitOfWork, *, storing: bool) -> None:
        self._uow, self._apply = uow, uow.append if storing else uow.project
        self._events = self._bytes = 0

    def add_all(self, entries: Iterable[_Hashed], prefetch: Callable[[Event], Iterable[Ref]]) -> None:
        """Add entries and flush. It looks ahead, to load together the rows that `prefetch` says they will read."""
        for some in _stretches(entries):
            events = [checked_event(entry) for entry, _ in some]
            self._uow.prefetch(chain.from_iterable(map(prefetch, events)))
            for (entry, leaf_hash), event in zip(some, events, strict=True):
                self._add(entry, leaf_hash, event)
            self._flush_if_full()
        self.flush()

    def add(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        self._add(entry, leaf_hash, event)
        self._flush_if_full()

    def _add(self, entry: Entry, leaf_hash: bytes, event: Event) -> None:
        try:
            self._apply(entry, leaf_hash, event)
        except _UNFIT as error:
            raise damaged(f"event {entry.seq} does not follow from those before it.", entry.seq) from error
        self._events += 1
        self._bytes += _size(entry)

    def _flush_if_full(self) -> None:
        if self._events >= _PENDING_EVENTS or self._bytes >= _PENDING_BYTES:
            self.flush()

    def flush(self) -> None:
        try:
            self._uow.flush()
        except _UNFIT as error:
            last = self._uow.seq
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
