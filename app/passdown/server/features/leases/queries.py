"""Leases as readers see them."""

from collections.abc import Sequence

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.identity.projection import spelling
from passdown.server.features.leases.projection import LEASES, valid_leases
from passdown.server.features.leases.rivals import valid_on
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import notes_at
from passdown.wire import leases as wire
from passdown.wire.common import Page, Past
from passdown_domain.access import Caller, Right
from passdown_domain.clock import SECOND, Now, to_datetime
from passdown_domain.errors import NotFound
from passdown_domain.leases.repositories import valid_scope
from passdown_domain.leases.resources import valid_resource
from passdown_domain.leases.state import Lease, Previous, Status


async def get_lease(context: RequestContext, lease_id: str, query: Past) -> wire.Lease:
    return await context.read_by_key(
        Right.READ,
        lambda view: present_lease(view, context.caller, find_lease(view, lease_id)),
        [(LEASES, lease_id)],
        query.as_of,
    )


async def list_leases(context: RequestContext, query: wire.LeaseQuery) -> Page[wire.Lease]:
    resource = query.resource and valid_resource(query.resource)
    scope = valid_scope(query.repository, query.repository_aliases)

    def read(view: ReadView) -> Page[wire.Lease]:
        after = paging.position_of(view, query.cursor) or 0
        holder, offered_to = (name and spelling(view, name) for name in (query.holder, query.offered_to))
        if resource:
            found = [
                lease
                for lease in valid_on(view, resource, scope)
                if lease.fence > after and holder in (None, lease.holder) and offered_to in (None, lease.offered_to)
            ]
        else:
            found = valid_leases(view, query.limit + 1, after, holder, offered_to, scope)
        return paging.page(
            view,
            found,
            query.limit,
            lambda each: each.fence,
            lambda some: present_leases(view, context.caller, some),
        )

    return await context.read(Right.READ, read, query.as_of)


def find_lease(view: ReadView, lease_id: str) -> Lease:
    lease = view.get(LEASES, lease_id)
    if lease is None:
        when = "is" if view.as_of is None else "was then"
        raise NotFound(f"There {when} no lease {lease_id!r}. A claim's answer has the id, which starts with ls_.")
    return lease


def present_lease(view: ReadView, caller: Caller, lease: Lease) -> wire.Lease:
    return present_leases(view, caller, [lease])[0]


def present_leases(view: ReadView, caller: Caller, found: Sequence[Lease]) -> list[wire.Lease]:
    told_of = [each for lease in found for each in (lease, lease.previous, lease.also_previous) if each]
    reports = [each.status.seq for each in told_of if each.status]
    notes = notes_at(view, caller, reports) if reports else {}
    return [_lease(lease, notes, view.now) for lease in found]


def present_status(status: Status | None, notes: dict[int, str]) -> wire.Status | None:
    if status is None:
        return None
    return wire.Status(
        state=status.state,
        note=notes.get(status.seq),
        by=status.by,
        at=to_datetime(status.at),
        seq=status.seq,
        cites=status.cites,
        overrides=status.overrides,
    )


def _previous(before: Previous | None, notes: dict[int, str]) -> wire.Previous | None:
    if before is None:
        return None
    return wire.Previous(
        id=before.id,
        holder=before.holder,
        fence=before.fence,
        end_reason=before.end.reason,
        ended_at=to_datetime(before.end.at),
        status=present_status(before.status, notes),
    )


def _lease(lease: Lease, notes: dict[int, str], now: Now) -> wire.Lease:
    end = lease.ending(now)
    return wire.Lease(
        seq=lease.seq,
        id=lease.id,
        resources=lease.resources,
        repository=lease.repository,
        holder=lease.holder,
        mode=lease.mode,
        fence=lease.fence,
        active=end is None,
        granted_at=to_datetime(lease.granted_at),
        expires_at=to_datetime(lease.expiry(now)),
        ttl_seconds=lease.ttl / SECOND,
        remaining_seconds=0.0 if end else (lease.deadline - now.steady) / SECOND,
        status=present_status(lease.status, notes),
        offered_to=None if end else lease.offered_to,
        end_reason=end.reason if end else None,
        ended_at=to_datetime(end.at) if end else None,
        takeovers=lease.takeovers,
        previous=_previous(lease.previous, notes),
        repository_aliases=lease.repository_aliases,
        also_previous=_previous(lease.also_previous, notes),
    )
