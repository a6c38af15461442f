"""A thread's page with all that can be done from it, and an artifact's page."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.artifacts import commands as artifacts
from passdown.server.features.leases import commands as leases
from passdown.server.features.threads import commands as threads
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.threads import timelines
from passdown.server.runtime.context import Call
from passdown.server.web import charts, writing
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.common import PAGE_DEFAULT, Empty
from passdown.wire.leases import NewLease, NewStatus, Renewal, Revocation
from passdown.wire.threads import Closing, NewReply, Reopening, RepliesQuery
from passdown_domain.artifacts.encoding import artifact_text
from passdown_domain.errors import NotFound, invalid

# For each button: the service's function, the field that names what it acts on if that is not the thread, its request.
_ACTIONS: dict[str, tuple[Callable[[Call, str, Any], Awaitable[object]], str | None, type[Any]]] = {
    "close": (threads.close, None, Closing),
    "reopen": (threads.reopen, None, Reopening),
    "status": (leases.report, "lease_id", NewStatus),
    "renew": (leases.renew, "lease_id", Renewal),
    "release": (leases.release, "lease_id", Empty),
    "accept": (leases.accept, "lease_id", Empty),
    "decline": (leases.decline, "lease_id", Empty),
    "revoke": (leases.revoke, "lease_id", Revocation),
}


async def _thread(visit: Visit) -> ASGIResponse:
    """The latest replies come first from the service, and are shown in the order in which they were written."""
    call, query = visit.call, replace(visit.query(RepliesQuery), limit=PAGE_DEFAULT, order="desc")
    await visit.at(query.as_of)
    thread = await thread_views.get(call, visit.id, query)
    timeline, artifact = await timelines.of_thread(call, thread.id, query.as_of), None
    if thread.post.artifact:
        with suppress(NotFound):
            artifact = await _text_of(call, thread.post.artifact)
    return await visit.show(
        "thread.html",
        thread=thread,
        paged=query.cursor is not None,
        artifact=artifact,
        timeline=timeline,
        lanes=charts.lanes(timeline),
        rubric=await writing.rubric(call, thread.topic, "reply"),
    )


async def _act(visit: Visit) -> ASGIResponse:
    call, form, address = visit.call, visit.form, url("threads", visit.id)
    if form["do"] == "reply":
        address += f"#{(await threads.reply(call, visit.id, form.decoded(NewReply))).id}"
    elif form["do"] == "claim":
        await leases.claim(
            call, NewLease(resource=f"thread:{visit.id}", ttl_seconds=form.decoded(NewLease).ttl_seconds)
        )
    elif form["do"] in ("renew", "release") and form["note"].strip():
        raise invalid("note", f"goes only with a status. Set the status first, or clear the note, then {form['do']}.")
    elif form["do"] in _ACTIONS:
        function, target, kind = _ACTIONS[form["do"]]
        await function(call, form.id(target) if target else visit.id, form.decoded(kind))
    else:
        raise invalid("do", f"must be one of: reply, claim, {', '.join(_ACTIONS)}.")
    return redirect(address)


async def _artifact(visit: Visit) -> ASGIResponse:
    return await visit.show("artifact.html", sha256=visit.id, text=await _text_of(visit.call, visit.id))


async def _text_of(call: Call, sha256: str) -> str:
    return artifact_text(await artifacts.get(call, sha256), "The artifact")


HANDLERS = (page("/threads/{id}", _thread), action("/threads/{id}", _act, _thread), page("/artifacts/{id}", _artifact))
