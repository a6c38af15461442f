"""`/hook`: all that `passdown-hook` needs at one event, in one request."""

from typing import Any

import msgspec
from litestar import Request, post
from litestar.response.base import ASGIResponse
from litestar.types import ControllerRouterHandler

from passdown.server.features.leases.renewing import renew_due_leases
from passdown.server.hook import edits, news
from passdown.server.hook.messages import Activity, Guidance
from passdown.server.http import requests
from passdown.server.http.responses import respond
from passdown.server.runtime.decoding import decode_json
from passdown_domain.access import Right


@post("/hook")
async def serve(request: Request[Any, Any, Any]) -> ASGIResponse:
    context = await requests.authenticate(request)
    body = await requests.body(request)
    activity = await context.compute(len(body), lambda: decode_json(body, Activity))
    await renew_due_leases(context, activity.lease_ids)  # First, so that an expiry which it meets is among the news.
    guidance, name = Guidance(), context.caller.name
    if edit := activity.edit:
        guidance = Guidance(denial=await context.read(Right.READ, lambda view: edits.denial(view, name, edit)))
    elif wanted := activity.news:
        guidance = await context.read(Right.READ, lambda view: news.tell(view, context.caller, wanted))
    return respond(msgspec.json.encode(guidance), 200, "application/json", {})


HANDLERS: tuple[ControllerRouterHandler, ...] = (serve,)
