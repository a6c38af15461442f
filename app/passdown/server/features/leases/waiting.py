"""Claims that wait. Those of one workspace stand in one line, and are tried in the order of their arrival."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.queues import WorkspaceQueues
from passdown.server.eventstore.read_view import current_view
from passdown.server.features.leases.projection import LEASES
from passdown.server.runtime.node import Node, NodeService
from passdown.wire.leases import Lease
from passdown_domain.clock import SECOND
from passdown_domain.errors import TooManyRequests, Unavailable
from passdown_domain.leases.rules import Crowded, LeaseHeld
from passdown_domain.limits import limit

WAITERS_MAX = limit("waiting_claims_max", 1000)
WAITERS_EACH_MAX = limit("waiting_claims_per_participant_max", 500)


class HungUp(Unavailable):
    """The caller left while it waited. Only the log sees this answer, and must not count it as a fault."""

    status = 408


@dataclass(eq=False)
class Waiter:
    """`attempt` queues the claim at once. Waiters that share an interest may be after the same resource.

    It is worth trying again once any of the leases in `blockers` has ended.
    """

    participant: str
    attempt: Callable[[], Awaitable[Lease]]
    give_back: Callable[[Lease], Awaitable[object]]
    interests: frozenset[str]
    until: float
    blockers: frozenset[str] = frozenset()
    answer: asyncio.Future[Lease] = field(default_factory=asyncio.Future)


class WaitingRoom(NodeService):
    def __init__(self, node: Node) -> None:
        self._database, self._log_watcher = node.database, node.log_watcher
        self._queues: WorkspaceQueues[list[Waiter]] = WorkspaceQueues(list, self._serve)
        self._arrivals: dict[str, asyncio.Future[None]] = {}

    def join(self, workspace: str, waiter: Waiter) -> None:
        """Resolve `waiter.answer` in its turn. Cancelling that leaves the line, and gives back a lease won too late."""
        line = self._queues.of(workspace)
        waiting = [each.participant for each in line if not each.answer.done()]
        if waiting.count(waiter.participant) >= WAITERS_EACH_MAX:
            raise TooManyRequests(f"You may have {WAITERS_EACH_MAX:,} claims waiting. Let some end, then claim again.")
        if len(waiting) >= WAITERS_MAX:
            raise Unavailable("Too many claims are waiting. Retry shortly.")
        line.append(waiter)
        if arrival := self._arrivals.get(workspace):
            arrival.cancel()

    async def finish(self) -> None:
        await self._queues.finish()

    async def _serve(self, workspace: str, line: list[Waiter]) -> None:
        try:
            while line:
                if self._log_watcher.stopped:
                    raise Unavailable("The server is shutting down. Claim again.")
                await self._step(workspace, line)
                line[:] = [waiter for waiter in line if not waiter.answer.done()]
        except Exception as error:
            for waiter in line:
                if not waiter.answer.done():
                    waiter.answer.set_exception(error)

    async def _step(self, workspace: str, line: list[Waiter]) -> None:
        """Try those who may now succeed, or else sleep until somebody may."""
        blockers = {blocker for waiter in line for blocker in waiter.blockers}
        seq, remaining = (
            await self._database.read(lambda c: self._look(c, workspace, blockers)) if blockers else (0, {})
        )
        now = asyncio.get_running_loop().time()
        if due := _due(line, remaining, now):
            # Tasks start in the order of their making, so the claims are queued in the order of the line.
            await asyncio.gather(*(_try_claim(waiter, now) for waiter in due))
        elif patience := [waiter.until - now for waiter in line if not waiter.answer.done()]:
            self._arrivals[workspace] = woken = self._log_watcher.beyond(workspace, seq)
            await asyncio.wait([woken], timeout=min(*patience, *remaining.values()))
            self._arrivals.pop(workspace).cancel()

    def _look(self, connection: Connection, workspace: str, blockers: set[str]) -> tuple[int, dict[str, float]]:
        """Where the log stands, and the seconds left to each of these leases that is still valid."""
        view = current_view(self._database, connection, workspace)
        valid = [lease for lease in view.get_many(LEASES, blockers) if lease.valid_at(view.now)]
        return view.seq, {lease.id: (lease.deadline - view.now.steady) / SECOND for lease in valid}


def _due(line: list[Waiter], valid: dict[str, float], now: float) -> list[Waiter]:
    """Those who are new, unblocked or out of time, and all before them whose place they could otherwise take."""
    due: list[Waiter] = []
    contested: set[str] = set()
    for waiter in reversed(line):
        blocked = waiter.blockers and valid.keys() >= waiter.blockers
        if not waiter.answer.done() and (not blocked or now >= waiter.until or contested & waiter.interests):
            due.append(waiter)
            contested |= waiter.interests
    return due[::-1]


async def _try_claim(waiter: Waiter, now: float) -> None:
    try:
        lease = await waiter.attempt()
    except Exception as error:
        if isinstance(error, LeaseHeld) and now < waiter.until:
            waiter.blockers = error.sharers if isinstance(error, Crowded) else frozenset([error.lease_id])
        elif not waiter.answer.done():
            waiter.answer.set_exception(error)
        return
    if waiter.answer.done():
        await waiter.give_back(lease)
    else:
        waiter.answer.set_result(lease)
