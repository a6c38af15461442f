"""What the log knows of a webhook. Its address and secret are credentials, and no event holds them."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from passdown_domain.clock import Instant
from passdown_domain.errors import Conflict, NotFound, invalid
from passdown_domain.events import Event
from passdown_domain.inbox.notices import Kind
from passdown_domain.limits import limit
from passdown_domain.text import one_line

WEBHOOKS_MAX = limit("webhooks_per_workspace_max", 50)

Format: TypeAlias = Literal["standard", "slack", "discord"]


class Label(Struct, frozen=True):
    name: str


class WebhookEvent(Event, frozen=True, kw_only=True):
    webhook_id: str

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"webhook:{self.webhook_id}",)


class WebhookAdded(WebhookEvent, frozen=True, kw_only=True):
    """With no `kinds` it takes every kind of notice, and with no `participant` the whole workspace's."""

    TYPE = "webhook.added"
    format: Format
    kinds: tuple[str, ...]
    participant: str | None
    content: Label | None = None


class WebhookRemoved(WebhookEvent, frozen=True, kw_only=True):
    TYPE = "webhook.removed"


class Webhook(Struct, frozen=True, kw_only=True):
    id: str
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


def format_for(host: str, path: str) -> Format:
    """The format that a receiver expects, where the admin names none. Discord has a path that takes Slack's."""
    if f".{host}".endswith((".discord.com", ".discordapp.com")):
        return "slack" if path.rstrip("/").endswith("/slack") else "discord"
    return "slack" if host in ("hooks.slack.com", "hooks.slack-gov.com") else "standard"


def valid_kinds(typed: Iterable[str], participant: str | None) -> tuple[str, ...]:
    kinds = tuple(dict.fromkeys(each.strip().lower().replace("-", "_") for each in typed))
    if not set(kinds) <= set(get_args(Kind)):
        raise invalid("kinds", f"must each be one of: {', '.join(get_args(Kind))}.")
    if "mention" in kinds and participant is None:
        raise invalid("kinds", "can have mention only with a `participant`. For the workspace it is a comment.")
    return kinds


def valid_label(typed: str | None) -> Label | None:
    if typed and "://" in typed:
        raise invalid("name", "must not be an address, since every reader can see it in the log.")
    return Label(name) if (name := one_line(typed or "")) else None
