"""The live feed: every event that a filter matches, once and in order, for as long as the reader listens."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.audit.fanout import BACKLOG_BYTES, Fanout, Fanouts, Follower
from passdown.server.features.audit.queries import in_full, narrowed, present_events, within_budget
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.wire.audit import events as wire
from passdown.wire.common import PAGE_MAX
from passdown_domain.access import Right
from passdown_domain.clock import parse_time
from passdown_domain.errors import HistoryChanged, TooManyRequests
from passdown_domain.limits import limit

STREAMS_MAX = limit("feed_streams_per_node_max", 4000)
STREAMS_EACH_MAX = limit("feed_streams_per_participant_max", 1000)

_RESUME = "Last-Event-ID"


async def subscribe(context: RequestContext, query: wire.FeedQuery, last_event_id: str | None = None) -> "Feed | None":

    def read(view: ReadView) -> tuple[ReadView, log.Filter, int] | None:
        wanted, position = narrowed(view, query), _resumed(view, last_event_id)
        if position is None:
            position = view.seq if query.only_new else min(wanted.after, view.seq)
        closed = query.until and parse_time(query.until, "until") < view.now.wall
        if closed and not any(log.find(view, replace(wanted, after=max(wanted.after, position)), 1)):
            return None
        return view, wanted, position

    found = await context.read(Right.READ, read)
    return found and Feed(context, query, *found)


class Feed:
    """One reader's feed. Enter it, which may still be refused, and iterate over `batches()`."""

    def __init__(
        self, context: RequestContext, query: wire.EventFilter, start: ReadView, wanted: log.Filter, position: int
    ) -> None:
        self.starts_after = position
        self._context, self._start = context, start
        self._fanouts = context.node.service(Fanouts).open
        self._key = context.workspace, start.head.history
        since = parse_time(query.since, "since") if query.since else None
        until = parse_time(query.until, "until") if query.until else None
        self._follower = Follower(context.caller, query, wanted, since, until, position)

    def cursor(self, seq: int) -> str:
        """What resumes this feed after an event."""
        return paging.cursor_at(self._start, seq)

    @property
    def ended(self) -> asyncio.Future[Exception]:
        """Done once the feed must end, even if its reader is busy elsewhere."""
        return self._follower.ended

    async def __aenter__(self) -> Self:
        context, fanouts = self._context, self._fanouts
        _require_room(context)
        if self._key not in fanouts or fanouts[self._key].failure:
            fanouts[self._key] = Fanout(context.node, context.workspace, self._start)
        self._fanout = fanouts[self._key]
        self._fanout.followers.add(self._follower)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._fanout.followers.remove(self._follower)
        if not self._fanout.followers:
            self._fanout.close()
            if self._fanouts.get(self._key) is self._fanout:
                del self._fanouts[self._key]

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

        def read(view: ReadView) -> tuple[list[wire.Event], int, bool]:
            paging.position_of(view, self.cursor(position))
            wanted = narrowed(view, follower.query)
            wanted = replace(wanted, after=max(wanted.after, position))
            found, fitting = within_budget(in_full(view, log.find(view, wanted, PAGE_MAX + 1)), PAGE_MAX, BACKLOG_BYTES)
            batch = present_events(view, follower.caller, found[:fitting])
            if len(found) > fitting:
                return batch, batch[-1].seq, False
            return batch, view.seq, follower.until is not None and follower.until < view.now.wall

        batch, follower.position, complete = await self._context.read(Right.READ, read)
        follower.take()  # What was handed out meanwhile is in this batch, or comes after it.
        return batch, complete


def _resumed(view: ReadView, last_event_id: str | None) -> int | None:
    typed = (last_event_id or "").strip()
    if not typed:
        return None
    position = paging.position_of(view, paging.cursor_at(view, typed) if typed.isdigit() else typed, _RESUME)
    if position is not None and position > view.seq:
        raise HistoryChanged(
            f"`{_RESUME}` is past the log's last event, {view.seq}, so it is from another history. "
            "Read again from the start."
        )
    return position


def _require_room(context: RequestContext) -> None:
    here = {workspace: fanout.followers for (workspace, _), fanout in context.node.service(Fanouts).open.items()}
    if sum(map(len, here.values())) >= STREAMS_MAX:
        raise TooManyRequests(f"This server has {STREAMS_MAX:,} feeds open, which is its limit. Try again later.")
    callers = (each.caller for each in here.get(context.workspace, ()))
    if sum(each.principal == context.caller.principal for each in callers) >= STREAMS_EACH_MAX:
        raise TooManyRequests(f"You may have {STREAMS_EACH_MAX:,} feeds open. Close some, or share one.")
