"""The headers that every answer has."""

from litestar.datastructures import MutableScopeHeaders
from litestar.response.base import ASGIResponse
from litestar.types import Message, Scope

from passdown.server.http.requests import CONTEXT

ALWAYS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def respond(body: bytes, status: int, media_type: str, headers: dict[str, str]) -> ASGIResponse:
    """An answer that is encoded already, as a page or an MCP message is."""
    return ASGIResponse(body=body, status_code=status, media_type=media_type, headers=headers | ALWAYS)


async def mark_replayed(message: Message, scope: Scope) -> None:
    """Say so if an answer or a refusal came from its idempotency key."""
    if message["type"] == "http.response.start" and (context := scope["state"].get(CONTEXT)) and context.replayed:
        MutableScopeHeaders.from_message(message)["Idempotent-Replayed"] = "true"
