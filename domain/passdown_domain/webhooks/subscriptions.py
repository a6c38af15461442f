"""What the log knows of a webhook. Its address and secret are credentials, and no event holds them."""

from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.clock import Instant
from passdown_domain.errors import Conflict, NotFound
from passdown_domain.events import Event
from passdown_domain.limits import limit

WEBHOOKS_MAX = limit("webhooks_per_workspace_max", 50)

Format: TypeAlias = Literal["standard", "slack", "discord"]


class WebhookEvent(Event, frozen=True, kw_only=True):
    webhook_id: str

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"webhook:{self.webhook_id}",)


class WebhookAdded(WebhookEvent, frozen=True, kw_only=True):
    """With no `kinds` it takes every kind of notice, and with no `participant` the whole workspace's."""

    TYPE = "webhook.added"
    name: str | None
    format: Format
    kinds: tuple[str, ...]
    participant: str | None


class WebhookRemoved(WebhookEvent, frozen=True, kw_only=True):
    TYPE = "webhook.removed"


class Webhook(Struct, frozen=True, kw_only=True):
    id: str
    name: str | None
    format: Format
    kinds: tuple[str, ...]
    participant: str | None
    added_seq: int
    added_at: Instant
    added_by: str
    removed: bool = False


def present(webhook: Webhook | None) -> Webhook:
    """The refusal does not repeat what was typed, which may be the webhook's address."""
    if webhook is None or webhook.removed:
        raise NotFound("There is no webhook with that id. `passdown webhook list` shows them.")
    return webhook


def require_room(count: int) -> None:
    if count >= WEBHOOKS_MAX:
        raise Conflict(f"A workspace may have {WEBHOOKS_MAX} webhooks. Remove one first.")
