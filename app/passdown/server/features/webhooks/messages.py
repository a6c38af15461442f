"""Turning a notice into a signed message. It is made anew for each try, from what a reader may see by then."""

from typing import NamedTuple

import msgspec

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.notices import present_notices
from passdown.server.features.inbox.projection import Stored
from passdown.server.features.webhooks.endpoints import Endpoint
from passdown.server.runtime.ids import new_id
from passdown.wire.inbox import Notice
from passdown_domain import ids
from passdown_domain.clock import to_datetime
from passdown_domain.webhooks.chat import ChatMessage, discord_body, slack_body
from passdown_domain.webhooks.signatures import signed_headers
from passdown_domain.webhooks.subscriptions import Webhook

_CHAT_BODIES = {"slack": slack_body, "discord": discord_body}


class Message(NamedTuple):
    headers: dict[str, str]
    body: bytes


class Composer:
    """Writes one webhook's messages."""

    def __init__(self, view: ReadView, webhook: Webhook, endpoint: Endpoint, public_url: str | None) -> None:
        self._view, self._webhook, self._secret = view, webhook, endpoint.secret
        self._site = (public_url or endpoint.origin).rstrip("/")

    def of_notice(self, stored: Stored) -> Message:
        """Its id names the webhook too, since one receiver may rightly get a notice from several."""
        [notice] = present_notices(self._view, [stored], self._webhook.participant)
        url = self._site + _page_of(notice)
        chat = ChatMessage(notice.summary, url, notice.label, notice.text or "", tuple(notice.options))
        event = {"type": f"notice.{notice.kind}", "timestamp": notice.at}
        return self._signed(f"{self._webhook.id}_{notice.seq}", event, msgspec.to_builtins(notice), chat)

    def of_test(self, actor: str) -> Message:
        summary = f"{actor} is testing a webhook of the workspace {self._view.head.name}."
        event = {"type": "webhook.test", "timestamp": to_datetime(self._view.now.wall)}
        chat = ChatMessage(summary, f"{self._site}/")
        return self._signed(new_id(ids.TEST_MESSAGE), event, {"actor": actor, "summary": summary}, chat)

    def _signed(self, id_: str, event: dict[str, object], data: dict[str, object], chat: ChatMessage) -> Message:
        webhook = self._webhook
        if webhook.format == "standard":
            context = {"url": chat.url, "workspace": self._view.head.name, "participant": webhook.participant}
            body = msgspec.json.encode(event | {"data": data | context})
        else:
            body = msgspec.json.encode(_CHAT_BODIES[webhook.format](chat))
        return Message(signed_headers(self._secret, id_, self._view.now.wall, body), body)


def _page_of(notice: Notice) -> str:
    if notice.thread_id is None:
        return "/leases"
    return f"/threads/{notice.thread_id}" + (f"#{notice.comment_id}" if notice.comment_id else "")
