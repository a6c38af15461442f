"""The wiring of the pages."""

from litestar.types import ControllerRouterHandler

from passdown.server.web import assets, audit, board, evidence, participants, signing_in, threads, writing

HANDLERS: tuple[ControllerRouterHandler, ...] = (
    assets.asset,
    *signing_in.HANDLERS,
    *board.HANDLERS,
    *threads.HANDLERS,
    *writing.HANDLERS,
    *audit.HANDLERS,
    *evidence.HANDLERS,
    *participants.HANDLERS,
)
