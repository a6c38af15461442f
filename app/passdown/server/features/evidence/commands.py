"""Registering, changing and reading apparatus."""

from collections.abc import Sequence
from fractions import Fraction
from secrets import randbelow

import msgspec

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.evidence import projection as stored
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.tasks import projection as tasks
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.visibility import seen_at
from passdown.wire import evidence as wire
from passdown.wire.common import Page, Past
from passdown_domain.access import Caller, Right, require
from passdown_domain.clock import to_datetime
from passdown_domain.errors import NotFound
from passdown_domain.evidence import apparatus as rules
from passdown_domain.evidence.apparatus import Apparatus, Settings, TaskOpen
from passdown_domain.evidence.dynamics import K_LEAST, K_MOST
from passdown_domain.evidence.events import TaskCancelled
from passdown_domain.evidence.numbers import spelled

_TASKS_AT_ONCE = 500
_COEFFICIENTS = 5 * 10**8


async def register(call: Call, body: wire.NewApparatus) -> wire.ApparatusWritten:
    """Register a thing that is measured. Members may register an external one, and admins a simulated one too."""
    asked = Settings(version=body.certified_version, coefficient=body.coefficient, resolution=body.resolution)

    def decide(ledger: Ledger) -> wire.ApparatusWritten:
        apparatus_id, drawn = new_id("ap"), (new_id("cv"), _drawn_coefficient())
        ledger.emit(call.caller.name, *rules.register(apparatus_id, body.kind, body.contract, body.name, asked, drawn))
        return _written(ledger, apparatus_id, 0)

    return await call.write(
        rules.right_over(body.kind), Write(("apparatus.register", body), decide, wire.ApparatusWritten)
    )


async def change(call: Call, apparatus_id: str, body: wire.NewChange) -> wire.ApparatusWritten:
    """Record a new version, or a simulated apparatus's new coefficient. No task may be open on it."""
    asked = Settings(version=body.certified_version, coefficient=body.coefficient, redraw=body.redraw)

    def decide(ledger: Ledger) -> wire.ApparatusWritten:
        apparatus = find(ledger, apparatus_id)
        # This comes first, because the later refusals would let a member test guesses at the coefficient.
        require(call.caller, rules.right_over(apparatus.kind))
        if not body.cancel_tasks and (still_open := tasks.open_on(ledger, apparatus.id, 1)):
            raise TaskOpen(
                f"The task {still_open[0].id} is open on this apparatus. Wait for it, or set `cancel_tasks`.",
                task_id=still_open[0].id,
            )
        certified = stored.certified_coefficient(ledger, apparatus.id, rules.next_version(apparatus, asked))
        events, cancelled = rules.change(apparatus, asked, certified, _drawn_coefficient()), 0
        while some := tasks.open_on(ledger, apparatus.id, _TASKS_AT_ONCE):
            ledger.emit(call.caller.name, *(TaskCancelled(task_id=task.id) for task in some))
            cancelled += len(some)
        ledger.emit(call.caller.name, *events)
        return _written(ledger, apparatus.id, cancelled)

    request = ("apparatus.change", apparatus_id, body)
    return await call.write(Right.WORK, Write(request, decide, wire.ApparatusWritten, [(APPARATUS, apparatus_id)]))


async def listed(call: Call, query: wire.ApparatusQuery) -> Page[wire.Apparatus]:
    """List apparatus in the order of their registration."""

    def view(snapshot: Snapshot) -> Page[wire.Apparatus]:
        found = stored.listed(snapshot, query.kind, paging.position_of(snapshot, query.cursor), query.limit + 1)
        return paging.page(
            snapshot,
            found,
            query.limit,
            lambda each: each.registered_seq,
            lambda some: present(snapshot, call.caller, some),
        )

    return await call.read(Right.READ, view, query.as_of)


async def get(call: Call, apparatus_id: str, query: Past) -> wire.Apparatus:
    """Show an apparatus with its contract and its version."""
    return await call.read(Right.READ, lambda at: present(at, call.caller, [find(at, apparatus_id)])[0], query.as_of)


async def boundaries(call: Call, apparatus_id: str, query: wire.ChangeQuery) -> Page[wire.Boundary]:
    """List an apparatus's registration and changes, each with the version that began there."""

    def shown(some: Sequence[stored.Boundary]) -> list[wire.Boundary]:
        return [wire.Boundary(seq=b.seq, at=to_datetime(b.at), by=b.by, certified_version=b.version) for b in some]

    def view(snapshot: Snapshot) -> Page[wire.Boundary]:
        beyond, descending = paging.position_of(snapshot, query.cursor), query.order == "desc"
        found = stored.boundaries(snapshot, find(snapshot, apparatus_id).id, beyond, query.limit + 1, descending)
        return paging.page(snapshot, found, query.limit, lambda each: each.seq, shown)

    return await call.read(Right.READ, view)


def find(snapshot: Snapshot, apparatus_id: str) -> Apparatus:
    apparatus = snapshot.get(APPARATUS, apparatus_id)
    if apparatus is None:
        when = "is" if snapshot.as_of is None else "was then"
        raise NotFound(f"There {when} no apparatus {apparatus_id!r}. List them to find its id, which starts with ap_.")
    return apparatus


def filter_of(snapshot: Snapshot, apparatus_id: str | None) -> str | None:
    """A mistyped id is refused, since an empty list would look like an answer."""
    return None if apparatus_id is None else find(snapshot, apparatus_id).id


def present(snapshot: Snapshot, caller: Caller, found: Sequence[Apparatus]) -> list[wire.Apparatus]:
    seen = seen_at(
        snapshot, caller, (seq for each in found for seq in (each.registered_seq, each.coefficient_seq) if seq)
    )

    def visible(seq: int | None, field: str) -> str | None:
        content = seen[seq].entry.content if seq else None
        return msgspec.json.decode(content, type=dict[str, str])[field] if content else None

    return [
        wire.Apparatus(
            id=each.id,
            kind=each.kind,
            name=visible(each.registered_seq, "name"),
            contract=each.contract,
            certified_version=each.version,
            resolution=each.resolution,
            coefficient=visible(each.coefficient_seq, "coefficient"),
            registered_by=each.registered_by,
            registered_at=to_datetime(each.registered_at),
            changed_at=to_datetime(each.changed_at),
        )
        for each in found
    ]


def _written(ledger: Ledger, apparatus_id: str, cancelled: int) -> wire.ApparatusWritten:
    apparatus = ledger.need(APPARATUS, apparatus_id)
    return wire.ApparatusWritten(
        seq=ledger.seq,
        id=apparatus.id,
        kind=apparatus.kind,
        contract=apparatus.contract,
        certified_version=apparatus.version,
        cancelled_tasks=cancelled,
    )


def _drawn_coefficient() -> str:
    least, most = Fraction(K_LEAST), Fraction(K_MOST)
    return spelled(least + (most - least) * Fraction(randbelow(_COEFFICIENTS + 1), _COEFFICIENTS))
