"""The form that changes a thread's plan."""

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.planning.commands import plan_thread
from passdown.server.features.search.titles import threads_named
from passdown.server.features.threads.queries import get_thread, list_threads
from passdown.server.runtime.context import RequestContext
from passdown.server.web.forms import Form
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.server.web.wording import url
from passdown.wire.planning import PlanChange
from passdown.wire.threads import RepliesQuery, ThreadQuery
from passdown_domain.access import Right, require
from passdown_domain.errors import invalid
from passdown_domain.limits import limit

_SUGGESTED_MAX = limit("page_suggested_max_threads", 200)
_SETTINGS = ("priority", "parent", "not_before", "paths", "repository", "keywords")


async def _form(visit: Visit) -> ASGIResponse:
    require(visit.context.caller, Right.WORK)
    thread = await get_thread(visit.context, visit.id, RepliesQuery(limit=1))
    latest = await list_threads(visit.context, ThreadQuery(order="desc", limit=_SUGGESTED_MAX))
    visit.caption(threads=[thread.parent, *thread.after])
    return await visit.show("thread/replan.html", thread=thread, suggested=latest.items)


async def _change(visit: Visit) -> ASGIResponse:
    planned = await plan_thread(visit.context, visit.id, await _edits(visit.context, visit.form))
    if planned.warnings:
        visit.warnings = planned.warnings
        return await _form(visit)
    return redirect(f"{url('threads', visit.id)}#plan")


async def _edits(context: RequestContext, form: Form) -> PlanChange:
    """Only what differs from the form as it was shown, so that another's change meanwhile is not undone."""
    edited = [name for name in _SETTINGS if form[name].split() != form[f"was_{name}"].split()]
    asked = Form({name: form[name] for name in (*edited, "add_after", "remove_after")})
    for name in ("parent", "add_after"):
        asked[name] = await _one_thread(context, name, asked[name]) if asked[name].strip() else ""
    return replace(asked.decoded(PlanChange), **{name: None for name in edited if not form[name].strip()})


async def _one_thread(context: RequestContext, field: str, typed: str) -> str:
    match await threads_named(context, typed):
        case [only]:
            return only
        case []:
            raise invalid(field, "is not the whole title of a thread. Choose one from the list, or paste its address.")
        case _:
            raise invalid(field, "is the title of several threads. Choose one from the list, or paste its address.")


HANDLERS = (page("/threads/{id}/plan", _form), action("/threads/{id}/plan", _change, _form))
