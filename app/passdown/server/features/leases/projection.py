"""Leases, and the slots through which a resource leads to them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec.structs import replace
from sqlalchemy import BigInteger, ColumnElement

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Derived, Ref, View
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown.server.features.leases import path_index as slots
from passdown_domain.events import Stamp
from passdown_domain.leases.events import LeaseEvent, LeaseGranted, Mode
from passdown_domain.leases.resources import pattern_of, slot_key
from passdown_domain.leases.state import Lease, Slot, begin, evolve

LEASES: View[Lease] = View(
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


SLOTS: View[Slot] = View(
    "slots",
    Slot,
    key=lambda slot: slot.key,
    columns=slots.COLUMNS,
    indexes=slots.INDEXES,
    keeps_past=True,
    leads_to=_leases_of,
)


def rivals(
    snapshot: Snapshot, resources: Iterable[str], repository: str | None, mode: Mode = "exclusive"
) -> Iterator[tuple[Slot, Lease]]:
    """The leases on these resources, and on overlapping ones that `mode` conflicts with, found lazily.

    Overdue leases are among them until their end is on record. One may come more than once.
    """
    for resource in resources:
        found: Iterable[Slot] = snapshot.get_many(SLOTS, [slot_key(resource, repository)])
        if pattern := pattern_of(resource):
            found = chain(found, slots.overlapping(snapshot, SLOTS, pattern, repository, mode))
        for slot in found:
            for lease in snapshot.get_many(LEASES, slot.lease_ids):
                yield slot, lease


def valid_on(snapshot: Snapshot, resource: str, repository: str | None) -> list[Lease]:
    """The valid leases that overlap a resource, by fence. For a path, no repository means any."""
    scopes = slots.repositories(snapshot, SLOTS) if pattern_of(resource) and not repository else [repository]
    found = {lease.fence: lease for scope in scopes for _, lease in rivals(snapshot, [resource], scope)}
    return [found[fence] for fence in sorted(found) if found[fence].valid_at(snapshot.now)]


def last_on(snapshot: Snapshot, resources: Iterable[str], repository: str | None) -> list[Lease]:
    """The lease that ended last on each of exactly these resources."""
    found = snapshot.get_many(SLOTS, [slot_key(resource, repository) for resource in resources])
    return snapshot.get_many(LEASES, [slot.last_id for slot in found if slot.last_id])


def valid(
    snapshot: Snapshot,
    limit: int,
    after_fence: int = 0,
    holder: str | None = None,
    offered_to: str | None = None,
    repository: str | None = None,
) -> list[Lease]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        # Adding 0 keeps a planner on the index that gives the order.
        yield from (c.fence > after_fence, c.deadline + 0 > snapshot.now.steady)
        equal = {"holder": holder, "offered_to": offered_to, "repository": repository}
        yield from (c[name] == value for name, value in equal.items() if value)

    return snapshot.select(LEASES, conditions, "fence", limit)


def overdue(snapshot: Snapshot, limit: int) -> list[Lease]:
    return snapshot.select(LEASES, lambda c: [c.deadline <= snapshot.now.steady], "deadline", limit)


def wanted_by(event: LeaseEvent) -> list[Ref]:
    if isinstance(event, LeaseGranted):
        return [(SLOTS, slot_key(resource, event.repository)) for resource in event.resources]
    return [(LEASES, event.lease_id)]


projection = Projection()


@projection.on(LeaseEvent)
def _changed(ledger: Ledger, event: LeaseEvent, stamp: Stamp) -> None:
    if isinstance(event, LeaseGranted):
        lease = begin(event, ledger.need(LEASES, event.previous_id) if event.previous_id else None, stamp)
        ledger.head = replace(ledger.head, fence=lease.fence)
        ledger.add(LEASES, lease)
        for resource, key in zip(lease.resources, lease.slot_keys, strict=True):
            slot = ledger.get(SLOTS, key) or Slot(resource, lease.repository if pattern_of(resource) else None)
            ledger.put(SLOTS, slot.joined_by(lease))
        return
    lease = evolve(ledger.need(LEASES, event.lease_id), event, stamp)
    ledger.put(LEASES, lease)
    for slot in ledger.get_many(SLOTS, lease.slot_keys if lease.end else ()):
        ledger.put(SLOTS, slot.left_by(lease.id))
