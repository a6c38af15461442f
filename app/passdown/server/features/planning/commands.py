"""Changing plans, and handing out what is ready."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import asdict, replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases.commands import as_it_is_now, show_lease
from passdown.server.features.leases.granting import grant_claim
from passdown.server.features.planning.queries import next_filter
from passdown.server.features.planning.waiting import Attempt, ReadyLines
from passdown.server.features.threads.lookups import ready_threads
from passdown.server.features.threads.plan_checks import rehearse
from passdown.server.features.threads.projection import THREADS, StoredGraph
from passdown.server.features.threads.queries import find_thread, present_summaries
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.wire import leases as wire
from passdown.wire.planning import NextLease, PlanChange, Planned
from passdown_domain.access import Right
from passdown_domain.clock import Now
from passdown_domain.leases.budget import Budget, TooBroad
from passdown_domain.leases.repositories import Scope
from passdown_domain.leases.rules import LeaseHeld
from passdown_domain.limits import limit
from passdown_domain.planning.graph import Graph
from passdown_domain.planning.rules import Edit, claim_on, plan_warnings, replan
from passdown_domain.threads.events import ThreadPlanned
from passdown_domain.threads.state import Thread

PASSED_OVER_MAX = limit("next_passed_over_max_threads", 2000)
_TRIED_IN_ONE_WRITE = 25


async def plan_thread(context: RequestContext, thread_id: str, body: PlanChange) -> Planned:
    edit = Edit(
        priority=body.priority,
        add_after=body.add_after or (),
        remove_after=body.remove_after or (),
        parent=body.parent,
        not_before=body.not_before,
        paths=body.paths,
        repository=body.repository,
        repository_aliases=body.repository_aliases or (),
    )
    keywords = None if body.keywords is UNSET else body.keywords or ()

    def change(view: ReadView, graph: Graph) -> ThreadPlanned | None:
        return replan(graph, find_thread(view, thread_id), edit, keywords)

    def show(view: ReadView, seq: int) -> Planned:
        thread = view.need(THREADS, thread_id)
        [summary] = present_summaries(view, context.caller, [thread])
        warnings = plan_warnings(StoredGraph(view), thread, edit) if body.parent else ()
        return Planned(**asdict(summary), seq=seq, warnings=warnings)

    def decide(uow: UnitOfWork) -> Planned:
        if planned := change(uow, StoredGraph(uow)):
            uow.emit(context.caller.name, planned)
        return show(uow, uow.seq)

    prefetch = [(THREADS, thread_id), *(await rehearse(context, change) if edit.adds_edges else ())]
    write = Write(("threads.plan", thread_id, body), decide, Planned, prefetch, lambda view, was: show(view, was.seq))
    return await context.write(Right.WORK, write)


async def claim_next(context: RequestContext, body: NextLease) -> wire.Lease | None:
    search = _Search(context, body)
    attempt = await search.run()
    if attempt.lease or not body.wait_seconds:
        return attempt.lease
    alike = (context.workspace, body.topic, body.parent, frozenset(body.keywords or ()))
    return await context.node.service(ReadyLines).wait(context, alike, search.run, body.wait_seconds)


class _Search:
    """One pass down the ready threads. It takes several writes if many have paths that are held, so none is long."""

    def __init__(self, context: RequestContext, body: NextLease) -> None:
        self._context, self._body = context, body
        self._began = 0, Now(0)
        self._go_on_beyond: int | None = None
        self._held: set[tuple[tuple[str, ...], Scope]] = set()

    async def run(self) -> Attempt:
        self._held.clear()
        lease, began = await self._write(None), self._began
        for _ in range(PASSED_OVER_MAX // _TRIED_IN_ONE_WRITE - 1):
            if lease or self._go_on_beyond is None:
                break
            lease = await self._write(self._go_on_beyond)
        return Attempt(lease, *began)

    async def _write(self, beyond: int | None) -> wire.Lease | None:
        context, body, held = self._context, self._body, frozenset(self._held)

        def decide(uow: UnitOfWork) -> wire.Lease | None:
            self._held = set(held)  # What a run that was rolled back saw may never have been committed.
            self._began, self._go_on_beyond = (uow.seq, uow.now), None
            wanted = next_filter(uow, body.topic, body.keywords or (), body.parent)
            found = ready_threads(uow, wanted, beyond, 1)
            if found and found[0].plan.paths:  # Only paths can be in the way.
                found = ready_threads(uow, wanted, beyond, _TRIED_IN_ONE_WRITE)
            lease_id = self._grant_first_free(uow, found)
            return show_lease(context, uow, lease_id) if lease_id else None

        def refresh(view: ReadView, first: wire.Lease | None) -> wire.Lease | None:
            return first and as_it_is_now(context, view, first)

        request = ("leases.next", replace(body, wait_seconds=0))  # A retry asks only for the time that is left.
        return await context.write(Right.WORK, Write(request, decide, wire.Lease, refresh=refresh))

    def _grant_first_free(self, uow: UnitOfWork, threads: Sequence[Thread]) -> str | None:
        budget = Budget()
        for thread in threads:
            claim = claim_on(thread, self._context.caller.name, self._body.ttl_seconds)
            if (thread.plan.paths, claim.scope) in self._held:
                continue
            try:
                return grant_claim(uow, claim, budget)
            except LeaseHeld:
                self._held.add((thread.plan.paths, claim.scope))
            except TooBroad:
                # The next write starts with this thread, unless it had a whole budget to itself.
                self._go_on_beyond = thread.rank if thread is threads[0] else thread.rank - 1
                return None
        self._go_on_beyond = threads[-1].rank if len(threads) == _TRIED_IN_ONE_WRITE else None
        return None
