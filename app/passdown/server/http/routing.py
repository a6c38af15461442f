"""A route binds a method and a path to a service function, whose signature says the rest.

After its `Call`, the function takes the path's parameters by name, and a `body` or a `query` struct. Litestar's own
binding is not used, because it turns "12" into 12 and describes errors in a shape that we do not send.
"""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, get_type_hints

import msgspec
from litestar import Request
from litestar.handlers import HTTPRouteHandler
from litestar.response.base import ASGIResponse
from litestar.types import Receive, Scope, Send

from passdown.server.http import requests
from passdown.server.http.responses import send_whole
from passdown.server.runtime.decoding import decode_json, decode_query
from passdown.wire.common import Empty, Name, Seq
from passdown_domain.errors import Refusal

JSON = "application/json"
Method = Literal["GET", "POST", "PUT"]


@dataclass(frozen=True)
class Route:
    """`status` lists those of success; with several, `choose` picks one by the answer. An answer of None is 204.

    A `body` or an answer of type `bytes` passes as it is, and an answer then has `media_type`.
    `refusals` are those of this route beyond what every route can give. A `respond` function makes the
    response itself, as a stream needs to.
    """

    method: Method
    path: str
    function: Callable[..., Awaitable[Any]]
    status: tuple[int, ...] = (200,)
    refusals: tuple[type[Refusal], ...] = ()
    choose: Callable[[Any], int] | None = None
    media_type: str = JSON
    headers: dict[str, str] = field(default_factory=dict)  # The function's parameter for each request header.
    accepts: tuple[type, ...] = ()  # For the document: what a `bytes` body holds, if the function decodes it itself.
    respond: Callable[[Any], ASGIResponse] | None = None

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def path_type(self) -> type[msgspec.Struct]:
        names = re.findall(r"{(\w+)}", self.path)
        return msgspec.defstruct("Path", [(name, Seq if self.types[name] is int else Name) for name in names])

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    def handler(self) -> HTTPRouteHandler:
        """The route runs as middleware, ahead of the work with which Litestar prepares for its own binding."""
        path = self.path.replace("}", ":str}")
        return HTTPRouteHandler(path, http_method=self.method, middleware=[lambda app: self._serve])(_bypassed)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request: Request[Any, Any, Any] = Request(scope, receive, send)
        call = await requests.authenticate(request)
        arguments = self._arguments(request)
        if kind := self.types.get("body"):
            raw = await requests.body(request)
            arguments["body"] = raw if kind is bytes else decode_json(raw, kind, requests.charset(request))
        answer = await self.function(call, **arguments)
        if self.respond or answer is None:
            response = self.respond(answer) if self.respond else ASGIResponse(status_code=204)
            return await response(scope, receive, send)
        body = answer if isinstance(answer, bytes) else msgspec.json.encode(answer)
        status = self.choose(answer) if self.choose else self.status[0]
        return await send_whole(send, body, status, self.media_type, call.replayed)

    def _arguments(self, request: Request[Any, Any, Any]) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for header, name in self.headers.items():
            arguments[name] = requests.header(request.scope, header.lower().encode())
        if in_path := request.scope["path_params"]:
            arguments |= msgspec.structs.asdict(decode_query(in_path.items(), self.path_type))
        if "query" in self.types:
            arguments["query"] = decode_query(requests.query(request), self.types["query"])
        elif request.scope["query_string"]:
            decode_query(requests.query(request), Empty)
        return arguments


async def _bypassed() -> ASGIResponse:
    raise AssertionError("a route's middleware answers in the place of its handler")


get = partial(Route, "GET")
post = partial(Route, "POST")
put = partial(Route, "PUT")
