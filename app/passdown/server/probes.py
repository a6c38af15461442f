"""The routes that load balancers and Prometheus ask."""

from typing import Any

from litestar import Request, get, route
from litestar.datastructures import State

from passdown.server import metrics
from passdown.server.features.identity.queries import require_first_workspace
from passdown.server.http import requests


@route("/healthz", http_method=("GET", "HEAD"))
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@route("/readyz", http_method=("GET", "HEAD"))
async def readyz(state: State) -> dict[str, str]:
    await state.node.require_ready()
    return {"status": "ready"}


@get("/metrics", media_type="text/plain; version=0.0.4")
async def prometheus(request: Request[Any, Any, Any]) -> bytes:
    await require_first_workspace(await requests.authenticate(request))
    return metrics.exposition()


HANDLERS = (healthz, readyz, prometheus)
