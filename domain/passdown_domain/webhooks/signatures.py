"""The headers of Standard Webhooks, by which a receiver knows who sent a message, and whether it has seen it."""

import hmac
from base64 import b64decode, b64encode

from passdown_domain.clock import SECOND, Instant

SECRET_BYTES = 32
_PREFIX = "whsec_"


def secret_of(key: bytes) -> str:
    return _PREFIX + b64encode(key).decode()


def signed_headers(secret: str, message_id: str, sent_at: Instant, body: bytes) -> dict[str, str]:
    timestamp = str(sent_at // SECOND)
    digest = hmac.digest(
        b64decode(secret.removeprefix(_PREFIX)), f"{message_id}.{timestamp}.".encode() + body, "sha256"
    )
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }
