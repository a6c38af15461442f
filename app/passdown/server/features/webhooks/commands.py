"""Adding, testing and removing webhooks."""

import secrets

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.identity.queries import find_participant
from passdown.server.features.webhooks.endpoints import Endpoint, add_endpoint, find_endpoint, remove_endpoint
from passdown.server.features.webhooks.messages import Composer, Message
from passdown.server.features.webhooks.projection import WEBHOOKS, webhooks_after
from passdown.server.features.webhooks.recorder import Recorder
from passdown.server.features.webhooks.transport import Transport, valid_url
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire import webhooks as wire
from passdown.wire.common import Written
from passdown_domain import ids
from passdown_domain.access import Right
from passdown_domain.errors import Conflict
from passdown_domain.webhooks import subscriptions as rules
from passdown_domain.webhooks.progress import Progress, revived
from passdown_domain.webhooks.signatures import SECRET_BYTES, secret_of


async def add_webhook(context: RequestContext, body: wire.NewWebhook, origin: str) -> wire.AddedWebhook:
    """It starts at the end of the log. `origin` is where the caller reached this server."""
    await context.read(Right.ADMINISTER, lambda _: None)  # Nobody else may learn where a name leads.
    url, kinds = valid_url(body.url), rules.valid_kinds(body.kinds or (), body.participant)
    await context.node.service(Transport).require_reachable(url)
    webhook_id, secret = new_id(ids.WEBHOOK), secret_of(secrets.token_bytes(SECRET_BYTES))

    def decide(uow: UnitOfWork) -> wire.AddedWebhook:
        rules.require_room(len(webhooks_after(uow)))
        added = rules.WebhookAdded(
            webhook_id=webhook_id,
            content=rules.valid_label(body.name),
            format=body.format or rules.format_for(url.host, url.path),
            kinds=kinds,
            participant=None if body.participant is None else find_participant(uow, body.participant).name,
        )
        uow.emit(context.caller.name, added)
        add_endpoint(uow, webhook_id, Endpoint(str(url), secret, origin, Progress(position=uow.seq)))
        return wire.AddedWebhook(seq=uow.seq, id=webhook_id, secret=secret, format=added.format)

    write = Write(("webhooks.add", body), decide, wire.AddedWebhook, holds_token=True)
    return await context.write(Right.ADMINISTER, write)


async def remove_webhook(context: RequestContext, webhook_id: str) -> Written:
    def decide(uow: UnitOfWork) -> Written:
        uow.emit(context.caller.name, rules.WebhookRemoved(webhook_id=rules.present(uow.get(WEBHOOKS, webhook_id)).id))
        remove_endpoint(uow, webhook_id)
        return Written(seq=uow.seq)

    return await context.write(Right.ADMINISTER, Write(("webhooks.remove", webhook_id), decide, Written))


async def test_webhook(context: RequestContext, webhook_id: str) -> wire.WebhookTest:
    """The message goes out from this node, ahead of any that wait. It appends no event."""
    node = context.node

    def compose(view: ReadView) -> tuple[str, Message]:
        webhook, endpoint = rules.present(view.get(WEBHOOKS, webhook_id)), find_endpoint(view, webhook_id)
        if endpoint is None:
            raise Conflict("A restore or an import left this webhook's address behind. Remove it, and add it again.")
        return endpoint.url, Composer(view, webhook, endpoint, node.settings.public_url).of_test(context.caller.name)

    url, message = await context.read(Right.ADMINISTER, compose)
    with context.quota.pending():
        if failure := await node.service(Transport).post(url, *message):
            return wire.WebhookTest(delivered=False, error=failure.cause)
    await node.service(Recorder).record(context.workspace, webhook_id, lambda progress, _: revived(progress))
    return wire.WebhookTest(delivered=True, error=None)
