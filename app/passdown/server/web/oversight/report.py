"""The report of a period."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from litestar.response.base import ASGIResponse
from msgspec import Meta

from passdown.server.features.inbox.report import LISTED_MAX, get_report
from passdown.server.features.inbox.waited import get_waited
from passdown.server.features.threads.board import get_moment
from passdown.server.web import charts
from passdown.server.web.visits import Visit, page
from passdown.server.web.wording import instant
from passdown.wire.common import AsOf, Request, Time
from passdown.wire.inbox import ReportQuery
from passdown_domain.errors import Invalid

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class _Period(Request, frozen=True, kw_only=True):
    """It ends at `until`, or else with the page's moment. Without `since`, it is `days` long."""

    since: Time | None = None
    until: Time | None = None
    days: Annotated[int, Meta(ge=1, le=3660)] = 7
    as_of: AsOf | None = None


async def _report(visit: Visit) -> ASGIResponse:
    period = visit.query(_Period)
    moment = await visit.at(period.as_of)
    until = period.until or (instant(moment.at) if period.as_of else None)
    try:
        end = (await get_moment(visit.context, until)).at if until else moment.at
        since = period.since or instant(end - min(timedelta(days=period.days), end - _EARLIEST))
        report = await get_report(visit.context, ReportQuery(since=since, until=until and instant(end)))
    except Invalid as refusal:
        visit.refusal = refusal
        return await visit.show("report/report.html", period=period, report=None)
    return await visit.show(
        "report/report.html",
        period=period,
        report=report,
        finished=charts.histogram([each.at for each in report.done], report.since, report.until),
        waited=await get_waited(visit.context, report.since, report.until),
        listed_max=LISTED_MAX,
    )


HANDLERS = (page("/report", _report),)
