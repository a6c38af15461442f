"""Random ids and tokens."""

import secrets

from passdown_domain.ids import DIGITS, IdKind


def new_id(kind: IdKind) -> str:
    return f"{kind.prefix}_{secrets.token_hex(DIGITS // 2)}"


def new_token() -> str:
    return f"pdt_{secrets.token_urlsafe(32)}"
