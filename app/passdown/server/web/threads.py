"""A thread's page with all that can be done from it, and an artifact's page."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.artifacts.queries import get_artifact
from passdown.server.features.conversation import queries as conversation
from passdown.server.features.leases.commands import (
    accept_offer,
    claim_lease,
    decline_offer,
    release_lease,
    renew_lease,
    report_status,
    revoke_lease,
)
from passdown.server.features.threads.commands import close_thread, reopen_thread, reply_to_thread
from passdown.server.features.threads.queries import get_thread_with_actions
from passdown.server.features.threads.timelines import get_timeline
from passdown.server.runtime.context import RequestContext
from passdown.server.web import charts, writing
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.common import PAGE_DEFAULT, Empty
from passdown.wire.conversation import TimelineQuery
from passdown.wire.leases import NewLease, NewStatus, Renewal, Revocation
from passdown.wire.threads import Closing, NewReply, Reopening, RepliesQuery
from passdown_domain.artifacts.encoding import artifact_text
from passdown_domain.errors import NotFound, invalid

# For each button: the command, the field that names what it acts on if that is not the thread, its request.
_ACTIONS: dict[str, tuple[Callable[[RequestContext, str, Any], Awaitable[object]], str | None, type[Any]]] = {
    "close": (close_thread, None, Closing),
    "reopen": (reopen_thread, None, Reopening),
    "status": (report_status, "lease_id", NewStatus),
    "renew": (renew_lease, "lease_id", Renewal),
    "release": (release_lease, "lease_id", Empty),
    "accept": (accept_offer, "lease_id", Empty),
    "decline": (decline_offer, "lease_id", Empty),
    "revoke": (revoke_lease, "lease_id", Revocation),
}


async def _thread(visit: Visit) -> ASGIResponse:
    """What was said last comes first from the query, and is shown in the order in which it was written."""
    context, query = visit.context, replace(visit.query(RepliesQuery), limit=PAGE_DEFAULT, order="desc")
    await visit.at(query.as_of)
    thread, actions = await get_thread_with_actions(context, visit.id, query)
    timeline, artifact = await get_timeline(context, thread.id, query.as_of), None
    if thread.post.artifact:
        with suppress(NotFound):
            artifact = await _text_of(context, thread.post.artifact)
    return await visit.show(
        "thread/thread.html",
        thread=thread,
        said=await conversation.get_timeline(
            context, thread.id, msgspec.convert(query, TimelineQuery, from_attributes=True)
        ),
        actions=actions,
        paged=query.cursor is not None,
        artifact=artifact,
        timeline=timeline,
        lanes=charts.lanes(timeline),
        rubric=await writing.rubric(context, thread.topic, "reply"),
    )


async def _act(visit: Visit) -> ASGIResponse:
    context, form, address = visit.context, visit.form, url("threads", visit.id)
    if form["do"] == "reply":
        address += f"#{(await reply_to_thread(context, visit.id, form.decoded(NewReply))).id}"
    elif form["do"] == "claim":
        await claim_lease(
            context, NewLease(resource=f"thread:{visit.id}", ttl_seconds=form.decoded(NewLease).ttl_seconds)
        )
    elif form["do"] in ("renew", "release") and form["note"].strip():
        raise invalid("note", f"goes only with a status. Set the status first, or clear the note, then {form['do']}.")
    elif form["do"] in _ACTIONS:
        function, target, kind = _ACTIONS[form["do"]]
        await function(context, form.id(target) if target else visit.id, form.decoded(kind))
    else:
        raise invalid("do", f"must be one of: reply, claim, {', '.join(_ACTIONS)}.")
    return redirect(address)


async def _artifact(visit: Visit) -> ASGIResponse:
    return await visit.show("thread/artifact.html", sha256=visit.id, text=await _text_of(visit.context, visit.id))


async def _text_of(context: RequestContext, sha256: str) -> str:
    return artifact_text(await get_artifact(context, sha256), "The artifact")


HANDLERS = (page("/threads/{id}", _thread), action("/threads/{id}", _act, _thread), page("/artifacts/{id}", _artifact))
