"""Past moments."""

from collections.abc import Sequence

from passdown.client.arguments import AsOf, Id, id_of, moment, spaced
from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.audit.holders import HolderQuery, Holding
from passdown.wire.common import Order
from passdown.wire.threads import REPLIES_DEFAULT


class Audit(Operations):
    @operation
    def who(
        self,
        resource: Id,
        at: AsOf | None = None,
        *,
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        limit: int = REPLIES_DEFAULT,
        order: Order = "asc",
    ) -> Steps[Holding]:
        """Who held a resource, a thread or a file at a time or a `seq`, and what was on record for them."""
        query = HolderQuery(
            resource=id_of(resource),
            at=moment(at),
            repository=repository,
            repository_aliases=spaced(repository_aliases),
            limit=limit,
            order=order,
        )
        return self._get("/api/audit/holder", Holding, query)
