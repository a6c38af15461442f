"""The routes of discovery."""

from litestar import get

from passdown.server.features.search import queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.artifacts import Discovery, DiscoveryQuery


@get("/api/discover", operation_id="discovery_discover")
async def discover(context: Context, params: Decoded[DiscoveryQuery]) -> Discovery:
    """Find threads and artifacts by any of some words. The answer is metadata, from which the user chooses."""
    return await queries.discover(context, params)


ROUTERS = [api_router("artifacts", [discover])]
