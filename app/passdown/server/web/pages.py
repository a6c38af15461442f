"""The wiring of the pages."""

from litestar.types import ControllerRouterHandler

from passdown.server.web import assets, signing_in
from passdown.server.web.oversight import audit, board, evidence, participants, plan, report, webhooks
from passdown.server.web.threads import inbox, page, planning, writing

HANDLERS: tuple[ControllerRouterHandler, ...] = (
    assets.asset,
    *signing_in.HANDLERS,
    *board.HANDLERS,
    *plan.HANDLERS,
    *report.HANDLERS,
    *inbox.HANDLERS,
    *page.HANDLERS,
    *planning.HANDLERS,
    *writing.HANDLERS,
    *audit.HANDLERS,
    *evidence.HANDLERS,
    *participants.HANDLERS,
    *webhooks.HANDLERS,
)
