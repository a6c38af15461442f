"""The wiring of the application, and the few routes outside /api."""

from functools import cache
from typing import Any

import msgspec
from litestar import Litestar, Request, get, route
from litestar.datastructures import State
from litestar.response.base import ASGIResponse

from passdown.server import metrics
from passdown.server.features.artifacts import routes as artifacts
from passdown.server.features.audit import _routes as audit
from passdown.server.features.audit import routes as events
from passdown.server.features.evidence import routes as evidence
from passdown.server.features.identity import _routes as sign_ins
from passdown.server.features.identity import operator as workspaces
from passdown.server.features.identity import routes as participants
from passdown.server.features.leases import routes as leases
from passdown.server.features.proofs import routes as proofs
from passdown.server.features.threads import routes as threads
from passdown.server.features.topics import routes as topics
from passdown.server.http import guide, openapi, reference, requests
from passdown.server.http.problems import as_problem
from passdown.server.http.responses import respond
from passdown.server.http.routing import JSON, Route
from passdown.server.mcp import endpoint
from passdown.server.runtime.node import Node
from passdown.server.web import pages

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
