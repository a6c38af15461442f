"""The plan, one level at a time, and adding a piece to it."""

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.planning.outline import OutlineQuery, get_outline
from passdown.server.features.threads.commands import post_thread
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.waits import named_waits
from passdown.server.web.wording import url
from passdown.wire.common import Name, Request
from passdown.wire.threads import NewPost
from passdown_domain.planning import backlog


class _Added(Request, frozen=True, kw_only=True):
    added: Name | None = None


async def _plan(visit: Visit) -> ASGIResponse:
    query, added = visit.query(OutlineQuery), visit.query(_Added).added
    await visit.at(query.as_of)
    outline = await get_outline(visit.context, query)
    visit.caption([added, *named_waits(piece.thread for piece in outline.pieces)])
    return await visit.show("plan/plan.html", outline=outline, query=query, added=added)


async def _add(visit: Visit) -> ASGIResponse:
    """The field has the focus again afterwards, so a list can be typed in one go."""
    focus, piece = visit.query(OutlineQuery).thread, visit.form.decoded(NewPost)
    if focus:
        piece = replace(piece, after=[focus]) if visit.form["place"] == "after" else replace(piece, parent=focus)
    posted = await post_thread(visit.context, backlog.NAME, piece)
    return redirect(url("plan", thread=focus, added=posted.id) + "#piece")


HANDLERS = (page("/plan", _plan), action("/plan", _add, _plan))
