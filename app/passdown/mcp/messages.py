"""Looking into a JSON-RPC message before the SDK does.

The SDK would round a tool's numbers, drop its repeated keys, and itself refuse arguments that are not an object. So
the arguments pass through it sealed in one string, and are decoded once, as a route's body is.
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from passdown_domain.errors import Malformed
from passdown_domain.text import decode_text

_SEAL = "passdown/sealed"
_Members = dict[str, Raw]


class Message(NamedTuple):
    """`about` is the id of the request, or of the one that it cancels, as JSON."""

    body: bytes
    method: str | None = None
    about: bytes | None = None


def prepared(body: bytes) -> Message:
    """The message with a tool's arguments sealed. One that cannot be read is left for the SDK to answer."""
    with suppress(Malformed):
        body = decode_text(body, "The message").encode()  # The SDK reads only UTF-8 with no byte order mark.
    for read in (_exactly, _leniently):
        with suppress(ValueError, msgspec.DecodeError, LookupError, TypeError, RecursionError):
            return read(body)
    return Message(body)


def unsealed(arguments: dict[str, Any] | None) -> bytes:
    """A tool's arguments as they were sent."""
    sealed = (arguments or {}).get(_SEAL)
    return (sealed if isinstance(sealed, str) else json.dumps(arguments or {})).encode()


def _exactly(body: bytes) -> Message:
    message = msgspec.json.decode(body, type=_Members)
    method = msgspec.json.decode(message["method"], type=str)
    params = msgspec.json.decode(message.get("params", b"{}"), type=_Members)
    if method == "tools/call" and (arguments := bytes(params.get("arguments", b"null"))) != b"null":
        body = msgspec.json.encode({**message, "params": {**params, "arguments": {_SEAL: arguments.decode()}}})
    about = params.get("requestId") if method == "notifications/cancelled" else message.get("id")
    return Message(body, method, None if about is None else bytes(about))


def _leniently(body: bytes) -> Message:
    """Let NaN and half a surrogate pair through, to be refused as the tool's arguments and by their field's name."""
    message = json.loads(body)
    message["params"]["arguments"] = {_SEAL: json.dumps(message["params"]["arguments"])}
    return Message(json.dumps(message).encode())
