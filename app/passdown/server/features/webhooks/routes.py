"""The routes of webhooks, which are for admins."""

from typing import Any

from litestar import Request, get, post
from litestar.params import FromPath

from passdown.server.features.webhooks import commands, queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Empty, Page, Paged, Written
from passdown.wire.webhooks import AddedWebhook, NewWebhook, Webhook, WebhookTest
from passdown_domain.errors import Conflict, NotFound
from passdown_domain.identity.participants import ParticipantGone


@post("/api/webhooks", operation_id="webhooks_add", status_code=201, refusals=[NotFound, Conflict, ParticipantGone])
async def add_webhook(context: Context, request: Request[Any, Any, Any], payload: Decoded[NewWebhook]) -> AddedWebhook:
    """Send later notices to a URL: the workspace's, or one participant's. The URL is never shown again."""
    return await commands.add_webhook(context, payload, f"{request.url.scheme}://{request.url.netloc}")


@get("/api/webhooks", operation_id="webhooks_listed")
async def list_webhooks(context: Context, params: Decoded[Paged]) -> Page[Webhook]:
    """List the webhooks, oldest first, each with its lag and its last error."""
    return await queries.list_webhooks(context, params)


@post("/api/webhooks/{webhook_id:str}/test", operation_id="webhooks_test", status_code=200, refusals=[Conflict])
async def test_webhook(context: Context, webhook_id: FromPath[str], payload: Decoded[Empty]) -> WebhookTest:
    """Send a test message now, and say how it went. If it arrives, a failing or stopped webhook goes on at once."""
    return await commands.test_webhook(context, webhook_id)


@post("/api/webhooks/{webhook_id:str}/remove", operation_id="webhooks_remove", status_code=200)
async def remove_webhook(context: Context, webhook_id: FromPath[str], payload: Decoded[Empty]) -> Written:
    """Remove a webhook, with its URL, its secret and the messages that wait."""
    return await commands.remove_webhook(context, webhook_id)


ROUTERS = [api_router("webhooks", [add_webhook, list_webhooks, test_webhook, remove_webhook])]
