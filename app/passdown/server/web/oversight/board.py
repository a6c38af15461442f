"""The board, its search, and the full lists behind its sections."""

from litestar.response.base import ASGIResponse
from msgspec.structs import asdict, replace

from passdown.server.features.audit.feed import subscribe
from passdown.server.features.audit.streams import EventStream
from passdown.server.features.leases.commands import revoke_lease
from passdown.server.features.leases.queries import list_leases
from passdown.server.features.search.queries import discover
from passdown.server.features.threads import board
from passdown.server.features.threads.board import get_board
from passdown.server.features.threads.queries import list_threads
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.waits import named_waits
from passdown.server.web.wording import url
from passdown.wire.artifacts import DiscoveryQuery
from passdown.wire.audit.events import FeedQuery
from passdown.wire.common import Past
from passdown.wire.leases import Lease, LeaseQuery, Revocation
from passdown.wire.threads import ThreadQuery
from passdown_domain.artifacts.candidates import MAX_CANDIDATES


async def _board(visit: Visit) -> ASGIResponse:
    search = visit.query(DiscoveryQuery)
    if search.q.strip():
        await visit.at()
        found = await discover(visit.context, replace(search, limit=MAX_CANDIDATES))
        return await visit.show("board/search.html", q=search.q, found=found)
    as_of = visit.query(Past).as_of
    await visit.at(as_of)
    shown = await get_board(visit.context, as_of)
    reports = [card.status.seq for card in shown.cards if card.status]
    visit.caption([*named_waits(card.thread for card in shown.cards), *_resources(shown.leases.items)], reports)
    return await visit.show("board/board.html", board=shown, counted_max=board.COUNTED_MAX)


async def _threads(visit: Visit) -> ASGIResponse:
    query = visit.query(ThreadQuery)
    await visit.at(query.as_of)
    found = await visit.filtered(list_threads(visit.context, query))
    typed = {name: str(value).lower() if isinstance(value, bool) else value for name, value in asdict(query).items()}
    visit.caption(named_waits(found.items))
    return await visit.show("board/threads.html", query=typed, page=found)


async def _leases(visit: Visit) -> ASGIResponse:
    query = visit.query(LeaseQuery)
    await visit.at(query.as_of)
    found = await visit.filtered(list_leases(visit.context, query))
    visit.caption(_resources(found.items))
    return await visit.show("board/leases.html", query=asdict(query), page=found)


def _resources(leases: list[Lease]) -> list[str]:
    return [resource for lease in leases for resource in lease.resources]


async def _revoke(visit: Visit) -> ASGIResponse:
    await revoke_lease(visit.context, visit.form.id("lease_id"), visit.form.decoded(Revocation))
    return redirect(url("leases", **asdict(visit.query(LeaseQuery))))


async def _live(visit: Visit) -> ASGIResponse:
    """The feed, with nothing but positions in it. A page that hears of one fetches itself again."""
    resumed = visit.request.headers.get("last-event-id")
    found = await subscribe(visit.context, FeedQuery(after=visit.query(FeedQuery).after), resumed)
    return EventStream(found, lambda event: b"%d" % event.seq) if found else ASGIResponse(status_code=204)


HANDLERS = (
    page("/", _board),
    page("/threads", _threads),
    page("/leases", _leases),
    action("/leases", _revoke, _leases),
    page("/live", _live),
)
