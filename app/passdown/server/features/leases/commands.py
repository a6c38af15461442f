"""Taking leases, and the writes that are made under them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.conversation.presenting import conversation_of_lease
from passdown.server.features.evidence.queries import citable
from passdown.server.features.identity.queries import find_participant
from passdown.server.features.leases.granting import THE_LINE, Turn, grant_claim, grant_in_turn
from passdown.server.features.leases.projection import LEASES, SLOTS, leases_held_by, overdue_leases
from passdown.server.features.leases.queries import find_lease, present_lease
from passdown.server.features.leases.waiting import wait_in_line
from passdown.server.features.leases.waiting_room import WaitingRoom
from passdown.server.features.threads.finishing import require_reportable_as_done
from passdown.server.features.threads.places import place_of_lease
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire import leases as wire
from passdown.wire.common import Empty
from passdown_domain import ids
from passdown_domain.access import SERVER, Right
from passdown_domain.errors import Refusal
from passdown_domain.events import Event
from passdown_domain.leases import rules
from passdown_domain.leases.events import FINAL, LeaseEvent
from passdown_domain.leases.repositories import valid_aliases, valid_repository
from passdown_domain.leases.resources import threads_of, valid_resources
from passdown_domain.leases.rules import Claim
from passdown_domain.leases.state import Lease

_ENDED_AT_ONCE = 200  # Leases, and also the slots that they free.


async def claim_lease(context: RequestContext, body: wire.NewLease) -> wire.Lease:
    resources = valid_resources(body.resource, body.resources)
    repository = valid_repository(body.repository)
    aliases = valid_aliases(repository, body.repository_aliases)
    wanted = Claim(resources, repository, context.caller.name, body.mode, body.ttl_seconds, aliases)
    prefetch: list[Ref] = [(SLOTS, key) for key in wanted.slot_keys]
    prefetch += [(THREADS, thread_id) for thread_id in threads_of(resources)]

    def write(grant: Callable[[UnitOfWork], str], *also: Ref) -> Awaitable[wire.Lease]:
        # How long it waits is no part of what a claim asks, so one key serves all the requests of a long wait.
        claim = _write(context, ("leases.claim", replace(body, wait_seconds=0)), grant, [*prefetch, *also])
        claim.formerly = ("leases.claim", body)
        return context.write(Right.WORK, claim)

    def attempt(turn: Turn) -> Awaitable[wire.Lease]:
        return write(lambda uow: grant_in_turn(uow, wanted, context.caller.principal, turn), THE_LINE)

    async def give_back(lease: wire.Lease) -> None:
        # With a key, a retry on another node may already have been told that the lease is its own.
        if context.key is None:
            with suppress(Refusal):
                await release_lease(context, lease.id, Empty())

    if body.wait_seconds:
        return await wait_in_line(context, body.wait_seconds, attempt, give_back)
    return await write(lambda uow: grant_claim(uow, wanted))


async def renew_lease(context: RequestContext, lease_id: str, body: wire.Renewal) -> wire.Lease:
    return await write_under(
        context,
        ("leases.renew", lease_id, body),
        lambda view, lease: [rules.renew(lease, context.caller.name, view.now, body.ttl_seconds)],
        urgent=True,
    )


async def release_lease(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await write_under(
        context,
        ("leases.release", lease_id),
        lambda view, lease: [rules.release(lease, context.caller.name, view.now)],
        ends=True,
    )


async def report_status(context: RequestContext, lease_id: str, body: wire.NewStatus) -> wire.Lease:
    def decide(view: ReadView, lease: Lease) -> list[LeaseEvent]:
        cites = citable(view, context.caller, body.cites) if body.cites else ()
        reported = rules.report(lease, context.caller.name, body.state, body.note, view.now, cites)
        if body.state == "done":
            require_reportable_as_done(view, lease, cites)
        return [reported]

    return await write_under(context, ("leases.status", lease_id, body), decide, urgent=body.state not in FINAL)


async def offer_lease(context: RequestContext, lease_id: str, body: wire.Offer) -> wire.Lease:
    return await write_under(
        context,
        ("leases.offer", lease_id, body),
        lambda view, lease: [rules.offer(lease, context.caller.name, find_participant(view, body.to), view.now)],
    )


async def accept_offer(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await write_under(
        context,
        ("leases.accept", lease_id),
        lambda view, lease: rules.accept(lease, context.caller.name, new_id(ids.LEASE), view.head.fence, view.now),
    )


async def decline_offer(context: RequestContext, lease_id: str, body: Empty) -> wire.Lease:
    return await write_under(
        context, ("leases.decline", lease_id), lambda view, lease: [rules.decline(lease, context.caller.name, view.now)]
    )


async def revoke_lease(context: RequestContext, lease_id: str, body: wire.Revocation) -> wire.Lease:
    return await write_under(
        context,
        ("leases.revoke", lease_id, body),
        lambda view, lease: [rules.revoke(lease, body.reason, view.now)],
        rules.RIGHT_TO_REVOKE,
    )


def expire_overdue(uow: UnitOfWork, most: int) -> int:
    """Record the expiry of some overdue leases, and say how many there were, or `most` if there may be more."""
    overdue = overdue_leases(uow, _ENDED_AT_ONCE)
    ending = ready_to_end(uow, overdue)
    uow.emit(SERVER, *(rules.expire(lease, uow.now) for lease in ending))
    return most if len(ending) < len(overdue) or len(overdue) == _ENDED_AT_ONCE else len(overdue)


@dataclass(frozen=True)
class RevokeLeases:
    """A command that ends some of the leases of revoked participants, and says whether there were any."""

    holders: Sequence[str]
    by: str
    prefetch = ()

    def run(self, uow: UnitOfWork) -> bool:
        ending = ready_to_end(uow, leases_held_by(uow, self.holders, _ENDED_AT_ONCE))
        uow.emit(self.by, *(rules.revoke(lease, "The holder was revoked.", uow.now) for lease in ending))
        return bool(ending)


def ready_to_end(uow: UnitOfWork, leases: Sequence[Lease]) -> list[Lease]:
    """As many of the first as one command may end, with the rows that this will change loaded together."""
    ending: list[Lease] = []
    keys: list[str] = []
    for lease in leases:
        if len(keys) < _ENDED_AT_ONCE:
            ending.append(lease)
            keys += lease.slot_keys
    uow.get_many(LEASES, [lease.id for lease in ending])
    uow.get_many(SLOTS, keys)
    return ending


def still_valid(uow: UnitOfWork, lease_id: str) -> Lease:
    """The lease that a write is made under. An expiry met here is recorded, so no step of the clock can undo it."""
    lease = find_lease(uow, lease_id)
    if lease.overdue_at(uow.now):
        uow.emit(SERVER, rules.expire(lease, uow.now))
    rules.require_valid(lease, uow.now)
    return lease


async def write_under(
    context: RequestContext,
    request: tuple[str, str, *tuple[Any, ...]],
    decide: Callable[[ReadView, Lease], Sequence[Event]],
    right: Right = Right.WORK,
    urgent: bool = False,
    ends: bool = False,
) -> wire.Lease:
    """Write under the lease that `request` names second, and answer with the last lease that an event is about."""
    lease_id = request[1]

    def change(uow: UnitOfWork) -> str:
        events = decide(uow, still_valid(uow, lease_id))
        uow.emit(context.caller.name, *events)
        return [each.lease_id for each in events if isinstance(each, LeaseEvent)][-1]

    write = _write(context, request, change, [(LEASES, lease_id)])
    write.urgent = urgent
    written, waiting_room = context.write(right, write), context.node.service(WaitingRoom)
    if ends:
        waiting_room.lease_ending(context.workspace, lease_id)
    lease = await written
    if not lease.active:
        waiting_room.lease_ended(context.workspace, lease.id)
    return lease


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
    if just_granted:
        shown = replace(shown, plan=place_of_lease(view, context.caller, lease.resources))
    if just_granted or _was_submitted(view, lease):
        shown = replace(shown, conversation=conversation_of_lease(view, context.caller, lease.resources))
    return shown


def _was_submitted(view: ReadView, lease: Lease) -> bool:
    threads = view.get_many(THREADS, threads_of(lease.resources)[:1] if lease.end else [])
    return any(each.conversation.in_review for each in threads)


def as_it_is_now(context: RequestContext, view: ReadView, first: wire.Lease) -> wire.Lease:
    return replace(show_lease(context, view, first.id), seq=first.seq)
