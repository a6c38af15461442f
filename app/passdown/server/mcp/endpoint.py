"""`/mcp`: streamable HTTP with no session and with JSON answers, so that any node can serve any call."""

import asyncio
import gc
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from litestar import Request, post
from litestar.response.base import ASGIResponse
from litestar.types import ControllerRouterHandler

from passdown.mcp import catalogue, messages, results
from passdown.mcp.results import Result
from passdown.server.http import requests
from passdown.server.http.problems import refusal_for
from passdown.server.http.responses import respond
from passdown.server.mcp import origins, tasks, tools
from passdown.server.runtime.context import RequestContext

_GREETINGS = ("initialize", "server/discover")

# The calls in hand on this node, each under its sender and its id.
_in_hand: dict[asyncio.Event, tuple[str, str, bytes | None]] = {}


@post("/mcp")
async def serve(request: Request[Any, Any, Any]) -> ASGIResponse:
    public_url = request.app.state.node.settings.public_url
    origins.require_ours(request.headers.get("host", ""), request.headers.get("origin"), public_url)
    context = await requests.authenticate(request)
    await context.read(None, lambda _: None)  # A token that has ended gets a 401, even where no tool would read.
    body = await requests.body(request)
    message = await context.compute(len(body), lambda: messages.prepared(body))
    await asyncio.to_thread(_load_sdk)
    from passdown.mcp import protocol

    is_task = context.caller.role == "task"
    instructions = None
    if message.method in _GREETINGS:
        instructions = await tasks.briefing(context) if is_task else catalogue.INSTRUCTIONS

    async def listed() -> list[dict[str, Any]]:
        return catalogue.for_tasks() if is_task else catalogue.for_participants()

    async def use(name: str, raw: bytes) -> Result:
        try:
            return await (tasks.use if is_task else tools.use)(context, name, raw)
        except Exception as error:
            return results.refused(refusal_for(request, error))

    with _cancellable(context, message):
        answer = await protocol.exchange(protocol.Offering(instructions, listed, use), {**request.scope}, message.body)
    return respond(answer.body, answer.status, answer.media_type, {})


@cache
def _load_sdk() -> None:
    """It takes a second, which a server without MCP clients is spared. Collections meanwhile would stop all threads."""
    gc.disable()
    try:
        importlib.import_module("passdown.mcp.protocol")
        gc.freeze()
    finally:
        gc.enable()


@contextmanager
def _cancellable(context: RequestContext, message: messages.Message) -> Iterator[None]:
    """Let a cancellation count as hanging up, which ends a waiting claim and nothing else.

    Clients from before 2026 cancel by a notification, and may keep the connection open.
    """
    mine, cancelled, disconnected = (
        (context.workspace, context.caller.token_hash, message.about),
        asyncio.Event(),
        context.hung_up,
    )
    if message.method == "notifications/cancelled":
        for event, whose in _in_hand.items():
            if whose == mine:
                event.set()

    async def hung_up() -> None:
        ways: list[asyncio.Future[Any]] = [asyncio.ensure_future(each()) for each in (disconnected, cancelled.wait)]
        try:
            await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for way in ways:
                way.cancel()

    context.hung_up, _in_hand[cancelled] = hung_up, mine
    try:
        yield
    finally:
        del _in_hand[cancelled]


HANDLERS: tuple[ControllerRouterHandler, ...] = (serve,)
