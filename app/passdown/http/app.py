"""The wiring of the application, and the few routes outside /api."""

from functools import cache
from typing import Any

import msgspec
from litestar import Litestar, Request, get, route
from litestar.datastructures import State
from litestar.response.base import ASGIResponse

from passdown import metrics
from passdown.http import (
    artifacts,
    audit,
    events,
    evidence,
    guide,
    leases,
    openapi,
    participants,
    proofs,
    reference,
    requests,
    sign_ins,
    threads,
    topics,
)
from passdown.http.problems import as_problem
from passdown.http.responses import respond
from passdown.http.routing import JSON, Route
from passdown.mcp import endpoint
from passdown.service import workspaces
from passdown.service.node import Node
from passdown.web import pages

ROUTES: dict[str, tuple[Route, ...]] = {
    "threads": threads.ROUTES,
    "leases": leases.ROUTES,
    "topics": topics.ROUTES,
    "artifacts": artifacts.ROUTES,
    "evidence": evidence.ROUTES,
    "audit": events.ROUTES + audit.ROUTES,
    "proofs": proofs.ROUTES,
    "participants": participants.ROUTES + sign_ins.ROUTES,
}


@cache
def _document() -> openapi.Schema:
    return openapi.document(ROUTES)


@route("/healthz", http_method=("GET", "HEAD"))
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@route("/readyz", http_method=("GET", "HEAD"))
async def readyz(state: State) -> dict[str, str]:
    await state.node.require_ready()
    return {"status": "ready"}


@get("/metrics")
async def prometheus(request: Request[Any, Any, Any]) -> ASGIResponse:
    await workspaces.require_first(await requests.authenticate(request))
    return respond(metrics.exposition(), 200, "text/plain; version=0.0.4", {})


@get("/schema/openapi.json")
async def schema_json() -> ASGIResponse:
    return respond(msgspec.json.encode(_document()), 200, JSON, {})


@get("/schema")
async def schema_page() -> ASGIResponse:
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return respond(reference.page(_document()).encode(), 200, "text/html", policy)


def create_app(node: Node) -> Litestar:
    """The application for a node. Whoever serves it runs the node."""
    return Litestar(
        [
            healthz,
            readyz,
            prometheus,
            schema_json,
            schema_page,
            *endpoint.HANDLERS,
            *guide.HANDLERS,
            *pages.HANDLERS,
            *(each.handler() for group in ROUTES.values() for each in group),
        ],
        state=State({"node": node}),
        exception_handlers={Exception: as_problem},
        openapi_config=None,
        logging_config=None,
    )
