"""Leases, and the slots through which a resource leads to them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sqlalchemy import BigInteger, ColumnElement

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, Ref, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import path_index
from passdown_domain.events import Event, Stamp
from passdown_domain.leases.events import LeaseEvent, LeaseGranted, Mode
from passdown_domain.leases.resources import pattern_of, slot_key
from passdown_domain.leases.state import Lease, Slot, begin, evolve

LEASES: StateTable[Lease] = StateTable(
    "leases",
    Lease,
    key=lambda lease: lease.id,
    # Null once the lease has ended, so that the indexes hold only those that may be valid.
    columns={
        "fence": Derived(BigInteger, lambda lease: None if lease.end else lease.fence, nullable=True),
        "deadline": Derived(BigInteger, lambda lease: None if lease.end else lease.deadline, nullable=True),
        "holder": Derived(Key, lambda lease: lease.holder),
        "offered_to": Derived(Key, lambda lease: lease.offered_to, nullable=True),
        "repository": Derived(Key, lambda lease: lease.repository, nullable=True),
    },
    indexes={"fence": ("fence",), "deadline": ("deadline",)},
    keeps_past=True,
)


def _leases_of(slot: Slot) -> Iterator[Ref]:
    return ((LEASES, lease_id) for lease_id in (*slot.lease_ids, slot.last_id) if lease_id)


SLOTS: StateTable[Slot] = StateTable(
    "slots",
    Slot,
    key=lambda slot: slot.key,
    columns=path_index.COLUMNS,
    indexes=path_index.INDEXES,
    keeps_past=True,
    leads_to=_leases_of,
)


def rivals(
    view: ReadView, resources: Iterable[str], repository: str | None, mode: Mode = "exclusive"
) -> Iterator[tuple[Slot, Lease]]:
    """The leases on these resources, and on overlapping ones that `mode` conflicts with, found lazily.

    Overdue leases are among them until their end is on record. One may come more than once.
    """
    for resource in resources:
        found: Iterable[Slot] = view.get_many(SLOTS, [slot_key(resource, repository)])
        if pattern := pattern_of(resource):
            found = chain(found, path_index.overlapping(view, SLOTS, pattern, repository, mode))
        for slot in found:
            for lease in view.get_many(LEASES, slot.lease_ids):
                yield slot, lease


def valid_on(view: ReadView, resource: str, repository: str | None) -> list[Lease]:
    """The valid leases that overlap a resource, by fence. For a path, no repository means any."""
    scopes = path_index.repositories(view, SLOTS) if pattern_of(resource) and not repository else [repository]
    found = {lease.fence: lease for scope in scopes for _, lease in rivals(view, [resource], scope)}
    return [found[fence] for fence in sorted(found) if found[fence].valid_at(view.now)]


def last_on(view: ReadView, resources: Iterable[str], repository: str | None) -> list[Lease]:
    """The lease that ended last on each of exactly these resources."""
    found = view.get_many(SLOTS, [slot_key(resource, repository) for resource in resources])
    return view.get_many(LEASES, [slot.last_id for slot in found if slot.last_id])


def valid_leases(
    view: ReadView,
    limit: int,
    after_fence: int = 0,
    holder: str | None = None,
    offered_to: str | None = None,
    repository: str | None = None,
) -> list[Lease]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        # Adding 0 keeps a planner on the index that gives the order.
        yield from (c.fence > after_fence, c.deadline + 0 > view.now.steady)
        equal = {"holder": holder, "offered_to": offered_to, "repository": repository}
        yield from (c[name] == value for name, value in equal.items() if value)

    return view.select(LEASES, conditions, "fence", limit)


def overdue_leases(view: ReadView, limit: int) -> list[Lease]:
    return view.select(LEASES, lambda c: [c.deadline <= view.now.steady], "deadline", limit)


def _rows_for(event: Event) -> list[Ref]:
    if isinstance(event, LeaseGranted):
        return [(SLOTS, slot_key(resource, event.repository)) for resource in event.resources]
    return [(LEASES, event.lease_id)] if isinstance(event, LeaseEvent) else []


PROJECTION = Projection("leases", version=1, tables=[LEASES, SLOTS], prefetch=_rows_for)


@PROJECTION.on(LeaseEvent)
def _changed(uow: UnitOfWork, event: LeaseEvent, stamp: Stamp) -> None:
    if isinstance(event, LeaseGranted):
        lease = begin(event, uow.need(LEASES, event.previous_id) if event.previous_id else None, stamp)
        uow.add(LEASES, lease)
        for resource, key in zip(lease.resources, lease.slot_keys, strict=True):
            slot = uow.get(SLOTS, key) or Slot(resource, lease.repository if pattern_of(resource) else None)
            uow.put(SLOTS, slot.joined_by(lease))
        return
    lease = evolve(uow.need(LEASES, event.lease_id), event, stamp)
    uow.put(LEASES, lease)
    for slot in uow.get_many(SLOTS, lease.slot_keys if lease.end else ()):
        uow.put(SLOTS, slot.left_by(lease.id))
