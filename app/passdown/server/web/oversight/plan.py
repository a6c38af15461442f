"""The plan, one level at a time, and adding a piece to it."""

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.planning.outline import CHAINED_MAX, OutlineQuery, get_outline
from passdown.server.features.threads.commands import post_thread
from passdown.server.features.threads.queries import get_thread
from passdown.server.runtime.context import RequestContext
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.waits import named_waits
from passdown.server.web.wording import url
from passdown.wire.common import Name, Request
from passdown.wire.threads import NewPost, RepliesQuery
from passdown_domain.limits import limit
from passdown_domain.planning import backlog

_CHAIN_NAMED_MAX = limit("plan_chain_named_max_pieces", 12)


class _Added(Request, frozen=True, kw_only=True):
    added: Name | None = None


async def _plan(visit: Visit) -> ASGIResponse:
    query, added = visit.query(OutlineQuery), visit.query(_Added).added
    await visit.at(query.as_of)
    outline = await get_outline(visit.context, query)
    named = outline.chain[:_CHAIN_NAMED_MAX]
    visit.caption([added, *named, *named_waits(piece.thread for piece in outline.pieces)])
    return await visit.show(
        "plan/plan.html", outline=outline, query=query, added=added, chain_named=named, chained_max=CHAINED_MAX
    )


async def _add(visit: Visit) -> ASGIResponse:
    """The field has the focus again afterwards, so a list can be typed in one go."""
    focus, piece = visit.query(OutlineQuery).thread, visit.form.decoded(NewPost)
    placed = await _placed(visit.context, piece, focus, visit.form.id("follows"))
    posted = await post_thread(visit.context, backlog.NAME, placed)
    if posted.warnings:
        visit.warnings = posted.warnings
        return await _plan(visit)
    return redirect(url("plan", thread=focus, added=posted.id) + "#piece")


async def _placed(context: RequestContext, piece: NewPost, parent: str | None, follows: str) -> NewPost:
    """A piece that follows another is a part of the same work. A part starts as urgent as its parent."""
    if follows:
        earlier = await get_thread(context, follows, RepliesQuery(limit=1))
        piece, parent = replace(piece, after=[earlier.id]), earlier.parent
    if parent:
        whole = await get_thread(context, parent, RepliesQuery(limit=1))
        piece = replace(piece, parent=whole.id, priority=whole.priority)
    return piece


HANDLERS = (page("/plan", _plan), action("/plan", _add, _plan))
