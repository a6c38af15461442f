"""This node's waiting claims: waking each when what it waits for is gone, and vouching for their places in line."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.queues import WorkspaceQueues
from passdown.server.eventstore.read_view import current_view
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases.granting import LINES, THE_LINE, MustWait, line_of
from passdown.server.features.leases.projection import LEASES
from passdown.server.runtime.node import Node, NodeService
from passdown.server.runtime.tokens import TOKENS
from passdown_domain.access import require_valid
from passdown_domain.clock import SECOND, Now
from passdown_domain.errors import Unauthenticated, Unavailable
from passdown_domain.leases import line as lines
from passdown_domain.leases.line import Line, Place

T = TypeVar("T")

_VOUCH_SECONDS = lines.PLACE_LIFE / SECOND / 4
_LOOK_SECONDS = 0.25  # A place that another node gives up or lets lapse does not move the log.
_REST = 16  # After a look it rests this many times as long, so that a busy log leaves the node time for other work.


@dataclass(frozen=True)
class _Asleep:
    place: Place
    blockers: frozenset[str]
    token_hash: str
    woken: asyncio.Future[None]

    def wake(self) -> None:
        if not self.woken.done():
            self.woken.set_result(None)


@dataclass
class Room:
    """One workspace's waiting requests, by their ids."""

    present: set[str] = field(default_factory=set)
    asleep: dict[str, _Asleep] = field(default_factory=dict)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def sleep(
        self, request: str, wait: MustWait, token_hash: str, seconds: float, gone: asyncio.Future[None]
    ) -> None:
        """Return once it is worth trying again, or the time is up, or the caller has gone."""
        woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.asleep[request] = _Asleep(wait.place, wait.blockers, token_hash, woken)
        self.changed.set()
        try:
            await asyncio.wait([woken, gone], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self.asleep[request]

    def in_order(self) -> list[_Asleep]:
        return sorted(self.asleep.values(), key=lambda each: each.place.ticket)


@dataclass(frozen=True)
class _Change:
    """A command that changes the line and appends nothing. It needs no token, so a revoked waiter leaves too."""

    change: Callable[[Line, Now], Line]
    prefetch = (THE_LINE,)

    def run(self, uow: UnitOfWork) -> None:
        uow.put(LINES, self.change(line_of(uow), uow.now))


class WaitingRoom(NodeService):
    def __init__(self, node: Node) -> None:
        self._database, self._writer, self._log_watcher = node.database, node.writer, node.log_watcher
        self._rooms: WorkspaceQueues[Room] = WorkspaceQueues(Room, self._attend)
        self._waits: set[asyncio.Task[Any]] = set()
        self._log_watcher.hints.listen(self._wake_for)

    def start(self, wait: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A wait outlives a request that is cancelled, since it has a place to give up and perhaps a lease."""
        self._waits.add(task := asyncio.create_task(wait))
        task.add_done_callback(self._waits.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    @contextmanager
    def entered(self, workspace: str, request: str) -> Iterator[Room]:
        room = self._rooms.of(workspace)
        room.present.add(request)
        try:
            yield room
        finally:
            room.present.discard(request)
            room.changed.set()

    async def step_out(self, workspace: str, request: str, coming_back: bool) -> None:
        await self._change(workspace, lambda line, now: lines.step_out(line, request, coming_back, now))

    def lease_ending(self, workspace: str, lease_id: str) -> None:
        """A lease's end has been queued. The first who waits for it tries right behind, so one commit does both."""
        for each in self._waiting_for(workspace, lease_id)[:1]:
            each.wake()

    def lease_ended(self, workspace: str, lease_id: str) -> None:
        """Wake those who wait for a lease that this node has ended, here and elsewhere, before the next look."""
        self._wake_for(workspace, lease_id)
        self._log_watcher.hints.ended(workspace, lease_id)

    def _wake_for(self, workspace: str, lease_id: str) -> None:
        for each in self._waiting_for(workspace, lease_id):
            each.wake()

    async def finish(self) -> None:
        await asyncio.gather(*self._waits, return_exceptions=True)
        await self._rooms.finish()

    def _waiting_for(self, workspace: str, lease_id: str) -> list[_Asleep]:
        room = self._rooms.get(workspace)
        return [each for each in room.in_order() if lease_id in each.blockers] if room else []

    async def _attend(self, workspace: str, room: Room) -> None:
        vouching = asyncio.create_task(self._keep_vouching(workspace, room))
        try:
            while room.present:
                room.changed.clear()
                if room.asleep:
                    await self._wake_and_watch(workspace, room)
                else:
                    await room.changed.wait()
        finally:
            vouching.cancel()

    async def _wake_and_watch(self, workspace: str, room: Room) -> None:
        asleep, began = room.in_order(), time.monotonic()
        try:
            seq, standing = await self._database.read(partial(self._look, workspace, asleep, room.present))
        except Unavailable:
            seq, standing = 0, {}  # Each then meets the fault itself.
        for each in asleep:
            if self._log_watcher.stopped or not standing.keys() >= {each.place.id, each.token_hash, *each.blockers}:
                each.wake()
        await asyncio.sleep(min(_REST * (time.monotonic() - began), _LOOK_SECONDS))
        news: list[asyncio.Future[Any]] = [self._log_watcher.beyond(workspace, seq)]
        news.append(asyncio.ensure_future(room.changed.wait()))
        await asyncio.wait(news, timeout=min([_LOOK_SECONDS, *standing.values()]), return_when=asyncio.FIRST_COMPLETED)
        for source in news:
            source.cancel()

    def _look(
        self, workspace: str, asleep: list[_Asleep], present: set[str], connection: Connection
    ) -> tuple[int, dict[str, float]]:
        """Where the log stands, and the places, tokens and blocking leases that do, each with its seconds left."""
        view = current_view(self._database, connection, workspace)
        standing = {place.id: _LOOK_SECONDS for place in lines.standing(line_of(view), present, view.now).places}
        for lease in view.get_many(LEASES, {each for one in asleep for each in one.blockers} - standing.keys()):
            if lease.valid_at(view.now):
                standing[lease.id] = (lease.deadline - view.now.steady) / SECOND
        for caller in view.get_many(TOKENS, {one.token_hash for one in asleep}):
            with suppress(Unauthenticated):
                standing[require_valid(caller, view.now).token_hash] = _LOOK_SECONDS
        return view.seq, standing

    async def _keep_vouching(self, workspace: str, room: Room) -> None:
        while True:
            await asyncio.sleep(_VOUCH_SECONDS)
            await self._change(workspace, lambda line, now: lines.vouched_for(line, room.present, now), urgent=True)

    async def _change(self, workspace: str, change: Callable[[Line, Now], Line], urgent: bool = False) -> None:
        with suppress(Unavailable):  # A place that is not given up lapses, and one that lapses is taken again.
            await self._writer.submit(workspace, _Change(change), urgent=urgent)
