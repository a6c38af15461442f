"""Random ids and tokens. A prefix tells a person what kind of thing one names."""

import secrets
from zlib import crc32

from passdown_domain.clock import Now


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def new_lease_id(now: Now) -> str:
    """The leases of one batch share their first four digits, and so a page of the index, which is written once.

    Ids in the order of time would do that too, but then nobody could name a lease by the start of its id.
    """
    return f"ls_{crc32(b'%d' % now.wall) & 0xFFFF:04x}{secrets.token_hex(8)}"


def new_token() -> str:
    return f"pdt_{secrets.token_urlsafe(32)}"
