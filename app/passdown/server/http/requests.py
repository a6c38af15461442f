"""Taking a request apart: its token, its query and its body."""

import asyncio
import codecs
from typing import Any
from urllib.parse import parse_qsl

from litestar import Request
from litestar.types import Receive, Scope

from passdown.server.runtime.context import Call, begin
from passdown_domain.errors import Malformed, Refusal, TooLarge, Unauthenticated
from passdown_domain.limits import limit

BODY_MAX = limit("request_body_max_bytes", 2**20)
BODY_SECONDS = limit("request_body_max_seconds", 30)
QUERY_MAX = limit("query_max_bytes", 8192)
ARRIVED = "arrived"  # In a request's state once the server has all of it.

# Python also has codecs that are no charsets, such as unicode-escape and zlib.
_CHARSETS = ("iso8859", "cp", "mac", "utf-16", "utf-32", "shift_jis", "gb", "big5", "euc_", "iso2022", "koi8", "tis")


class TooSlow(Refusal):
    """The request's body did not arrive in time."""

    code = "request_timeout"
    status = 408


def header(scope: Scope, name: bytes) -> str | None:
    """The first header with this name in small letters. A request has too few to be worth a dictionary."""
    for each, value in scope["headers"]:
        if each == name:
            return value.decode("latin-1")
    return None


async def authenticate(request: Request[Any, Any, Any]) -> Call:
    scheme, _, token = (header(request.scope, b"authorization") or "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send the header `Authorization: Bearer TOKEN`. An admin can give you a token.")
    key = header(request.scope, b"idempotency-key") if request.method != "GET" else None
    call = request.scope["state"]["call"] = await begin(request.app.state.node, token.strip(), key)
    call.hung_up = lambda: hung_up(request.receive)
    return call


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
    """The whole body. One that is too large is refused as soon as that shows."""
    if int(header(request.scope, b"content-length") or 0) > BODY_MAX:
        raise _too_large()
    if ARRIVED in request.scope["state"]:
        return await _received(request.receive)  # As is usual, and a timer would cost more than all the rest.
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await _received(request.receive)
    except TimeoutError:
        raise TooSlow(f"The request's body must arrive within {BODY_SECONDS} seconds.") from None


async def _received(receive: Receive) -> bytes:
    received = bytearray()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise Malformed("The connection closed before the request's body was complete.")
        received += message.get("body", b"")
        if len(received) > BODY_MAX:
            raise _too_large()
        if not message.get("more_body"):
            return bytes(received)


def _too_large() -> TooLarge:
    return TooLarge(f"The request's body may have at most {BODY_MAX:,} bytes.")


def charset(request: Request[Any, Any, Any]) -> str | None:
    """The declared charset, if it is one that cannot be told from the bytes."""
    _, found, declared = (header(request.scope, b"content-type") or "").lower().partition("charset=")
    if not found:
        return None
    try:
        name = codecs.lookup(declared.partition(";")[0].strip(' "')).name
    except (LookupError, ValueError):
        return None
    return name if name.startswith(_CHARSETS) else None
