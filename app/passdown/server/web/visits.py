"""One request for a page: who makes it, what it asks, and how a refusal is shown."""

import secrets
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec
from litestar import Request
from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse

from passdown.server.features.identity import sign_ins
from passdown.server.features.inbox.desk import count_desk
from passdown.server.features.threads.board import Moment, get_moment
from passdown.server.features.threads.captions import get_captions
from passdown.server.http import requests
from passdown.server.http.problems import refusal_for
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.decoding import decode_query
from passdown.server.web import forms, past, sessions
from passdown.server.web.forms import Form
from passdown.server.web.rendering import html, redirect
from passdown.server.web.wording import url
from passdown.wire.common import Name, Page
from passdown_domain.errors import Invalid, NotFound, Refusal, Unauthenticated
from passdown_domain.ids import THREAD

S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")

Method: TypeAlias = Literal["GET", "POST"]
AnyRequest: TypeAlias = Request[Any, Any, Any]

_WRITTEN = ("title", "body", "keywords", "cites", "artifact", "options", "note", "reason", "paths")


@dataclass
class Visit:
    """`moment` is set by `at`. `refusal` is that of the form, which the page then shows with what was typed.

    `warnings` are those of a form that was accepted.
    """

    request: AnyRequest
    context: RequestContext
    form: Form
    csrf: str | None
    refusal: Refusal | None = None
    moment: Moment | None = None
    as_of: str | None = None
    warnings: tuple[str, ...] = ()
    _threads: set[str] = field(default_factory=set)
    _notes: set[int] = field(default_factory=set)

    def query(self, kind: type[S]) -> S:
        """A parameter that the page does not know is passed over, since mailers and chats add their own."""
        known = [pair for pair in requests.query(self.request) if pair[0] in kind.__struct_fields__]
        return decode_query(past.to_end_of_second(known), kind)

    @property
    def id(self) -> str:
        """The parameter in the page's path."""
        return decode_query(self.request.path_params.items(), dict[str, Name])["id"]

    async def at(self, as_of: str | None = None) -> Moment:
        """Call this before reading what the page shows, so that its feed starts early enough to miss nothing."""
        self.moment, self.as_of = await get_moment(self.context, as_of), as_of
        return self.moment

    async def filtered(self, listing: Awaitable[Page[T]]) -> Page[T]:
        """If a filter is refused, the page is shown empty, so that the filters stay there to be mended."""
        try:
            return await listing
        except (Invalid, NotFound) as refusal:
            self.refusal = self.refusal or refusal
            return Page(items=[], next=None)

    def caption(self, threads: Iterable[str | None] = (), notes: Iterable[int] = ()) -> None:
        """Have the page's `captions` cover the threads whose ids stand in these texts, and these events' notes."""
        self._threads.update(found for text in threads for found in THREAD.found_in(text or ""))
        self._notes.update(notes)

    async def show(self, template: str, /, **values: Any) -> ASGIResponse:
        # After a fault the outcome is unknown, and only the same key makes sending the form again safe.
        key = self.form["key"] if self.refusal and self.refusal.status >= 500 else secrets.token_hex(16)
        moment = self.moment or await self.at()
        self.caption([*self.warnings, self.refusal.detail if self.refusal else None])
        return await html(
            template,
            self.refusal.status if self.refusal else 200,
            me=self.context.caller,
            moment=moment,
            now=moment.at,
            as_of=self.as_of,
            came_from=dict(requests.query(self.request)).get("as_of"),
            here=_address(self.request),
            csrf=self.csrf,
            key=key,
            form=self.form if self.refusal else Form(),
            refusal=self.refusal,
            warnings=self.warnings,
            captions=await get_captions(self.context, self._threads, self._notes),
            inbox_count=await count_desk(self.context),
            **values,
        )


View: TypeAlias = Callable[[Visit], Awaitable[ASGIResponse]]


def page(path: str, view: View) -> HTTPRouteHandler:
    """A page for whoever is signed in."""

    async def answer(request: AnyRequest, form: Form) -> ASGIResponse:
        try:
            return await view(await _visit(request, form))
        except Unauthenticated:
            if _has_bearer(request):
                raise
            address = _address(request)
            return redirect(url("signin", next=None if address == "/" else address))

    return route("GET", path, answer)


def action(path: str, act: View, again: View | None = None) -> HTTPRouteHandler:
    """A form's handler. If it is refused, `again` shows the form's page with the refusal and all that was typed."""

    async def answer(request: AnyRequest, form: Form) -> ASGIResponse:
        visit = await _visit(request, form)
        try:
            return await act(visit)
        except Refusal as refusal:
            if again is None:
                raise
            visit.refusal = refusal
            return await again(visit)

    return route("POST", path, answer)


def route(method: Method, path: str, answer: Callable[[AnyRequest, Form], Awaitable[ASGIResponse]]) -> HTTPRouteHandler:
    """Any failure becomes a page, and that page gives back what was written."""

    async def handle(request: Request[Any, Any, Any]) -> ASGIResponse:
        form = Form()
        try:
            if method == "POST":
                form = await forms.read(request)
                sessions.require_same_origin(request)
            return await answer(request, form)
        except Exception as error:
            refusal, written = refusal_for(request, error), {name: form[name] for name in _WRITTEN if form[name]}
            response = await html("refused.html", refusal.status, refusal=refusal, written=written)
            if refusal.status == 401:
                response.headers["WWW-Authenticate"] = "Bearer"
            return response

    return HTTPRouteHandler(path.replace("}", ":str}"), http_method=method)(handle)


async def _visit(request: AnyRequest, form: Form) -> Visit:
    if _has_bearer(request):
        context, csrf = await requests.authenticate(request), None
    else:
        secret = request.cookies.get(sessions.COOKIE)
        if not secret:
            raise Unauthenticated("You are not signed in.")
        context, csrf = await sign_ins.resume(request.app.state.node, secret), sessions.csrf_token(secret)
        request.scope["state"][requests.CONTEXT] = context  # For the request's line in the log.
        if request.method == "POST":
            sessions.require_own_form(secret, form["csrf"])
    if form["key"]:
        # One page's forms share a key. With the values in it, only the very same submission counts as a repeat.
        context.key = sha256(msgspec.json.encode([request.scope["path"], form])).hexdigest()
    return Visit(request, context, form, csrf)


def _has_bearer(request: AnyRequest) -> bool:
    """A proxy's own Basic credentials are none of ours."""
    return request.headers.get("authorization", "").lower().startswith("bearer")


def _address(request: AnyRequest) -> str:
    """With one slash in front, since the router passes over a second, which in a link would name a host."""
    path, query = b"/" + request.scope["raw_path"].partition(b"?")[0].lstrip(b"/"), request.scope["query_string"]
    return (path + b"?" + query if query else path).decode(errors="replace")
