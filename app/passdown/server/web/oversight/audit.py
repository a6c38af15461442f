"""The log's page, and its export."""

from collections.abc import AsyncIterator, Callable
from typing import Literal

import msgspec
from litestar.response.base import ASGIResponse
from litestar.response.streaming import ASGIStreamingResponse
from msgspec.structs import asdict, replace

from passdown.server.features.audit.queries import list_events
from passdown.server.web.visits import Visit, page
from passdown.wire.common import PAGE_MAX, Request
from passdown.wire.events import Event, EventFilter, EventQuery
from passdown.wire.spreadsheet import csv_heading, csv_rows
from passdown_domain.events import EVENT_TYPES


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
    query = replace(visit.query(EventQuery), order="desc")
    await visit.at()
    found = await visit.filtered(list_events(visit.context, query))
    return await visit.show(
        "audit/audit.html",
        filters=asdict(visit.query(EventFilter)),
        paged=query.cursor is not None,
        page=found,
        types=sorted({*EVENT_TYPES, *(name.partition(".")[0] + "." for name in EVENT_TYPES)}),
    )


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
