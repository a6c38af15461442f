"""Webhooks, for admins."""

from typing import get_args

from litestar.response.base import ASGIResponse
from msgspec.structs import replace

from passdown.server.features.webhooks.commands import add_webhook, remove_webhook, test_webhook
from passdown.server.features.webhooks.queries import list_webhooks
from passdown.server.web.rendering import redirect
from passdown.server.web.visits import Visit, action, page
from passdown.wire.common import Paged
from passdown.wire.webhooks import AddedWebhook, NewWebhook, WebhookTest
from passdown_domain.errors import invalid
from passdown_domain.inbox.notices import Kind
from passdown_domain.webhooks.subscriptions import WEBHOOKS_MAX, Format


async def _listed(visit: Visit, made: AddedWebhook | None = None, tested: WebhookTest | None = None) -> ASGIResponse:
    await visit.at()
    found = await list_webhooks(visit.context, Paged(limit=WEBHOOKS_MAX))
    return await visit.show(
        "admin/webhooks.html",
        webhooks=found.items,
        made=made,
        tested=tested,
        kinds=get_args(Kind),
        formats=get_args(Format),
    )


async def _act(visit: Visit) -> ASGIResponse:
    """A new secret is in the answer itself, since no address may hold it."""
    context, form, address = visit.context, visit.form, visit.request.url
    if form["do"] == "add":
        wanted = replace(form.decoded(NewWebhook), kinds=[kind for kind in get_args(Kind) if form[f"kind-{kind}"]])
        return await _listed(visit, made=await add_webhook(context, wanted, f"{address.scheme}://{address.netloc}"))
    if form["do"] == "test":
        return await _listed(visit, tested=await test_webhook(context, form.id("webhook_id")))
    if form["do"] != "remove":
        raise invalid("do", "must be one of: add, test, remove.")
    await remove_webhook(context, form.id("webhook_id"))
    return redirect("/webhooks")


HANDLERS = (page("/webhooks", _listed), action("/webhooks", _act, _listed))
