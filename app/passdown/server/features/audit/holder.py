"""Who held a resource at some moment, and what was on record for them."""

from passdown.server.eventstore import moments
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.queries import present_leases
from passdown.server.features.leases.rivals import valid_on
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.threads.queries import find_thread, present_thread
from passdown.server.runtime.context import RequestContext, as_it_stood
from passdown.wire.audit import holders as wire
from passdown.wire.common import PAGE_DEFAULT
from passdown.wire.threads import RepliesQuery, Thread
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.leases.files import takes_in
from passdown_domain.leases.repositories import valid_scope
from passdown_domain.leases.resources import pattern_of, thread_of, valid_resource
from passdown_domain.leases.state import Lease


async def find_holder(context: RequestContext, query: wire.HolderQuery) -> wire.Holding:
    typed = wire.with_kind(query.resource)
    resource, scope = valid_resource(typed), valid_scope(query.repository, query.repository_aliases)
    thread_id, replies = thread_of(resource), RepliesQuery(limit=query.limit, order=query.order)
    # The spelling of a pattern folds a run of stars, which a file's name keeps.
    file = pattern_of(resource if resource.endswith("**") else f"path:{typed.partition(':')[2]}")

    def on_record(then: ReadView) -> Thread | None:
        thread = then.get(THREADS, thread_id) if thread_id else None
        return present_thread(then, context.caller, thread, replies) if thread else None

    def read(live: ReadView) -> wire.Holding:
        if thread_id:
            find_thread(live, thread_id)
        then = live if query.at is None else as_it_stood(live, query.at, "at")
        held: list[Lease] = []
        near: list[Lease] = []
        for lease in valid_on(then, resource, scope):
            (near if pattern_of(resource) and not _covers(lease, file or "") else held).append(lease)
        shown = present_leases(then, context.caller, held)
        return wire.Holding(
            resource=resource,
            at=to_datetime(then.now.wall),
            seq=then.seq,
            lease=shown[0] if shown else None,
            status=shown[0].status if shown else None,
            leases=shown,
            overlapping=present_leases(then, context.caller, near[:PAGE_DEFAULT]),
            overlapping_count=len(near),
            at_claim=on_record(moments.at_seq(live, held[0].granted_seq)) if held and thread_id else None,
            at_time=on_record(then),
        )

    return await context.read(Right.READ, read)


def _covers(lease: Lease, file: str) -> bool:
    return any(takes_in(pattern, file) for pattern in map(pattern_of, lease.resources) if pattern)
