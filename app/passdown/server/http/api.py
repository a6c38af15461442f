"""What every handler under /api gets: dependencies that authenticate, and decode strictly.

A handler names what it needs: `context: Context`, and its body as `payload` or its query as `params`, each as
`Decoded[SomeStruct]`. Litestar's own `data` is not used, because it turns "12" into 12 and "nan" into NaN.
"""

from collections.abc import Sequence
from functools import cache
from inspect import signature
from typing import Any, TypeAlias, TypeVar

import msgspec
from litestar import Request, Router
from litestar.di import NamedDependency, Provide
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.params import SkipValidation

from passdown.server.http import requests
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.decoding import decode_json, decode_query
from passdown.wire.common import Empty, Name, Seq

T = TypeVar("T")

Decoded: TypeAlias = NamedDependency[SkipValidation[T]]
Context: TypeAlias = NamedDependency[SkipValidation[RequestContext]]


def api_router(tag: str, handlers: Sequence[HTTPRouteHandler]) -> Router:
    """`tag` groups the handlers in the OpenAPI document. Generated clients are named after it, so it never changes."""
    if public := [each.handler_name for each in handlers if "context" not in signature(each.fn).parameters]:
        raise TypeError(f"The handler {public[0]} must take `context`, or it would be served without a token.")
    dependencies = {"context": Provide(_context), "payload": Provide(_payload), "params": Provide(_params)}
    return Router("/", route_handlers=handlers, tags=[tag], dependencies=dependencies)


def declared_type(handler: BaseRouteHandler, name: str) -> Any:
    """The type of one of a handler's parameters, or None if it has no such parameter."""
    parameter = handler.parsed_fn_signature.parameters.get(name)
    return parameter.annotation if parameter else None


@cache
def path_type(handler: BaseRouteHandler, names: tuple[str, ...]) -> type[msgspec.Struct]:
    return msgspec.defstruct("Path", [(name, Seq if declared_type(handler, name) is int else Name) for name in names])


async def _context(request: Request[Any, Any, Any]) -> RequestContext:
    """Authenticate, and then refuse a bad value in the path, or a query where the handler takes none."""
    context, handler = await requests.authenticate(request), request.route_handler
    if in_path := request.path_params:
        decode_query(in_path.items(), path_type(handler, tuple(in_path)))
    if request.scope["query_string"] and declared_type(handler, "params") is None:
        decode_query(requests.query(request), Empty)
    return context


# These two ask for the context, so that nothing is read for a caller who is not authenticated.
async def _payload(request: Request[Any, Any, Any], context: Context) -> Any:
    raw, kind = await requests.body(request), declared_type(request.route_handler, "payload")
    if kind is bytes:
        return raw
    return await context.compute(len(raw), lambda: decode_json(raw, kind, requests.charset(request)))


async def _params(request: Request[Any, Any, Any], context: Context) -> Any:
    return decode_query(requests.query(request), declared_type(request.route_handler, "params"))
