"""The live feed: every event that a filter matches, once and in order, for as long as the reader listens."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.audit import queries as events
from passdown.server.features.audit.fanout import BACKLOG_BYTES, Fanout, Follower
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.wire import events as wire
from passdown.wire.common import PAGE_MAX
from passdown_domain.access import Right
from passdown_domain.clock import parse_time
from passdown_domain.errors import HistoryChanged, TooManyRequests
from passdown_domain.limits import limit

STREAMS_MAX = limit("feed_streams_per_node_max", 4000)
STREAMS_EACH_MAX = limit("feed_streams_per_participant_max", 1000)

_RESUME = "Last-Event-ID"


async def subscribe(call: Call, query: wire.FeedQuery, last_event_id: str | None = None) -> "Feed | None":
    """Follow the log as server-sent events, with the filters of the list.

    Each message's data is an event, and its id a cursor. Send the last id as `Last-Event-ID` to go on with no gap and
    no repeat. A stream may end at any time: connect again, and a refusal says why, or 204 that `until` has passed.
    """

    def view(snapshot: Snapshot) -> tuple[Snapshot, log.Filter, int] | None:
        wanted, position = events.narrowed(snapshot, query), _resumed(snapshot, last_event_id)
        if position is None:
            position = snapshot.seq if query.only_new else min(wanted.after, snapshot.seq)
        closed = query.until and parse_time(query.until, "until") < snapshot.now.wall
        if closed and not any(log.find(snapshot, replace(wanted, after=max(wanted.after, position)), 1)):
            return None
        return snapshot, wanted, position

    found = await call.read(Right.READ, view)
    return found and Feed(call, query, *found)


class Feed:
    """One reader's feed. Enter it, which may still be refused, and iterate over `batches()`."""

    def __init__(self, call: Call, query: wire.EventFilter, start: Snapshot, wanted: log.Filter, position: int) -> None:
        self.starts_after = position
        self._call, self._start = call, start
        self._key = call.workspace, start.head.history
        since = parse_time(query.since, "since") if query.since else None
        until = parse_time(query.until, "until") if query.until else None
        self._follower = Follower(call.caller, query, wanted, since, until, position)

    def cursor(self, seq: int) -> str:
        """What resumes this feed after an event."""
        return paging.cursor_at(self._start, seq)

    @property
    def ended(self) -> asyncio.Future[Exception]:
        """Done once the feed must end, even if its reader is busy elsewhere."""
        return self._follower.ended

    async def __aenter__(self) -> Self:
        call, fanouts = self._call, self._call.node.fanouts
        _require_room(call)
        if self._key not in fanouts or fanouts[self._key].failure:
            fanouts[self._key] = Fanout(call.node, call.workspace, self._start)
        self._fanout = fanouts[self._key]
        self._fanout.followers.add(self._follower)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._fanout.followers.remove(self._follower)
        if not self._fanout.followers:
            self._fanout.close()
            if self._call.node.fanouts.get(self._key) is self._fanout:
                del self._call.node.fanouts[self._key]

    async def batches(self) -> AsyncGenerator[list[wire.Event]]:
        """Events as they come, and an empty batch as a heartbeat. It ends after `until`, or raises a refusal."""
        follower, fanout, clock = self._follower, self._fanout, asyncio.get_running_loop().time
        beat_at, complete = clock() + wire.HEARTBEAT_SECONDS, False
        while not complete:
            follower.stirred.clear()
            if follower.ended.done():
                raise follower.ended.result()
            if follower.backlog:
                batch = follower.take()
            elif follower.position < fanout.position or (follower.until is not None and follower.until < fanout.now):
                batch, complete = await self._from_the_log()
            else:
                batch = []
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(beat_at):
                        await follower.stirred.wait()
            if batch or clock() >= beat_at:
                yield batch
                beat_at = clock() + wire.HEARTBEAT_SECONDS

    async def _from_the_log(self) -> tuple[list[wire.Event], bool]:
        """The next events, and whether they are the last."""
        follower, position = self._follower, self._follower.position

        def view(snapshot: Snapshot) -> tuple[list[wire.Event], int, bool]:
            paging.position_of(snapshot, self.cursor(position))
            wanted = events.narrowed(snapshot, follower.query)
            wanted = replace(wanted, after=max(wanted.after, position))
            found, fitting = events.within_budget(log.find(snapshot, wanted, PAGE_MAX + 1), PAGE_MAX, BACKLOG_BYTES)
            batch = events.present(snapshot, follower.caller, found[:fitting])
            if len(found) > fitting:
                return batch, batch[-1].seq, False
            return batch, snapshot.seq, follower.until is not None and follower.until < snapshot.now.wall

        batch, follower.position, complete = await self._call.read(Right.READ, view)
        follower.take()  # What was handed out meanwhile is in this batch, or comes after it.
        return batch, complete


def _resumed(snapshot: Snapshot, last_event_id: str | None) -> int | None:
    typed = (last_event_id or "").strip()
    if not typed:
        return None
    position = paging.position_of(snapshot, paging.cursor_at(snapshot, typed) if typed.isdigit() else typed, _RESUME)
    if position is not None and position > snapshot.seq:
        raise HistoryChanged(
            f"`{_RESUME}` is past the log's last event, {snapshot.seq}, so it is from another history. "
            "Read again from the start."
        )
    return position


def _require_room(call: Call) -> None:
    here = {workspace: fanout.followers for (workspace, _), fanout in call.node.fanouts.items()}
    if sum(map(len, here.values())) >= STREAMS_MAX:
        raise TooManyRequests(f"This server has {STREAMS_MAX:,} feeds open, which is its limit. Try again later.")
    if sum(each.caller.name == call.caller.name for each in here.get(call.workspace, ())) >= STREAMS_EACH_MAX:
        raise TooManyRequests(f"You may have {STREAMS_EACH_MAX:,} feeds open. Close some, or share one.")
