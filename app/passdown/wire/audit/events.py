"""The log, as readers see it."""

from datetime import datetime
from typing import Any

from passdown.wire.common import PAGE_DEFAULT, Answer, Limit, Name, Order, Request, Seq, Time
from passdown_domain.limits import limit

HEARTBEAT_SECONDS = limit("feed_heartbeat_seconds", 15)


class EventFilter(Request, frozen=True, kw_only=True):
    """`type` is a list with commas, of types or of prefixes such as `lease.`. `since` and `until` are inclusive."""

    after: Seq | None = None
    type: Name | None = None
    actor: Name | None = None
    subject: Name | None = None
    since: Time | None = None
    until: Time | None = None


class EventQuery(EventFilter, frozen=True, kw_only=True):
    order: Order = "asc"
    limit: Limit = PAGE_DEFAULT
    cursor: Name | None = None


class FeedQuery(EventFilter, frozen=True, kw_only=True):
    """A feed starts where a list would. With `only_new` it starts at the end of the log."""

    only_new: bool = False


class Event(Answer, frozen=True, kw_only=True):
    """`content` is null where there is none, or it is not for this reader."""

    seq: int
    at: datetime
    type: str
    version: int
    actor: str
    subject: str
    data: dict[str, Any]
    content: dict[str, Any] | None
