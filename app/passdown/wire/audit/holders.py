"""Who held something at a past moment."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from passdown.wire.common import Answer, AsOf, Limit, Name, Names, Order, Request
from passdown.wire.leases import Lease, Status
from passdown.wire.threads import REPLIES_DEFAULT, Thread
from passdown_domain import ids


class HolderQuery(Request, frozen=True, kw_only=True):
    """Without `at` it is now, and without `repository` any. `limit` and `order` choose a thread's replies."""

    resource: Annotated[Name, Meta(description="A resource, a thread's id, or a file's path.")]
    at: AsOf | None = None
    repository: Name | None = None
    repository_aliases: Names | None = None
    limit: Limit = REPLIES_DEFAULT
    order: Order = "asc"


class Holding(Answer, frozen=True, kw_only=True):
    """`at` is the instant that was understood, and `seq` the last event before it.

    `leases` are all that held the resource, the oldest first. `lease`, `status` and `at_claim` go with the first.
    A path is a file's name. Were it read as a pattern, `overlapping_count` more leases would meet it, and
    `overlapping` has the first of those. `at_claim` and `at_time` are a thread as it stood at those two moments.
    """

    resource: str
    at: datetime
    seq: int
    lease: Lease | None
    status: Status | None
    leases: list[Lease]
    overlapping: list[Lease]
    overlapping_count: int
    at_claim: Thread | None
    at_time: Thread | None


def with_kind(typed: str) -> str:
    """What does not say which kind of resource it is, is a thread's id or else a file's path."""
    typed = typed.strip()
    if re.match(r"(?i)(thread|path|name):", typed):
        return typed
    return f"thread:{typed}" if ids.THREAD.matches(typed) else f"path:{typed}"
