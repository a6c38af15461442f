"""Webhooks as admins see them."""

from datetime import datetime

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.notices import wanted_after
from passdown.server.features.webhooks.endpoints import find_endpoint
from passdown.server.features.webhooks.projection import webhooks_after
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown.wire import webhooks as wire
from passdown.wire.common import Page, Paged
from passdown_domain.access import Caller, Right
from passdown_domain.clock import SECOND, Instant, to_datetime
from passdown_domain.webhooks.subscriptions import Label, Webhook

_COUNTED_MAX = 1000


async def list_webhooks(context: RequestContext, query: Paged) -> Page[wire.Webhook]:
    def read(view: ReadView) -> Page[wire.Webhook]:
        found = webhooks_after(view, paging.position_of(view, query.cursor) or 0, query.limit + 1)
        return paging.page(
            view,
            found,
            query.limit,
            lambda each: each.added_seq,
            lambda some: [_shown(view, context.caller, each) for each in some],
        )

    return await context.read(Right.ADMINISTER, read)


def _shown(view: ReadView, caller: Caller, webhook: Webhook) -> wire.Webhook:
    label = visible_at(view, caller, [webhook.added_seq])[webhook.added_seq].content(Label)
    shown = wire.Webhook(
        id=webhook.id,
        name=label.name if label else None,
        format=webhook.format,
        kinds=list(webhook.kinds),
        participant=webhook.participant,
        added_at=to_datetime(webhook.added_at),
        added_by=webhook.added_by,
        state="disconnected",
    )
    if (endpoint := find_endpoint(view, webhook.id)) is None:
        return shown
    progress, now = endpoint.progress, view.now
    pending, _ = wanted_after(view, progress.position, _COUNTED_MAX, webhook.participant, webhook.kinds)
    return replace(
        shown,
        state=progress.state,
        pending=len(pending),
        lag_seconds=max(0, now.wall - view.entry(pending[0].seq).at) / SECOND if pending else 0,
        delivered_at=_time(progress.delivered_at),
        last_error=progress.error,
        last_error_at=_time(progress.error_at),
        retry_at=_time(progress.retry_at(now)),
    )


def _time(instant: Instant | None) -> datetime | None:
    return None if instant is None else to_datetime(instant)
