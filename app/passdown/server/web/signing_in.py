"""Signing in and out."""

from litestar.response.base import ASGIResponse

from passdown.server.features.identity import sign_ins
from passdown.server.http import requests
from passdown.server.web import sessions
from passdown.server.web.forms import Form
from passdown.server.web.rendering import html, redirect
from passdown.server.web.visits import AnyRequest, route
from passdown_domain.errors import Forbidden, Refusal, Unauthenticated


async def _ask(request: AnyRequest, _: Form) -> ASGIResponse:
    """A link is spent by the button on this page, so that a chat's preview of it spends nothing."""
    asked = Form(requests.query(request))
    try:
        invited = await sign_ins.invited(request.app.state.node, asked["code"]) if asked["code"] else None
    except Unauthenticated as refusal:
        return await _refused(asked, refusal)
    return await html("sign_in.html", invited=invited, asked=asked, refusal=None)


async def _sign_in(request: AnyRequest, form: Form) -> ASGIResponse:
    node = request.app.state.node
    try:
        if form["code"]:
            secret = await sign_ins.with_link(node, form["code"])
        else:
            secret = await sign_ins.with_token(node, form["token"].strip().removeprefix("Bearer ").strip(" \"'"))
    except (Unauthenticated, Forbidden) as refusal:
        return await _refused(form, refusal)
    if earlier := request.cookies.get(sessions.COOKIE):
        await sign_ins.end(node, earlier)
    return sessions.with_cookie(redirect(sessions.local_path(form["next"])), request, secret)


async def _sign_out(request: AnyRequest, form: Form) -> ASGIResponse:
    if secret := request.cookies.get(sessions.COOKIE):
        sessions.require_own_form(secret, form["csrf"])
        await sign_ins.end(request.app.state.node, secret)
    return sessions.with_cookie(redirect("/signin"), request, None)


async def _refused(asked: Form, refusal: Refusal) -> ASGIResponse:
    return await html("sign_in.html", refusal.status, invited=None, asked=asked, refusal=refusal)


HANDLERS = (route("GET", "/signin", _ask), route("POST", "/signin", _sign_in), route("POST", "/signout", _sign_out))
