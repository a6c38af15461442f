"""Renewing several leases in one write."""

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases.commands import ready_to_end
from passdown.server.features.leases.projection import LEASES, unended_leases
from passdown.server.features.leases.queries import present_leases
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.wire import leases as wire
from passdown_domain.access import SERVER, Right
from passdown_domain.leases import rules
from passdown_domain.leases.renewals import RENEWED_MAX, in_batches, is_due, renew_all
from passdown_domain.leases.resources import threads_of

_LOOKED_AT_MAX = 5 * RENEWED_MAX


async def renew_leases(context: RequestContext, body: wire.Renewals) -> wire.Renewed:
    name = context.caller.name

    def decide(uow: UnitOfWork) -> wire.Renewed:
        named = body.ids
        if named is None:
            named = [lease.id for lease in unended_leases(uow, name, RENEWED_MAX + 1)]
        named = list(dict.fromkeys(named))
        leases = uow.get_many(LEASES, named)
        renewals = renew_all(leases, name, uow.now, body.ttl_seconds)
        uow.get_many(THREADS, [each for lease in leases for each in threads_of(lease.resources)])  # Loaded together.
        # As for a single renewal, an expiry that is met is recorded, so that no step of the clock can undo it.
        overdue = ready_to_end(uow, [lease for lease in leases if lease.overdue_at(uow.now)])
        uow.emit(SERVER, *(rules.expire(lease, uow.now) for lease in overdue))
        uow.emit(name, *renewals)
        return _as_they_are(context, uow, named)

    def refresh(view: ReadView, first: wire.Renewed) -> wire.Renewed:
        return replace(_as_they_are(context, view, [*(each.id for each in first.items), *first.lost]), seq=first.seq)

    prefetch = [(LEASES, lease_id) for lease_id in body.ids or ()]
    write = Write(("leases.renew_many", body), decide, wire.Renewed, prefetch, refresh, urgent=True)
    return await context.write(Right.WORK, write)


async def renew_due_leases(context: RequestContext, lease_ids: list[str] | None) -> None:
    """Renew the caller's leases that are due, or the named among them. Mostly none is, and this only reads."""
    name = context.caller.name

    def due(view: ReadView) -> list[list[str]]:
        found = unended_leases(view, name, _LOOKED_AT_MAX) if lease_ids is None else view.get_many(LEASES, lease_ids)
        return in_batches([each for each in found if each.holder == name and not each.end and is_due(each, view.now)])

    for batch in await context.read(Right.READ, due):
        await renew_leases(context, wire.Renewals(ids=batch))


def _as_they_are(context: RequestContext, view: ReadView, lease_ids: list[str]) -> wire.Renewed:
    valid = {lease.id: lease for lease in view.get_many(LEASES, lease_ids) if lease.valid_at(view.now)}
    items = present_leases(view, context.caller, list(valid.values()))
    return wire.Renewed(seq=view.seq, items=items, lost=[each for each in lease_ids if each not in valid])
