"""Catching up: the inbox, the brief and the report."""

import time

from msgspec.structs import replace

from passdown.client.arguments import When, moment
from passdown.client.operations import Operations, Pause, Send, Steps, parameters
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Page
from passdown.wire.inbox import Acknowledged, Acknowledgement, Brief, InboxQuery, Notice, Report, ReportQuery
from passdown_domain.leases.rules import WAIT_MAX


class Inbox(Operations):
    @operation
    def inbox(
        self, *, after: int | None = None, wait_seconds: float = 0, limit: int = PAGE_DEFAULT, cursor: str | None = None
    ) -> Steps[Page[Notice]]:
        """Your unread notices, or those `after` a seq, the oldest first. Reading marks nothing.

        While there are none it waits for up to `wait_seconds`, also through an outage.
        """
        query, until = InboxQuery(after=after, limit=limit, cursor=cursor), time.monotonic() + wait_seconds
        if wait_seconds <= 0 or not self._server.seen:  # Before any answer, an outage looks like a wrong address.
            page = yield from self._get("/api/inbox", Page[Notice], query)
            if page.items or time.monotonic() >= until:
                return page
        retries = self._retries_until(until)
        while True:
            wait = round(min(max(until - time.monotonic(), 0), WAIT_MAX), 3)
            request = Send("GET", "/api/inbox", parameters(replace(query, wait_seconds=wait)), lingers=wait)
            outcome = yield from self._try(request, Page[Notice])
            if isinstance(outcome, Page):
                if outcome.items or time.monotonic() >= until:
                    return outcome
                retries.reset()
            else:
                yield Pause(retries.pause_in_wait(outcome))

    @operation
    def ack(self, notice: Notice | int, *, idempotency_key: str | None = None) -> Steps[Acknowledged]:
        """Mark your notices as read, up to and including this one. Its `seq` does as well."""
        body = Acknowledgement(seq=notice.seq if isinstance(notice, Notice) else notice)
        return self._write("/api/inbox/ack", Acknowledged, body, idempotency_key)

    @operation
    def brief(self) -> Steps[Brief]:
        """Who you are, what you lost and to whom, what you hold, what awaits you, and how much is ready."""
        return self._get("/api/brief", Brief)

    @operation
    def report(self, since: When, until: When | None = None) -> Steps[Report]:
        """What was finished or taken over in a period, and what was stuck or under way at its end."""
        return self._get("/api/report", Report, ReportQuery(since=moment(since) or "", until=moment(until)))
