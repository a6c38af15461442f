"""Participants and their tokens, for admins."""

from litestar.response.base import ASGIResponse

from passdown.server.features.identity.commands import (
    add_participant,
    revoke_participant,
    rotate_token,
    set_agent_policy,
)
from passdown.server.features.identity.queries import get_agent_policy, list_participants
from passdown.server.web.rendering import html, redirect
from passdown.server.web.visits import Visit, action, page
from passdown.wire.common import Empty, Paged
from passdown.wire.participants import NewAgentPolicy, NewParticipant, Token
from passdown_domain.access import Right, require
from passdown_domain.errors import invalid


async def _listed(visit: Visit, made: Token | None = None) -> ASGIResponse:
    await visit.at()
    require(visit.context.caller, Right.ADMINISTER)
    found, policy = await list_participants(visit.context, visit.query(Paged)), await get_agent_policy(visit.context)
    return await visit.show("admin/participants.html", page=found, policy=policy, made=made)


async def _act(visit: Visit) -> ASGIResponse:
    """A new token is in the answer itself, since no address may hold it."""
    context, form = visit.context, visit.form
    if form["do"] == "revoke":
        await revoke_participant(context, form.id("name"), Empty())
        return redirect("/participants")
    if form["do"] == "set_policy":
        await set_agent_policy(context, form.decoded(NewAgentPolicy))
        return redirect("/participants")
    if form["do"] == "add":
        made = await add_participant(context, form.decoded(NewParticipant))
    elif form["do"] == "rotate":
        made = await rotate_token(context, form.id("name"), Empty())
    else:
        raise invalid("do", "must be one of: add, rotate, revoke, set_policy.")
    if made.name == context.caller.name:  # The session ended with the old token, and can read nothing more.
        return await html("admin/rotated.html", made=made)
    return await _listed(visit, made)


HANDLERS = (page("/participants", _listed), action("/participants", _act, _listed))
