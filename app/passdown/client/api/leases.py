"""Leases. Wherever one is needed, its id does as well."""

from collections.abc import Sequence

from msgspec.structs import replace

from passdown.client.arguments import AsOf, Id, Ids, id_of, ids_of, moment, several, spaced
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire import leases as wire
from passdown.wire.common import PAGE_DEFAULT, Page, Past
from passdown.wire.leases import Lease
from passdown_domain.leases.events import Mode, WorkState
from passdown_domain.leases.rules import TTL_DEFAULT, LeaseHeld, LeaseLost


class Leases(Operations):
    @operation
    def claim(
        self,
        resource: str | Sequence[str],
        *,
        ttl_seconds: float = TTL_DEFAULT,
        mode: Mode = "exclusive",
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        wait_seconds: float = 0,
        idempotency_key: str | None = None,
    ) -> Steps[Lease]:
        """Take a lease on one resource, or on all of several. Raises `LeaseHeld` once `wait_seconds` have passed."""
        body = wire.NewLease(
            repository=repository, repository_aliases=several(repository_aliases), ttl_seconds=ttl_seconds, mode=mode
        )
        body = (
            replace(body, resource=resource) if isinstance(resource, str) else replace(body, resources=list(resource))
        )
        lease = yield from self._wait(
            "POST", "/api/leases", Lease, body, wait_seconds, idempotency_key, not_yet=(LeaseHeld,)
        )
        return still_active(lease)

    @operation
    def renew(self, lease: Id, *, ttl_seconds: float | None = None, idempotency_key: str | None = None) -> Steps[Lease]:
        """Run from now for `ttl_seconds`, or for the lease's own length. Raises `LeaseLost` if it has ended."""
        return self._write(lease_path(lease, "/renew"), Lease, wire.Renewal(ttl_seconds=ttl_seconds), idempotency_key)

    @operation
    def renew_all(
        self, leases: Ids = None, *, ttl_seconds: float | None = None, idempotency_key: str | None = None
    ) -> Steps[wire.Renewed]:
        """Renew these leases in one write, or with None all of yours. Those that have ended are in `lost`."""
        body = wire.Renewals(ids=None if leases is None else ids_of(leases) or [], ttl_seconds=ttl_seconds)
        return self._write("/api/leases/renew", wire.Renewed, body, idempotency_key)

    @operation
    def release(self, lease: Id, *, idempotency_key: str | None = None) -> Steps[Lease]:
        return self._write(lease_path(lease, "/release"), Lease, None, idempotency_key)

    @operation
    def status(
        self,
        lease: Id,
        state: WorkState,
        note: str | None = None,
        *,
        cites: Ids = None,
        idempotency_key: str | None = None,
    ) -> Steps[Lease]:
        """Report on the work. Working and blocked renew the lease; done and abandoned end it."""
        body = wire.NewStatus(state=state, note=note, cites=ids_of(cites))
        return self._write(lease_path(lease, "/status"), Lease, body, idempotency_key)

    @operation
    def offer(self, lease: Id, to: str, *, idempotency_key: str | None = None) -> Steps[Lease]:
        """Offer a lease to another participant. It stays yours until they accept."""
        return self._write(lease_path(lease, "/offer"), Lease, wire.Offer(to=to), idempotency_key)

    @operation
    def accept(self, lease: Id, *, idempotency_key: str | None = None) -> Steps[Lease]:
        """Accept an offered lease, and return your own new one."""
        return still_active((yield from self._write(lease_path(lease, "/accept"), Lease, None, idempotency_key)))

    @operation
    def decline(self, lease: Id, *, idempotency_key: str | None = None) -> Steps[Lease]:
        return self._write(lease_path(lease, "/decline"), Lease, None, idempotency_key)

    @operation
    def revoke_lease(self, lease: Id, reason: str, *, idempotency_key: str | None = None) -> Steps[Lease]:
        return self._write(lease_path(lease, "/revoke"), Lease, wire.Revocation(reason=reason), idempotency_key)

    @operation
    def get_lease(self, lease: Id, *, as_of: AsOf | None = None) -> Steps[Lease]:
        return self._get(lease_path(lease), Lease, Past(as_of=moment(as_of)))

    @operation
    def leases(
        self,
        *,
        resource: str | None = None,
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        holder: str | None = None,
        offered_to: str | None = None,
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[Lease]]:
        """The valid leases."""
        query = wire.LeaseQuery(
            resource=resource,
            repository=repository,
            repository_aliases=spaced(repository_aliases),
            holder=holder,
            offered_to=offered_to,
            as_of=moment(as_of),
            limit=limit,
            cursor=cursor,
        )
        return self._get("/api/leases", Page[Lease], query)


def lease_path(lease: Id, action: str = "") -> str:
    return f"/api/leases/{segment(id_of(lease), 'lease')}{action}"


def still_active(lease: Lease) -> Lease:
    """The answer to a retry can be a lease that has ended since, which a caller must not mistake for a grant."""
    if not lease.active:
        raise LeaseLost(
            f"The lease was granted, but had ended ({lease.end_reason}) before the answer arrived. Claim again.",
            reason=lease.end_reason,
            ended_at=lease.ended_at,
        )
    return lease
