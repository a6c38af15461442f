"""The routes of the inbox, the brief and the report."""

from litestar import get, post

from passdown.server.features.inbox import brief, commands, queries, report
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Page
from passdown.wire.inbox import Acknowledged, Acknowledgement, Brief, InboxQuery, Notice, Report, ReportQuery


@get("/api/inbox", operation_id="inbox_list")
async def list_inbox(context: Context, params: Decoded[InboxQuery]) -> Page[Notice]:
    """List your unread notices, the oldest first. Reading marks nothing. With `wait_seconds`, wait for one."""
    return await queries.list_inbox(context, params)


@post("/api/inbox/ack", operation_id="inbox_acknowledge", status_code=200)
async def acknowledge(context: Context, payload: Decoded[Acknowledgement]) -> Acknowledged:
    """Mark your notices as read, up to the one with this `seq`. The mark never moves back."""
    return await commands.acknowledge_notices(context, payload)


@get("/api/brief", operation_id="inbox_brief")
async def get_brief(context: Context) -> Brief:
    """Say who you are, what you lost and to whom, what you hold, what awaits you, and how much is ready."""
    return await brief.get_brief(context)


@get("/api/report", operation_id="inbox_report")
async def get_report(context: Context, params: Decoded[ReportQuery]) -> Report:
    """Sum up a period: what was finished and by whom, what is stuck and for how long, and what is under way."""
    return await report.get_report(context, params)


ROUTERS = [api_router("inbox", [list_inbox, acknowledge, get_brief, get_report])]
