"""The wiring of the pages."""

from litestar.types import ControllerRouterHandler

from passdown.server.web import assets, signing_in, threads, writing
from passdown.server.web.oversight import audit, board, evidence, participants, plan, report, webhooks

HANDLERS: tuple[ControllerRouterHandler, ...] = (
    assets.asset,
    *signing_in.HANDLERS,
    *board.HANDLERS,
    *plan.HANDLERS,
    *report.HANDLERS,
    *threads.HANDLERS,
    *writing.HANDLERS,
    *audit.HANDLERS,
    *evidence.HANDLERS,
    *participants.HANDLERS,
    *webhooks.HANDLERS,
)
