"""The webhooks that the log has. Where each one sends is in `endpoints.py`."""

from msgspec.structs import replace
from sqlalchemy import BigInteger

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.inbox.projection import EVERYONE
from passdown_domain.events import Stamp
from passdown_domain.webhooks.subscriptions import WEBHOOKS_MAX, Webhook, WebhookAdded, WebhookRemoved

WEBHOOKS: StateTable[Webhook] = StateTable(
    "webhooks",
    Webhook,
    key=lambda webhook: webhook.id,
    columns={
        "added_seq": Derived(BigInteger, lambda each: None if each.removed else each.added_seq, nullable=True),
        "recipient": Derived(Key, lambda each: each.participant or EVERYONE),
    },
    indexes={"age": ("added_seq",)},
)

PROJECTION = Projection("webhooks", version=1, tables=[WEBHOOKS])


def webhooks_after(view: ReadView, after: int = 0, limit: int = WEBHOOKS_MAX) -> list[Webhook]:
    """Those that are not removed, oldest first."""
    return view.select(WEBHOOKS, lambda c: [c.added_seq > after], "added_seq", limit)


@PROJECTION.on(WebhookAdded)
def _added(uow: UnitOfWork, event: WebhookAdded, stamp: Stamp) -> None:
    webhook = Webhook(
        id=event.webhook_id,
        format=event.format,
        kinds=event.kinds,
        participant=event.participant,
        added_seq=stamp.seq,
        added_at=stamp.now.wall,
        added_by=stamp.actor,
    )
    uow.add(WEBHOOKS, webhook)


@PROJECTION.on(WebhookRemoved)
def _removed(uow: UnitOfWork, event: WebhookRemoved, stamp: Stamp) -> None:
    uow.put(WEBHOOKS, replace(uow.need(WEBHOOKS, event.webhook_id), removed=True))
