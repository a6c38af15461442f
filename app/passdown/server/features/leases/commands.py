"""Taking leases, and the writes that are made under them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.identity import commands as participants
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases import queries as lease_views
from passdown.server.features.leases.projection import LEASES, SLOTS
from passdown.server.features.leases.waiting import HungUp, Waiter
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.topics.queries import current_revision
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_lease_id
from passdown.wire import leases as wire
from passdown.wire.common import Empty
from passdown_domain.access import SERVER, Right
from passdown_domain.errors import Refusal
from passdown_domain.leases import rules
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.leases.resources import pattern_of, slot_key, threads_of, valid_repository, valid_resources
from passdown_domain.leases.rules import Claim
from passdown_domain.leases.state import Lease
from passdown_domain.threads.rules import require_claimable


async def claim(call: Call, body: wire.NewLease) -> wire.Lease:
    """Take a lease on all of the resources, or on none. With `wait_seconds`, wait for them to come free."""
    resources = valid_resources(body.resource, body.resources)
    wanted = Claim(resources, valid_repository(body.repository), call.caller.name, body.mode, body.ttl_seconds)
    wants: list[Ref] = [(SLOTS, slot_key(resource, wanted.repository)) for resource in resources]
    wants += [(threads.THREADS, thread_id) for thread_id in threads_of(resources)]
    write = _write(call, ("leases.claim", body), lambda ledger: _grant(ledger, wanted), wants)
    if body.wait_seconds:
        return await _wait(call, write, wanted, body.wait_seconds)
    return await call.write(Right.WORK, write)


async def claim_next(call: Call, body: wire.NextLease) -> wire.Lease | None:
    """Take the oldest open thread that matches. No two callers get the same one."""
    wanted = threads.Filter(state="open", topic=body.topic, keywords=body.keywords or (), without_withdrawn=True)

    def decide(ledger: Ledger) -> wire.Lease | None:
        if body.topic is not None:
            current_revision(ledger, body.topic)
        for thread in threads.find(ledger, wanted, None, 1, descending=False):
            oldest = Claim((f"thread:{thread.id}",), None, call.caller.name, "exclusive", body.ttl_seconds)
            return _shown(call, ledger, _grant(ledger, oldest))
        return None

    def refresh(snapshot: Snapshot, first: wire.Lease | None) -> wire.Lease | None:
        return first and _as_it_is_now(call, snapshot, first)

    return await call.write(Right.WORK, Write(("leases.next", body), decide, wire.Lease, refresh=refresh))


async def renew(call: Call, lease_id: str, body: wire.Renewal) -> wire.Lease:
    """Let a lease run from now for `ttl_seconds`, or else for its own length and never less than it has left."""
    return await _under(
        call,
        ("leases.renew", lease_id, body),
        lambda at, lease: [rules.renew(lease, call.caller.name, at.now, body.ttl_seconds)],
    )


async def release(call: Call, lease_id: str, body: Empty) -> wire.Lease:
    """Give a lease up. A thread that it was on is open again, unless it is blocked."""
    return await _under(
        call, ("leases.release", lease_id), lambda at, lease: [rules.release(lease, call.caller.name, at.now)]
    )


async def report(call: Call, lease_id: str, body: wire.NewStatus) -> wire.Lease:
    """Report how the work stands. Working and blocked renew the lease; done and abandoned end it."""
    return await _under(
        call,
        ("leases.status", lease_id, body),
        lambda at, lease: [rules.report(lease, call.caller.name, body.state, body.note, at.now)],
    )


async def offer(call: Call, lease_id: str, body: wire.Offer) -> wire.Lease:
    """Offer a lease to another participant. The holder keeps it until they accept."""
    return await _under(
        call,
        ("leases.offer", lease_id, body),
        lambda at, lease: [rules.offer(lease, call.caller.name, participants.find(at, body.to), at.now)],
    )


async def accept(call: Call, lease_id: str, body: Empty) -> wire.Lease:
    """Accept an offer. The offered lease ends, and the answer is the caller's new one, with a higher fence."""
    return await _under(
        call,
        ("leases.accept", lease_id),
        lambda at, lease: rules.accept(lease, call.caller.name, new_lease_id(at.now), at.head.fence, at.now),
    )


