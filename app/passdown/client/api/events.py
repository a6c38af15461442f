"""The log."""

from passdown.client.arguments import When, moment
from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.audit.events import Event, EventQuery
from passdown.wire.common import PAGE_DEFAULT, IdQuery, Order, Page


class Events(Operations):
    @operation
    def events(
        self,
        *,
        after: int | None = None,
        type: str | None = None,  # noqa: A002
        actor: str | None = None,
        subject: str | None = None,
        since: When | None = None,
        until: When | None = None,
        order: Order = "asc",
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[Event]]:
        """Events in the order of the log. `type` takes prefixes such as `lease.`, and several with commas."""
        query = EventQuery(
            after=after,
            type=type,
            actor=actor,
            subject=subject,
            since=moment(since),
            until=moment(until),
            order=order,
            limit=limit,
            cursor=cursor,
        )
        return self._get("/api/events", Page[Event], query)

    @operation
    def ids(self, start: str, *, limit: int = PAGE_DEFAULT, cursor: str | None = None) -> Steps[Page[str]]:
        """The ids that start with something such as `th_3f`."""
        return self._get("/api/ids", Page[str], IdQuery(q=start, limit=limit, cursor=cursor))
