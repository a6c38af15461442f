"""What an idempotency key may be. The client checks too, since a bad one cannot even be put in a header."""

import re

from passdown_domain.errors import invalid
from passdown_domain.limits import limit

KEY_MAX = limit("idempotency_key_max_characters", 255)

_QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])+)"')


def valid_key(key: str) -> str:
    if not (0 < len(key) <= KEY_MAX and key.isascii() and key.isprintable() and key == key.strip()):
        raise invalid("Idempotency-Key", f"must be 1 to {KEY_MAX} printable ASCII characters, such as a UUID.")
    return key


def unquoted(key: str) -> str:
    """The IETF's draft sends a key as a quoted string, and most clients send it bare. Both are one key."""
    quoted = _QUOTED.fullmatch(key)
    return re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else key
