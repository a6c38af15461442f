"""Webhooks. No answer holds an address, and only the first holds the secret."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from passdown.wire.common import Answer, Name, Request, Written
from passdown_domain.limits import limit
from passdown_domain.webhooks.subscriptions import Format

_NAME_MAX = limit("webhook_name_max_characters", 80)


class NewWebhook(Request, frozen=True, kw_only=True):
    """`name` tells it from others in a list, and stands in the log. Without `format`, the URL's host decides."""

    url: Name
    format: Format | None = None
    kinds: Annotated[list[Name], Meta(max_length=50)] | None = None
    participant: Name | None = None
    name: Annotated[str, Meta(max_length=_NAME_MAX)] | None = None

    @classmethod
    def is_credential(cls, field: str, value: object) -> bool:
        """The scan for secrets passes over an address, which never enters the log."""
        return field == "url" and isinstance(value, str) and "/" in value


class AddedWebhook(Written, frozen=True, kw_only=True):
    """The secret that signs its messages is shown this once."""

    id: str
    secret: str
    format: str


class Webhook(Answer, frozen=True, kw_only=True):
    """`state` is `ok`, `failing`, `stopped`, or `disconnected` once a restore or an import has left its address behind.

    `pending` counts the messages that wait, up to 1,000, and `lag_seconds` is the age of the oldest.
    """

    id: str
    name: str | None
    format: str
    kinds: list[str]
    participant: str | None
    added_at: datetime
    added_by: str
    state: str
    pending: int = 0
    lag_seconds: float = 0
    delivered_at: datetime | None = None
    last_error: str | None = None
    last_error_at: datetime | None = None
    retry_at: datetime | None = None


class WebhookTest(Answer, frozen=True, kw_only=True):
    delivered: bool
    error: str | None
