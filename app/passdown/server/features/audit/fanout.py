"""Each new stretch of a workspace's log is read once on a node, and handed out in memory to those who follow it.

A follower is in step while its position is not behind the fan-out's. One that cannot take a stretch is simply left
behind, and reads from the log by itself until it has caught up.
"""

import asyncio
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from passdown.server.eventstore import log
from passdown.server.eventstore.databases.base import Connection
from passdown.server.eventstore.read_view import ReadView, current_view
from passdown.server.features.audit.queries import in_full, narrowed, present_event, size_of, within_budget
from passdown.server.runtime import paging
from passdown.server.runtime.node import Node, NodeService
from passdown.server.runtime.tokens import TOKENS
from passdown.server.runtime.visibility import visible
from passdown.wire.audit import events as wire
from passdown_domain.access import Caller, require_valid
from passdown_domain.clock import Instant
from passdown_domain.errors import Refusal, Unavailable
from passdown_domain.events import EVENT_TYPES, Event
from passdown_domain.identity.participants import ParticipantEvent
from passdown_domain.limits import limit
from passdown_domain.withdrawals import ContentWithdrawn

BACKLOG_BYTES = limit("feed_backlog_max_bytes", 256 * 2**10)
STRETCH_EVENTS = 2000
# After a read, commits gather for some times as long as it took, so that followers get a small share of a busy node.
_GATHER_TIMES, _GATHER_MAX_SECONDS = 4, 0.05
# Neither a restore nor the passing of `until` makes the log grow.
_LOOK_SECONDS = 1.0


@dataclass(eq=False)
class Follower:
    """Every event up to `position` is sent, in the backlog, or not wanted. `ended` gives the reason for an end."""

    caller: Caller
    query: wire.EventFilter
    wanted: log.Filter
    since: Instant | None
    until: Instant | None
    position: int
    backlog: list[wire.Event] = field(default_factory=list)
    backlog_bytes: int = 0
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Future[Exception] = field(default_factory=asyncio.Future)

    def wants(self, seq: int, at: Instant) -> bool:
        in_time = (self.since is None or at >= self.since) and (self.until is None or at <= self.until)
        return in_time and seq > (self.query.after or 0)

    def take(self) -> list[wire.Event]:
        taken, self.backlog, self.backlog_bytes = self.backlog, [], 0
        return taken

    def end(self, reason: Exception) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)
        self.stirred.set()


@dataclass
class _Reading:
    """What one stretch holds for each follower. A share is some events and their size."""

    through: int
    now: Instant
    withdraws: bool = False
    shares: dict[Follower, tuple[list[wire.Event], int]] = field(default_factory=dict)
    refusals: dict[Follower, Refusal] = field(default_factory=dict)


class Fanout:
    def __init__(self, node: Node, workspace: str, start: ReadView) -> None:
        self.followers: set[Follower] = set()
        self.position, self.now = start.seq, start.now.wall
        self.failure: Exception | None = None
        self._node, self._workspace, self._history = node, workspace, start.head.history
        self._task = asyncio.create_task(self._run())

    def close(self) -> None:
        self._task.cancel()

    async def _run(self) -> None:
        try:
            while True:
                await self._growth()
                began = time.monotonic()
                # Only those in step now are served. One that catches up during the read needs a read of its own.
                served = {each for each in self.followers if each.position >= self.position}
                reading = await self._node.database.read(partial(self._read, list(self.followers), served), "by_key")
                self._hand_out(reading, served)
                await asyncio.sleep(min(_GATHER_TIMES * (time.monotonic() - began), _GATHER_MAX_SECONDS))
        except Exception as error:
            self.failure = error
            for follower in self.followers:
                follower.end(error)

    async def _growth(self) -> None:
        grown = self._node.log_watcher.beyond(self._workspace, self.position)
        try:
            await asyncio.wait([grown], timeout=_LOOK_SECONDS)
        finally:
            grown.cancel()
        if self._node.log_watcher.stopped:
            raise Unavailable("The server is shutting down.")

    def _read(self, everyone: Sequence[Follower], served: Collection[Follower], connection: Connection) -> _Reading:
        view = current_view(self._node.database, connection, self._workspace)
        paging.position_of(view, f"{self._history}.{self.position}")
        reading = _Reading(min(view.seq, self.position + STRETCH_EVENTS), view.now.wall)
        if reading.through <= self.position:
            return reading
        subjects = {each.wanted.subject for each in served if each.wanted.subject}
        stretch = log.Stretch(view, self.position, reading.through, subjects)
        reading.withdraws = ContentWithdrawn.TYPE in stretch.types
        if any(issubclass(EVENT_TYPES.get(each, Event), ParticipantEvent) for each in stretch.types):
            _check_again(view, everyone, reading)
        matches = {
            each: sorted(seq for seq in found if each.wants(seq, stretch.times[seq]))
            for each in served
            if (found := stretch.matching(each.wanted))
        }
        _share(view, matches, reading)
        return reading

    def _hand_out(self, reading: _Reading, served: Collection[Follower]) -> None:
        for follower in self.followers:
            if follower in reading.refusals:
                follower.end(reading.refusals[follower])
            if reading.withdraws and follower.backlog:
                follower.position = follower.take()[0].seq - 1
            if follower in served and self.position <= follower.position < reading.through:
                share, size = reading.shares.get(follower, ((), 0))
                if follower.backlog_bytes + size <= BACKLOG_BYTES:
                    follower.backlog += (event for event in share if event.seq > follower.position)
                    follower.backlog_bytes += size
                    follower.position = reading.through
            if follower.backlog or follower.position < reading.through or follower.until is not None:
                follower.stirred.set()
        self.position, self.now = reading.through, reading.now


class Fanouts(NodeService):
    """By workspace and history, only while a feed is open."""

    def __init__(self, node: Node) -> None:
        self.open: dict[tuple[str, str], Fanout] = {}


def _check_again(view: ReadView, followers: Sequence[Follower], reading: _Reading) -> None:
    """The participants have changed: a token may have ended, and a name in a filter may now have its spelling."""
    view.get_many(TOKENS, (each.caller.token_hash for each in followers))
    for each in followers:
        try:
            require_valid(view.get(TOKENS, each.caller.token_hash), view.now)
        except Refusal as refusal:
            reading.refusals[each] = refusal
        each.wanted = narrowed(view, each.query)


def _share(view: ReadView, matches: dict[Follower, list[int]], reading: _Reading) -> None:
    """Load what anyone wants, as far as the budget goes, and give each follower what it may see of its part."""
    seqs = sorted({seq for some in matches.values() for seq in some})
    loaded, fitting = within_budget(in_full(view, log.load(view, seqs)), len(seqs))
    if fitting < len(seqs):
        reading.through = seqs[fitting] - 1
    entries = {entry.seq: entry for entry in loaded[:fitting]}
    made: dict[tuple[int, bool], wire.Event] = {}
    for follower, some in matches.items():
        share, size = [], 0
        for seen in visible(view, follower.caller, (entries[seq] for seq in some if seq in entries)):
            entry = seen.entry
            form = entry.seq, entry.content is None
            if form not in made:
                made[form] = present_event(seen)
            share.append(made[form])
            size += size_of(entry)
        reading.shares[follower] = share, size
