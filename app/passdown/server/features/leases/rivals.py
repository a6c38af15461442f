"""The leases that stand in the way of a claim, or that overlap what a reader asks about."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.path_search import STATEMENT, PathSearch
from passdown.server.features.leases.projection import LEASES, SLOTS
from passdown_domain.errors import Unavailable
from passdown_domain.leases import rules
from passdown_domain.leases.budget import STEPS_MAX, Budget, TooBroad
from passdown_domain.leases.events import Mode
from passdown_domain.leases.repositories import Scope, meet
from passdown_domain.leases.resources import compared_as, pattern_of
from passdown_domain.leases.rules import Claim
from passdown_domain.leases.state import Lease, Slot

T = TypeVar("T")

# What each costs, in the budget's steps.
_STATE = 15
_FREEING_A_SLOT = 100

_READ_STEPS_MAX = 40 * STEPS_MAX  # A read holds no lock.
_TOGETHER = 64


def rivals(view: ReadView, claim: Claim, budget: Budget) -> Iterator[tuple[Slot, Lease]]:
    """The leases that may be in a claim's way, found lazily. One may come more than once.

    Overdue leases are among them until their end is on record. The claim must record it, which costs too.
    """
    overdue: set[str] = set()
    for slot, lease in _on(view, claim.resources, claim.scope, claim.mode, budget):
        if lease.overdue_at(view.now) and lease.id not in overdue:
            overdue.add(lease.id)
            cost = _FREEING_A_SLOT * len(lease.slot_keys)
            if len(overdue) > 1 and cost > budget.left - STEPS_MAX // 2:
                raise Unavailable("Many leases on these paths have just run out, and are being ended. Retry shortly.")
            budget.spend(min(cost, STEPS_MAX // 4))
        yield slot, lease
    if claim.mode == "shared":
        for slot in view.get_many(SLOTS, claim.slot_keys):
            if rules.is_full(slot):
                yield from ((slot, lease) for lease in view.get_many(LEASES, slot.lease_ids))


def valid_on(view: ReadView, resource: str, scope: Scope) -> list[Lease]:
    """The valid leases that overlap a resource, by fence."""
    return valid_on_any(view, [resource], scope)


def valid_on_any(view: ReadView, resources: Iterable[str], scope: Scope) -> list[Lease]:
    found = {lease.fence: lease for _, lease in _on(view, resources, scope, "exclusive", Budget(_READ_STEPS_MAX))}
    return [found[fence] for fence in sorted(found) if found[fence].valid_at(view.now)]


def successor_of(view: ReadView, ended: Lease) -> Lease | None:
    """Another's valid lease that this one would have kept out. The search goes no further than a claim's may."""
    with suppress(TooBroad):
        for _, lease in _on(view, ended.resources, ended.scope, ended.mode, Budget()):
            if lease.holder != ended.holder and lease.valid_at(view.now):
                return lease
    return None


def last_on(view: ReadView, claim: Claim) -> list[Lease]:
    """The lease that ended last on each of exactly the claim's resources."""
    return view.get_many(LEASES, [slot.last_id for slot in view.get_many(SLOTS, claim.slot_keys) if slot.last_id])


def _on(
    view: ReadView, resources: Iterable[str], scope: Scope, mode: Mode, budget: Budget
) -> Iterator[tuple[Slot, Lease]]:
    search, seen = None, set[str]()
    for form in (form for resource in resources for form in compared_as(resource)):
        keys: Iterable[str] = [form]
        if pattern := pattern_of(form):
            search = search or PathSearch(view, scope, mode, budget)
            keys = search.conflicting(pattern)
        for some in _first_then_batches(key for key in keys if key not in seen):
            seen.update(some)
            slots = [slot for slot in view.get_many(SLOTS, some) if "exclusive" in (mode, slot.mode)]
            for pairs in _first_then_batches((slot, lease_id) for slot in slots for lease_id in slot.lease_ids):
                budget.spend(2 * STATEMENT + 2 * _STATE * len(pairs))
                leases = view.get_many(LEASES, [lease_id for _, lease_id in pairs])
                for (slot, _), lease in zip(pairs, leases, strict=True):
                    if not pattern or meet(scope, lease.scope):
                        yield slot, lease


def _first_then_batches(items: Iterable[T]) -> Iterator[list[T]]:
    """A claim that is refused needs only the first."""
    rest, size = iter(items), 1
    while batch := list(islice(rest, size)):
        yield batch
        size = _TOGETHER
