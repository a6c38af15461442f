"""Handing out what is ready."""

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases.commands import as_it_is_now, grant_claim, show_lease
from passdown.server.features.threads.projection import oldest_ready
from passdown.server.features.topics.queries import current_revision
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.wire import leases as wire
from passdown.wire.planning import NextLease
from passdown_domain.access import Right
from passdown_domain.leases.rules import Claim


async def claim_next(context: RequestContext, body: NextLease) -> wire.Lease | None:

    def decide(uow: UnitOfWork) -> wire.Lease | None:
        if body.topic is not None:
            current_revision(uow, body.topic)
        if thread := oldest_ready(uow, body.topic, body.keywords or ()):
            oldest = Claim((f"thread:{thread.id}",), None, context.caller.name, "exclusive", body.ttl_seconds)
            return show_lease(context, uow, grant_claim(uow, oldest))
        return None

    def refresh(view: ReadView, first: wire.Lease | None) -> wire.Lease | None:
        return first and as_it_is_now(context, view, first)

    return await context.write(Right.WORK, Write(("leases.next", body), decide, wire.Lease, refresh=refresh))
