"""Who held a resource at some moment, and what was on record for them."""

from passdown.server.eventstore import moments
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases import queries as lease_views
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import Call, as_it_stood
from passdown.wire import audit as wire
from passdown.wire.common import PAGE_DEFAULT
from passdown.wire.threads import RepliesQuery, Thread
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.leases.paths import covers
from passdown_domain.leases.resources import pattern_of, thread_of, valid_repository, valid_resource
from passdown_domain.leases.state import Lease


async def find(call: Call, query: wire.HolderQuery) -> wire.Holding:
    """Show who held a resource at a time. A file's path finds the patterns that covered it.

    A lease that was overdue then was not held, whenever its expiry was recorded.
    """
    typed = wire.with_kind(query.resource)
    resource, repository = valid_resource(typed), valid_repository(query.repository)
    thread_id, replies = thread_of(resource), RepliesQuery(limit=query.limit, order=query.order)
    # The spelling of a pattern folds a run of stars, which a file's name keeps.
    file = pattern_of(resource if resource.endswith("**") else f"path:{typed.partition(':')[2]}")

    def on_record(then: Snapshot) -> Thread | None:
        thread = then.get(THREADS, thread_id) if thread_id else None
        return thread_views.present(then, call.caller, thread, replies) if thread else None

    def view(live: Snapshot) -> wire.Holding:
        if thread_id:
            thread_views.find(live, thread_id)
        then = live if query.at is None else as_it_stood(live, query.at, "at")
        held: list[Lease] = []
        near: list[Lease] = []
        for lease in leases.valid_on(then, resource, repository):
            (near if pattern_of(resource) and not _covers(lease, file or "") else held).append(lease)
        shown = lease_views.present(then, call.caller, held)
        return wire.Holding(
            resource=resource,
            at=to_datetime(then.now.wall),
            seq=then.seq,
            lease=shown[0] if shown else None,
            status=shown[0].status if shown else None,
            leases=shown,
            overlapping=lease_views.present(then, call.caller, near[:PAGE_DEFAULT]),
            overlapping_count=len(near),
            at_claim=on_record(moments.at_seq(live, held[0].granted_seq)) if held and thread_id else None,
            at_time=on_record(then),
        )

    return await call.read(Right.READ, view)


def _covers(lease: Lease, file: str) -> bool:
    return any(covers(pattern, file) for pattern in map(pattern_of, lease.resources) if pattern)
