"""Ids from their first few characters, which is all that people type."""

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.audit import _prefixes as prefixes
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.wire.common import IdQuery, Page
from passdown_domain.access import Right


async def listed(call: Call, query: IdQuery) -> Page[str]:
    """List the ids of threads, replies, leases, apparatus, observations or tasks that start with `q`."""

    def view(snapshot: Snapshot) -> Page[str]:
        found = prefixes.starting_with(snapshot, query.q, paging.key_of(snapshot, query.cursor) or "", query.limit + 1)
        return paging.page(snapshot, found, query.limit, str, list)

    return await call.read(Right.READ, view)
