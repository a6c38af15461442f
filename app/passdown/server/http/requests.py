"""Taking a request apart: its token, its query and its body."""

import asyncio
import codecs
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from litestar import Request
from litestar.exceptions.http_exceptions import InternalServerException, RequestEntityTooLarge
from litestar.types import Receive

from passdown.server.runtime.context import RequestContext, create_context
from passdown_domain.errors import Malformed, Refusal, TooLarge, Unauthenticated
from passdown_domain.limits import limit

BODY_MAX = limit("request_body_max_bytes", 2**20)
BODY_SECONDS = limit("request_body_max_seconds", 30)
ARRIVAL_SECONDS = limit("request_arrival_max_seconds", BODY_SECONDS + 5)
QUERY_MAX = limit("query_max_bytes", 8192)
CONTEXT = "context"  # Where a request's state keeps its `RequestContext`, once it is authenticated.

# Python also has codecs that are no charsets, such as unicode-escape and zlib. The bytes tell Unicode's apart.
_LEGACY_CHARSETS = ("iso8859", "cp", "mac", "shift_jis", "gb", "big5", "euc_", "iso2022", "koi8", "tis")


class TooSlow(Refusal):
    """The request's body did not arrive in time."""

    code = "request_timeout"
    status = 408


async def authenticate(request: Request[Any, Any, Any]) -> RequestContext:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send the header `Authorization: Bearer TOKEN`. An admin can give you a token.")
    key = request.headers.get("idempotency-key") if request.method != "GET" else None
    context = await create_context(request.app.state.node, token.strip(), key)
    context.hung_up = partial(hung_up, request.receive)
    request.scope["state"][CONTEXT] = context
    return context


async def hung_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def query(request: Request[Any, Any, Any]) -> list[tuple[str, str]]:
    raw = request.scope["query_string"]
    if len(raw) > QUERY_MAX:
        raise TooLarge(f"The query may have at most {QUERY_MAX:,} bytes.")
    try:
        return parse_qsl(raw.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise Malformed("The query is not UTF-8. Percent-encode the UTF-8 bytes of each character.") from None


async def body(request: Request[Any, Any, Any]) -> bytes:
    """The whole body. Litestar refuses one past `BODY_MAX` as soon as that shows."""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.body()
    except TimeoutError:
        raise TooSlow(f"The request's body must arrive within {BODY_SECONDS} seconds.") from None
    except RequestEntityTooLarge:
        raise TooLarge(f"The request's body may have at most {BODY_MAX:,} bytes.") from None
    except InternalServerException:
        raise Malformed("The connection closed before the request's body was complete.") from None


def charset(request: Request[Any, Any, Any]) -> str | None:
    """The declared charset, if it is one that cannot be told from the bytes."""
    try:
        name = codecs.lookup(request.content_type[1].get("charset", "utf-8")).name
    except (LookupError, ValueError):
        return None
    return name if name.startswith(_LEGACY_CHARSETS) else None
