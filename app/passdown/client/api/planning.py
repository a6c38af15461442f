"""Planning work, and taking what is ready."""

from collections.abc import Iterable

from passdown.client.api.leases import still_active
from passdown.client.arguments import several
from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.leases import Lease
from passdown.wire.planning import NextLease
from passdown_domain.leases.rules import TTL_DEFAULT


class Planning(Operations):
    @operation
    def claim_next(
        self,
        *,
        topic: str | None = None,
        keywords: str | Iterable[str] | None = None,
        ttl_seconds: float = TTL_DEFAULT,
        idempotency_key: str | None = None,
    ) -> Steps[Lease | None]:
        """Take the oldest open thread that matches, or return None."""
        body = NextLease(topic=topic, keywords=several(keywords), ttl_seconds=ttl_seconds)
        lease: Lease | None = yield from self._write("/api/leases/next", Lease | None, body, idempotency_key)  # type: ignore[arg-type]
        return lease and still_active(lease)
