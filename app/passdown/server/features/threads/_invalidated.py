"""The threads whose evidence a change of version has overtaken."""

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import citation_index as citations
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.threads import queries as thread_views
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.wire.common import Page
from passdown.wire.evidence import InvalidatedQuery
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Right


async def threads(call: Call, query: InvalidatedQuery) -> Page[ThreadSummary]:
    """List the threads whose post or replies cite an invalidated observation, the newest first."""

    def view(snapshot: Snapshot) -> Page[ThreadSummary]:
        of, before = apparatus.filter_of(snapshot, query.apparatus_id), paging.position_of(snapshot, query.cursor)
        return paging.page(
            snapshot,
            citations.invalidated_threads(snapshot, of, query.unfinished, before, query.limit + 1),
            query.limit,
            lambda thread: thread.posted_seq,
            lambda some: thread_views.summaries(snapshot, call.caller, some),
        )

    return await call.read(Right.READ, view)
