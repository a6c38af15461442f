"""Taking leases, and the writes that are made under them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.identity.queries import find_participant
from passdown.server.features.leases.projection import LEASES, SLOTS, overdue_leases
from passdown.server.features.leases.queries import find_lease, present_lease
from passdown.server.features.leases.rivals import last_on, rivals
from passdown.server.features.leases.waiting import HungUp, Waiter, WaitingRoom
from passdown.server.features.threads.places import place_of_lease, require_threads_finishable
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire import leases as wire
from passdown.wire.common import Empty
from passdown_domain import ids
from passdown_domain.access import SERVER, Right
from passdown_domain.errors import Refusal
from passdown_domain.leases import rules
from passdown_domain.leases.budget import Budget
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.leases.repositories import valid_aliases, valid_repository
from passdown_domain.leases.resources import pattern_of, threads_of, valid_resources
from passdown_domain.leases.rules import Claim
from passdown_domain.leases.state import Lease
from passdown_domain.threads.rules import require_claimable


async def claim_lease(context: RequestContext, body: wire.NewLease) -> wire.Lease:
    resources = valid_resources(body.resource, body.resources)
    repository = valid_repository(body.repository)
    aliases = valid_aliases(repository, body.repository_aliases)
    wanted = Claim(resources, repository, context.caller.name, body.mode, body.ttl_seconds, aliases)
    prefetch: list[Ref] = [(SLOTS, key) for key in wanted.slot_keys]
    prefetch += [(THREADS, thread_id) for thread_id in threads_of(resources)]
    write = _write(context, ("leases.claim", body), lambda uow: grant_claim(uow, wanted), prefetch)
    if body.wait_seconds:
        return await _wait(context, write, wanted, body.wait_seconds)
    return await context.write(Right.WORK, write)


async def renew_lease(context: RequestContext, lease_id: str, body: wire.Renewal) -> wire.Lease:
    return await _under(
        context,
        ("leases.renew", lease_id, body),
        lambda view, lease: [rules.renew(lease, context.caller.name, view.now, body.ttl_seconds)],
    )


async def release_lease(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await _under(
        context, ("leases.release", lease_id), lambda view, lease: [rules.release(lease, context.caller.name, view.now)]
    )


async def report_status(context: RequestContext, lease_id: str, body: wire.NewStatus) -> wire.Lease:
    def decide(view: ReadView, lease: Lease) -> list[LeaseEvent]:
        reported = rules.report(lease, context.caller.name, body.state, body.note, view.now)
        if body.state == "done":
            require_threads_finishable(view, lease.resources)
        return [reported]

    return await _under(context, ("leases.status", lease_id, body), decide)


async def offer_lease(context: RequestContext, lease_id: str, body: wire.Offer) -> wire.Lease:
    return await _under(
        context,
        ("leases.offer", lease_id, body),
        lambda view, lease: [rules.offer(lease, context.caller.name, find_participant(view, body.to), view.now)],
    )


async def accept_offer(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await _under(
        context,
        ("leases.accept", lease_id),
        lambda view, lease: rules.accept(lease, context.caller.name, new_id(ids.LEASE), view.head.fence, view.now),
    )


async def decline_offer(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await _under(
        context, ("leases.decline", lease_id), lambda view, lease: [rules.decline(lease, context.caller.name, view.now)]
    )


async def revoke_lease(context: RequestContext, lease_id: str, body: wire.Revocation) -> wire.Lease:
    return await _under(
        context,
        ("leases.revoke", lease_id, body),
        lambda view, lease: [rules.revoke(lease, body.reason, view.now)],
        rules.RIGHT_TO_REVOKE,
    )


def expire_overdue(uow: UnitOfWork, most: int) -> int:
    """Record the expiry of up to `most` overdue leases, and say how many there were."""
    overdue = overdue_leases(uow, most)
    uow.get_many(LEASES, [lease.id for lease in overdue])  # Loaded together, for the projection.
    uow.get_many(SLOTS, [key for lease in overdue for key in lease.slot_keys])
    uow.emit(SERVER, *(rules.expire(lease, uow.now) for lease in overdue))
    return len(overdue)


def still_valid(uow: UnitOfWork, lease_id: str) -> Lease:
    """The lease that a write is made under. An expiry met here is recorded, so no step of the clock can undo it."""
    lease = find_lease(uow, lease_id)
    if lease.overdue_at(uow.now):
        uow.emit(SERVER, rules.expire(lease, uow.now))
    rules.require_valid(lease, uow.now)
    return lease


def grant_claim(uow: UnitOfWork, wanted: Claim, budget: Budget | None = None) -> str:
    """Grant a claim and return the lease's id, or refuse it with nothing appended.

    A command that tries several claims gives them one `budget`.
    """
    for thread_id in threads_of(wanted.resources):
        require_claimable(find_thread(uow, thread_id))
    uow.prefetch((SLOTS, key) for key in wanted.slot_keys)
    uow.emit(SERVER, *rules.check_conflicts(wanted, rivals(uow, wanted, budget or Budget()), uow.now))
    before = last_on(uow, wanted)
    granted = rules.grant(wanted, new_id(ids.LEASE), uow.head.fence, before, uow.now)
    uow.emit(wanted.holder, granted)
    return granted.lease_id


async def _under(
    context: RequestContext,
    request: tuple[str, str, *tuple[Any, ...]],
    decide: Callable[[ReadView, Lease], Sequence[LeaseEvent]],
    right: Right = Right.WORK,
) -> wire.Lease:
    """Write under the lease that `request` names second, and answer with the lease of the last event."""
    lease_id = request[1]

    def change(uow: UnitOfWork) -> str:
        events = decide(uow, still_valid(uow, lease_id))
        uow.emit(context.caller.name, *events)
        return events[-1].lease_id

    return await context.write(right, _write(context, request, change, [(LEASES, lease_id)]))


def _write(
    context: RequestContext, request: tuple[Any, ...], change: Callable[[UnitOfWork], str], prefetch: Sequence[Ref]
) -> Write[wire.Lease]:
    return Write(
        request,
        lambda uow: show_lease(context, uow, change(uow)),
        wire.Lease,
        prefetch,
        refresh=lambda view, first: as_it_is_now(context, view, first),
    )


def show_lease(context: RequestContext, view: ReadView, lease_id: str) -> wire.Lease:
    lease = view.need(LEASES, lease_id)
    shown, just_granted = present_lease(view, context.caller, lease), lease.seq == lease.granted_seq
    return replace(shown, plan=place_of_lease(view, context.caller, lease.resources)) if just_granted else shown


def as_it_is_now(context: RequestContext, view: ReadView, first: wire.Lease) -> wire.Lease:
    return replace(show_lease(context, view, first.id), seq=first.seq)


async def _wait(context: RequestContext, write: Write[wire.Lease], wanted: Claim, seconds: float) -> wire.Lease:
    async def give_back(lease: wire.Lease) -> None:
        # With a key, a retry on another node may already have been told that the lease is its own.
        if context.key is None:
            with suppress(Refusal):
                await release_lease(context, lease.id, Empty())

    interests = frozenset("path" if pattern_of(each) else each for each in wanted.resources)
    until = asyncio.get_running_loop().time() + seconds
    waiter = Waiter(wanted.holder, lambda: context.write(Right.WORK, write), give_back, interests, until)
    context.node.service(WaitingRoom).join(context.workspace, waiter)
    gone: asyncio.Future[Any] = asyncio.ensure_future(context.hung_up())
    try:
        await asyncio.wait([waiter.answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not gone.done():
            return waiter.answer.result()
        if waiter.answer.done():
            await give_back(waiter.answer.result())
        raise HungUp("The connection closed while the claim was waiting.")
    finally:
        gone.cancel()
        waiter.answer.cancel()
