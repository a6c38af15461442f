"""Leases, and the slots through which a resource leads to them."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, or_

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, Ref, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import shelves
from passdown.server.features.leases.terms import before_later_renewals, earlier_terms, keep_term
from passdown_domain.events import Event, Stamp
from passdown_domain.leases.events import LeaseEvent, LeaseGranted, LeaseRenewed
from passdown_domain.leases.repositories import ANYWHERE, Scope, tags_of
from passdown_domain.leases.resources import pattern_of
from passdown_domain.leases.state import Lease, Slot, begin, empty_slots, evolve, slot_keys


def _tags(lease: Lease) -> str | None:
    """Empty for paths that may be in any repository, and null for a lease that has to do with none."""
    return " ".join(sorted(tags_of(lease.scope))) if lease.repository or any(map(pattern_of, lease.resources)) else None


LEASES: StateTable[Lease] = StateTable(
    "leases",
    Lease,
    key=lambda lease: lease.id,
    # Null once the lease has ended, so that the indexes hold only those that may be valid.
    columns={
        "fence": Derived(BigInteger, lambda lease: None if lease.end else lease.fence, nullable=True),
        "deadline": Derived(BigInteger, lambda lease: None if lease.end else lease.deadline, nullable=True),
        "holder": Derived(Key, lambda lease: None if lease.end else lease.holder, nullable=True),
        "offered_to": Derived(Key, lambda lease: lease.offered_to, nullable=True),
        "tags": Derived(Key, _tags, nullable=True),
    },
    indexes={"fence": ("fence",), "deadline": ("deadline",), "holder": ("holder", "fence")},
    keeps_past=True,
    rewind=before_later_renewals,
)


def _leases_of(slot: Slot) -> Iterator[Ref]:
    return ((LEASES, lease_id) for lease_id in (*slot.lease_ids[:1], slot.last_id) if lease_id)


SLOTS: StateTable[Slot] = StateTable(
    "slots",
    Slot,
    key=lambda slot: slot.key,
    columns=shelves.COLUMNS,
    indexes=shelves.INDEXES,
    keeps_past=True,
    leads_to=_leases_of,
)


def valid_leases(
    view: ReadView,
    limit: int,
    after_fence: int = 0,
    holder: str | None = None,
    offered_to: str | None = None,
    scope: Scope = ANYWHERE,
) -> list[Lease]:
    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        # Adding 0 keeps a planner on the index that gives the order.
        yield from (c.fence > after_fence, c.deadline + 0 > view.now.steady)
        equal = {"holder": holder, "offered_to": offered_to}
        yield from (c[name] == value for name, value in equal.items() if value)
        if scope:
            yield or_(c.tags == "", *(c.tags.contains(tag) for tag in tags_of(scope)))

    return view.select(LEASES, conditions, "fence", limit)


def unended_leases(view: ReadView, holder: str, limit: int) -> list[Lease]:
    """A holder's leases whose end is not on record, though some may be overdue."""
    return view.select(LEASES, lambda c: [c.holder == holder], "fence", limit)


def leases_held_by(view: ReadView, holders: Sequence[str], limit: int) -> list[Lease]:
    """Some of the valid leases of any of these, in the order of an index so that many cost no more than few."""
    return view.select(LEASES, lambda c: [c.holder.in_(holders), c.deadline + 0 > view.now.steady], "holder", limit)


def overdue_leases(view: ReadView, limit: int) -> list[Lease]:
    return view.select(LEASES, lambda c: [c.deadline <= view.now.steady], "deadline", limit)


def _rows_for(event: Event) -> list[Ref]:
    if isinstance(event, LeaseGranted):
        return [(SLOTS, key) for key in slot_keys(event.resources, event.repository)]
    return [(LEASES, event.lease_id)] if isinstance(event, LeaseEvent) else []


PROJECTION = Projection("leases", version=3, tables=[LEASES, SLOTS, earlier_terms], prefetch=_rows_for)


@PROJECTION.on(LeaseEvent)
def _changed(uow: UnitOfWork, event: LeaseEvent, stamp: Stamp) -> None:
    if isinstance(event, LeaseGranted):
        earlier = event.previous_id, event.also_previous_id
        before, also = (uow.need(LEASES, lease_id) if lease_id else None for lease_id in earlier)
        lease = begin(event, before, stamp, also)
        uow.add(LEASES, lease)
        for empty in empty_slots(lease.resources, lease.repository):
            uow.put(SLOTS, (uow.get(SLOTS, empty.key) or empty).joined_by(lease))
    elif isinstance(event, LeaseRenewed):
        lease = uow.need(LEASES, event.lease_id)
        keep_term(uow, lease)
        uow.amend(LEASES, evolve(lease, event, stamp))
    else:
        lease = evolve(uow.need(LEASES, event.lease_id), event, stamp)
        uow.put(LEASES, lease)
        for slot in uow.get_many(SLOTS, lease.slot_keys if lease.end else ()):
            uow.put(SLOTS, slot.left_by(lease.id))
