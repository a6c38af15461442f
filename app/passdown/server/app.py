"""The one place where the server is wired together."""

from collections.abc import Callable
from importlib import import_module

from litestar import Litestar, Router
from litestar.datastructures import State
from litestar.exceptions import NotFoundException

from passdown.server import probes
from passdown.server.eventstore.databases.urls import open_database
from passdown.server.eventstore.projections import Projections
from passdown.server.eventstore.store import EventStore
from passdown.server.hook import endpoint as hook_endpoint
from passdown.server.http import guide, openapi, responses
from passdown.server.http.problems import as_problem
from passdown.server.http.requests import BODY_MAX
from passdown.server.mcp import endpoint
from passdown.server.runtime.feature import Feature
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.server.web import pages
from passdown.server.web.rendering import unknown_address
from passdown_domain.clock import Instant

# The folders of `features/`, in the order of the API reference.
FEATURE_NAMES = (
    "threads",
    "leases",
    "planning",
    "conversation",
    "inbox",
    "topics",
    "artifacts",
    "search",
    "evidence",
    "tasks",
    "audit",
    "proofs",
    "identity",
    "webhooks",
)
FEATURES: list[Feature] = [import_module(f"passdown.server.features.{name}.feature").FEATURE for name in FEATURE_NAMES]
PROJECTIONS = Projections(projection for feature in FEATURES for projection in feature.projections)


def open_store(url: str, clock: Callable[[], Instant] | None = None, *, create: bool = True) -> EventStore:
    """The event store in a database, with every feature's projections. A given clock stands in for the database's."""
    return EventStore(open_database(url, clock, create=create), PROJECTIONS)


def create_app(store: EventStore, settings: Settings, *, sweeping: bool = True) -> Litestar:
    others = [*probes.HANDLERS, guide.llms_txt, *endpoint.HANDLERS, *hook_endpoint.HANDLERS, *pages.HANDLERS]
    return Litestar(
        [
            *(router for feature in FEATURES for router in feature.routes),
            Router("/", route_handlers=others, include_in_schema=False),
        ],
        state=State({"node": Node(store, settings, FEATURES)}),
        lifespan=[lambda app: app.state.node.running(sweeping=sweeping)],
        exception_handlers={Exception: as_problem, NotFoundException: unknown_address},
        before_send=[responses.mark_replayed],
        response_headers=responses.ALWAYS,
        request_max_body_size=BODY_MAX,
        openapi_config=openapi.config(),
        logging_config=None,
    )
