"""From a tool's arguments to a route's request."""

from typing import TypeVar

import msgspec

from passdown.server.runtime.decoding import recast
from passdown.wire.common import Request

R = TypeVar("R", bound=Request)


def as_request(kind: type[R], asked: Request, *spent: str, **added: object) -> R:
    """The route's own request, made of what the tool has not `spent`. An argument that it cannot take is refused."""
    given = msgspec.to_builtins(asked)
    kept = {name: value for name, value in given.items() if name not in (*spent, "idempotency_key", "full")}
    return recast(kept | added, kind)
