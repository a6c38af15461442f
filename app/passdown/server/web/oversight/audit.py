"""Who held what, the log, and its export."""

from collections.abc import AsyncIterator, Callable
from typing import Literal

import msgspec
from litestar.response.base import ASGIResponse
from litestar.response.streaming import ASGIStreamingResponse
from msgspec.structs import asdict, replace

from passdown.server.features.audit.holder import find_holder
from passdown.server.features.audit.queries import list_events
from passdown.server.features.search.titles import threads_named
from passdown.server.features.threads.queries import list_threads
from passdown.server.web.visits import Visit, page
from passdown.server.web.wording import instant
from passdown.wire.audit.events import Event, EventFilter, EventQuery
from passdown.wire.audit.holders import HolderQuery, Holding
from passdown.wire.audit.spreadsheet import csv_heading, csv_rows
from passdown.wire.common import PAGE_MAX, AsOf, Name, Past, Request
from passdown.wire.threads import ThreadQuery
from passdown_domain.errors import Invalid, NotFound
from passdown_domain.events import EVENT_TYPES


class _Asked(Request, frozen=True, kw_only=True):
    resource: Name | None = None
    at: AsOf | None = None


class _Export(Request, frozen=True, kw_only=True):
    format: Literal["csv", "jsonl"] = "csv"


def _json_lines(some: list[Event]) -> bytes:
    return msgspec.json.Encoder().encode_lines(some)


_FORMATS: dict[str, tuple[str, bytes, Callable[[list[Event]], bytes]]] = {
    # Without the byte order mark, a spreadsheet guesses at the encoding.
    "csv": ("text/csv", b"\xef\xbb\xbf" + csv_heading(), csv_rows),
    "jsonl": ("application/x-ndjson", b"", _json_lines),
}


async def _log(visit: Visit) -> ASGIResponse:
    context, as_of, asked = visit.context, visit.query(Past).as_of, visit.query(_Asked)
    moment, query, filters = await visit.at(as_of), visit.query(EventQuery), visit.query(EventFilter)
    found = await visit.filtered(list_events(context, replace(query, order="desc"), as_of))
    holdings = await _holdings(visit, asked.resource, asked.at or as_of) if asked.resource else []
    if query.subject and not (found.items or holdings or visit.refusal):
        # A file that was held under a pattern is the subject of no event.
        holdings = [each for each in await _holdings(visit, query.subject, query.until or as_of) if each.leases]
    visit.caption((event.subject for event in found.items), (event.seq for event in found.items))
    for holding in holdings:
        _caption_holding(visit, holding)
    return await visit.show(
        "audit/audit.html",
        asked=asked,
        holdings=holdings,
        recent=(await list_threads(context, ThreadQuery(order="desc", as_of=as_of))).items,
        filters=asdict(filters),
        exported=asdict(replace(filters, until=filters.until or (as_of and instant(moment.at)))),
        paged=query.cursor is not None,
        page=found,
        types=sorted({*EVENT_TYPES, *(name.partition(".")[0] + "." for name in EVENT_TYPES)}),
    )


def _caption_holding(visit: Visit, holding: Holding) -> None:
    reports = [each.status.seq for each in (*holding.leases, holding.at_time) if each and each.status]
    held = [resource for lease in holding.leases + holding.overlapping for resource in lease.resources]
    visit.caption([holding.resource, *held], reports)


async def _holdings(visit: Visit, typed: str, at: str | None) -> list[Holding]:
    """An answer for each thread that was named. A title may also be a file's name, which `path:` then asks for."""
    try:
        threads = [] if typed.startswith(("path:", "name:")) else await threads_named(visit.context, typed)
        resources = threads or [typed]
        return [await find_holder(visit.context, HolderQuery(resource=each, at=at, limit=1)) for each in resources]
    except (Invalid, NotFound) as refusal:
        visit.refusal = refusal
        return []


async def _export(visit: Visit) -> ASGIResponse:
    """Every event that the filters match, the oldest first, in constant memory."""
    name, query = visit.query(_Export).format, EventQuery(**asdict(visit.query(EventFilter)), limit=PAGE_MAX)
    media_type, heading, encode = _FORMATS[name]
    first = await list_events(visit.context, query)

    async def parts() -> AsyncIterator[bytes]:
        found = first
        yield heading + encode(found.items)
        while found.next:
            found = await list_events(visit.context, replace(query, cursor=found.next))
            yield encode(found.items)

    headers = {
        "Content-Disposition": f'attachment; filename="passdown-events.{name}"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return ASGIStreamingResponse(iterator=parts(), media_type=media_type, headers=headers)


HANDLERS = (page("/audit", _log), page("/audit/export", _export))
