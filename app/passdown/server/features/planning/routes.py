"""The routes of planning."""

from litestar import Response, get, post
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from passdown.server.features.planning import commands, queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.leases import Lease
from passdown.wire.planning import NextLease, Outlook, OutlookQuery, PlanChange, Planned, PlanTree
from passdown_domain.planning.graph import Cycle, PlanTooLarge
from passdown_domain.threads.rules import WrongState


@post(
    "/api/leases/next",
    operation_id="leases_claim_next",
    status_code=201,
    responses={204: ResponseSpec(None, description="Nothing is ready")},
)
async def claim_next(context: Context, payload: Decoded[NextLease]) -> Response[Lease | None]:
    """Take the most urgent ready thread that matches, and among equals the oldest, together with its paths.

    No two callers get the same one, and work whose paths are held is passed over. With `wait_seconds`, it waits for
    anything to make work ready.
    """
    lease = await commands.claim_next(context, payload)
    return Response(lease, status_code=201 if lease else 204)


@post(
    "/api/threads/{thread_id:str}/plan",
    operation_id="planning_change",
    status_code=200,
    refusals=[Cycle, PlanTooLarge, WrongState],
)
async def plan_thread(context: Context, thread_id: FromPath[str], payload: Decoded[PlanChange]) -> Planned:
    """Change a thread's priority, dependencies, parent, date, paths or keywords. Any member may."""
    return await commands.plan_thread(context, thread_id, payload)


@get("/api/threads/{thread_id:str}/plan", operation_id="planning_tree")
async def get_plan(context: Context, thread_id: FromPath[str]) -> PlanTree:
    """Show a thread with its ancestors, descendants and dependants, and what finishing it would make ready."""
    return await queries.get_plan(context, thread_id)


@get("/api/outlook", operation_id="planning_outlook")
async def get_outlook(context: Context, params: Decoded[OutlookQuery]) -> Outlook:
    """Count the unfinished work by how it stands, which says why `next` has nothing to give."""
    return await queries.get_outlook(context, params)


ROUTERS = [api_router("leases", [claim_next]), api_router("threads", [plan_thread, get_plan, get_outlook])]
