"""The inbox, from which questions and offers are answered."""

from litestar.response.base import ASGIResponse

from passdown.server.features.inbox.commands import acknowledge_notices
from passdown.server.features.inbox.desk import get_desk
from passdown.server.web.rendering import redirect
from passdown.server.web.threads import buttons
from passdown.server.web.visits import Visit, action, page
from passdown.wire.conversation import Commented
from passdown.wire.inbox import Acknowledgement


async def _inbox(visit: Visit) -> ASGIResponse:
    await visit.at()
    return await visit.show("thread/inbox.html", desk=await get_desk(visit.context))


async def _act(visit: Visit) -> ASGIResponse:
    context, form = visit.context, visit.form
    if form["do"] == "acknowledge":
        await acknowledge_notices(context, form.decoded(Acknowledgement))
    elif isinstance(done := await buttons.press(context, form.id("thread_id"), form), Commented) and done.warnings:
        visit.warnings = done.warnings
        return await _inbox(visit)
    return redirect("/inbox#main")


HANDLERS = (page("/inbox", _inbox), action("/inbox", _act, _inbox))