async def decline(call: Call, lease_id: str, body: Empty) -> wire.Lease:
    """Decline an offer. The holder keeps the lease."""
    return await _under(
        call, ("leases.decline", lease_id), lambda at, lease: [rules.decline(lease, call.caller.name, at.now)]
    )


async def revoke(call: Call, lease_id: str, body: wire.Revocation) -> wire.Lease:
    """End anyone's lease, with a reason. This is for admins."""
    return await _under(
        call,
        ("leases.revoke", lease_id, body),
        lambda at, lease: [rules.revoke(lease, body.reason, at.now)],
        Right.ADMINISTER,
    )


def still_valid(ledger: Ledger, lease_id: str) -> Lease:
    """The lease that a write is made under. An expiry met here is recorded, so no step of the clock can undo it."""
    lease = lease_views.find(ledger, lease_id)
    if lease.overdue_at(ledger.now):
        ledger.emit(SERVER, rules.expire(lease, ledger.now))
    rules.require_valid(lease, ledger.now)
    return lease


def _grant(ledger: Ledger, wanted: Claim) -> str:
    for thread_id in threads_of(wanted.resources):
        require_claimable(thread_views.find(ledger, thread_id))
    rivals = leases.rivals(ledger, wanted.resources, wanted.repository, wanted.mode)
    ledger.emit(SERVER, *rules.make_way(wanted, rivals, ledger.now))
    before = leases.last_on(ledger, wanted.resources, wanted.repository)
    granted = rules.grant(wanted, new_lease_id(ledger.now), ledger.head.fence, before, ledger.now)
    ledger.emit(wanted.holder, granted)
    return granted.lease_id


async def _under(
    call: Call,
    request: tuple[str, str, *tuple[Any, ...]],
    decide: Callable[[Snapshot, Lease], Sequence[LeaseEvent]],
    right: Right = Right.WORK,
) -> wire.Lease:
    """Write under the lease that `request` names second, and answer with the lease of the last event."""
    lease_id = request[1]

    def change(ledger: Ledger) -> str:
        events = decide(ledger, still_valid(ledger, lease_id))
        ledger.emit(call.caller.name, *events)
        return events[-1].lease_id

    return await call.write(right, _write(call, request, change, [(LEASES, lease_id)]))


def _write(
    call: Call, request: tuple[Any, ...], change: Callable[[Ledger], str], wants: Sequence[Ref]
) -> Write[wire.Lease]:
    return Write(
        request,
        lambda ledger: _shown(call, ledger, change(ledger)),
        wire.Lease,
        wants,
        refresh=lambda snapshot, first: _as_it_is_now(call, snapshot, first),
    )


def _shown(call: Call, snapshot: Snapshot, lease_id: str) -> wire.Lease:
    return lease_views.present_one(snapshot, call.caller, snapshot.need(LEASES, lease_id))


def _as_it_is_now(call: Call, snapshot: Snapshot, first: wire.Lease) -> wire.Lease:
    return replace(_shown(call, snapshot, first.id), seq=first.seq)


async def _wait(call: Call, write: Write[wire.Lease], wanted: Claim, seconds: float) -> wire.Lease:
    async def give_back(lease: wire.Lease) -> None:
        # With a key, a retry on another node may already have been told that the lease is its own.
        if call.key is None:
            with suppress(Refusal):
                await release(call, lease.id, Empty())

    interests = frozenset(f"path {wanted.repository}" if pattern_of(each) else each for each in wanted.resources)
    until = asyncio.get_running_loop().time() + seconds
    waiter = Waiter(wanted.holder, lambda: call.write(Right.WORK, write), give_back, interests, until)
    call.node.waiting.join(call.workspace, waiter)
    gone: asyncio.Future[Any] = asyncio.ensure_future(call.hung_up())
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
