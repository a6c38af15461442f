"""What stands in for a token in a browser: a link that works once, and the session that it starts."""

from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.clock import SECOND, Instant, Now
from passdown_domain.errors import Unauthenticated
from passdown_domain.limits import limit

Kind: TypeAlias = Literal["link", "session"]

LIFE_SECONDS: dict[Kind, int] = {
    "link": limit("sign_in_link_life_seconds", 10 * 60),
    "session": limit("session_life_seconds", 7 * 24 * 3600),
}
KEPT_MAX = limit("links_or_sessions_per_token_max", 50)

_GONE: dict[Kind, str] = {
    "link": "This link has been used, or has run out. `passdown web` prints a new one.",
    "session": "Your session has ended. Sign in again.",
}


class SignIn(Struct, frozen=True):
    """`key` is the hash of its secret. It can do what its token can, so it ends when that does."""

    key: str
    kind: Kind
    workspace: str
    history: str
    token_hash: str
    deadline: Instant


def deadline_of(kind: Kind, now: Now) -> Instant:
    return now.steady + LIFE_SECONDS[kind] * SECOND


def gone(kind: Kind) -> Unauthenticated:
    return Unauthenticated(_GONE[kind])


def require_current(sign_in: SignIn, history: str, now: Now) -> None:
    """A restore ends them all, since a backup may hold a link that was used after it was made."""
    if now.steady >= sign_in.deadline or sign_in.history != history:
        raise gone(sign_in.kind)
