"""Plans, and taking what is ready."""

from passdown.wire.common import Name, Request
from passdown_domain.leases.rules import TTL_DEFAULT, TtlSeconds
from passdown_domain.threads.rules import Keywords


class NextLease(Request, frozen=True, kw_only=True):
    """A thread matches `keywords` if its post has any of them."""

    topic: Name | None = None
    keywords: Keywords | None = None
    ttl_seconds: TtlSeconds = TTL_DEFAULT
