"""The routes of the log, its feed and its past."""

from typing import Annotated

from litestar import get, post
from litestar.openapi import ResponseSpec
from litestar.params import FromPath, HeaderParameter
from litestar.response.base import ASGIResponse

from passdown.server.features.audit import commands, feed, holder, queries
from passdown.server.features.audit.streams import EVENT_STREAM, stream
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.audit.events import Event, EventQuery, FeedQuery
from passdown.wire.audit.holders import HolderQuery, Holding
from passdown.wire.common import IdQuery, Page, Written
from passdown.wire.threads import Withdrawal
from passdown_domain.errors import HistoryChanged, NotFound
from passdown_domain.withdrawals import NotWithdrawable


@get("/api/events", operation_id="events_listed")
async def list_events(context: Context, params: Decoded[EventQuery]) -> Page[Event]:
    """List events in the order of the log, or against it."""
    return await queries.list_events(context, params)


@get("/api/ids", operation_id="prefixes_listed")
async def list_ids(context: Context, params: Decoded[IdQuery]) -> Page[str]:
    """List the ids of threads, replies, leases, apparatus, observations or tasks that start with `q`."""
    return await queries.list_ids(context, params)


@post(
    "/api/events/{seq:str}/withdraw",
    operation_id="withdrawals_withdraw_event",
    status_code=200,
    refusals=[NotWithdrawable],
)
async def withdraw_event(context: Context, seq: FromPath[int], payload: Decoded[Withdrawal]) -> Written:
    """Hide the text of any event, such as a status note. This is for its actor and for admins."""
    return await commands.withdraw_event(context, seq, payload)


@get(
    "/api/events/stream",
    operation_id="feed_subscribe",
    refusals=[HistoryChanged],
    responses={
        200: ResponseSpec(str, media_type=EVENT_STREAM, description="The feed"),
        204: ResponseSpec(None, description="`until` has passed"),
    },
)
async def subscribe(
    context: Context,
    params: Decoded[FeedQuery],
    last_event_id: Annotated[str | None, HeaderParameter(name="Last-Event-ID")] = None,
) -> ASGIResponse:
    """Follow the log as server-sent events, with the filters of the list.

    Each message's data is an event, and its id a cursor. Send the last id as `Last-Event-ID` to go on with no gap and
    no repeat. A stream may end at any time: connect again, and a refusal says why, or 204 that `until` has passed.
    """
    return stream(await feed.subscribe(context, params, last_event_id))


@get("/api/audit/holder", operation_id="holder_find", refusals=[NotFound])
async def find_holder(context: Context, params: Decoded[HolderQuery]) -> Holding:
    """Show who held a resource at a time. A file's path finds the patterns that covered it.

    A lease that was overdue then was not held, whenever its expiry was recorded.
    """
    return await holder.find_holder(context, params)


ROUTERS = [api_router("audit", [list_events, list_ids, withdraw_event, subscribe, find_holder])]
