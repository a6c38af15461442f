"""Webhooks, which are for admins."""

from collections.abc import Iterable

from passdown.client.arguments import Id, id_of, several
from passdown.client.operations import Operations, Send, Steps, segment
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Page, Paged, Written
from passdown.wire.webhooks import AddedWebhook, NewWebhook, Webhook, WebhookTest
from passdown_domain.errors import invalid
from passdown_domain.webhooks.progress import ATTEMPT_SECONDS
from passdown_domain.webhooks.subscriptions import Format


class Webhooks(Operations):
    @operation
    def add_webhook(
        self,
        url: str,
        *,
        format: Format | None = None,  # noqa: A002
        kinds: str | Iterable[str] | None = None,
        participant: str | None = None,
        name: str | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[AddedWebhook]:
        """Send later notices to a URL: the workspace's, or one participant's. The secret is shown this once."""
        body = NewWebhook(url=url, format=format, kinds=several(kinds), participant=participant, name=name)
        return self._write("/api/webhooks", AddedWebhook, body, idempotency_key)

    @operation
    def webhooks(self, *, limit: int = PAGE_DEFAULT, cursor: str | None = None) -> Steps[Page[Webhook]]:
        return self._get("/api/webhooks", Page[Webhook], Paged(limit=limit, cursor=cursor))

    @operation
    def test_webhook(self, webhook: Id) -> Steps[WebhookTest]:
        """Send a test message now. If it arrives, a failing or stopped webhook goes on at once."""
        request = Send("POST", f"{_path(webhook)}/test", lingers=ATTEMPT_SECONDS)
        return self._decoded((yield from self._send(request)), WebhookTest)

    @operation
    def remove_webhook(self, webhook: Id, *, idempotency_key: str | None = None) -> Steps[Written]:
        return self._write(f"{_path(webhook)}/remove", Written, None, idempotency_key)


def _path(webhook: Id) -> str:
    if "/" in id_of(webhook):
        raise invalid("id", "must be a webhook's id, and not its address. `passdown webhook list` shows the ids.")
    return f"/api/webhooks/{segment(id_of(webhook))}"
