"""The routes of planning."""

from litestar import Response, post
from litestar.openapi import ResponseSpec

from passdown.server.features.planning import commands
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.leases import Lease
from passdown.wire.planning import NextLease


@post(
    "/api/leases/next",
    operation_id="leases_claim_next",
    status_code=201,
    responses={204: ResponseSpec(None, description="No thread matches")},
)
async def claim_next(context: Context, payload: Decoded[NextLease]) -> Response[Lease | None]:
    """Take the oldest open thread that matches. No two callers get the same one."""
    lease = await commands.claim_next(context, payload)
    return Response(lease, status_code=201 if lease else 204)


ROUTERS = [api_router("leases", [claim_next])]
