"""What is added to uvicorn's handling of one connection."""

import asyncio
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from passdown.server.http.requests import ARRIVED


class Connection(HttpToolsProtocol):
    """Knows since when it has been owed a request, or the rest of one. Uvicorn would wait for ever."""

    owed_since: float | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.owed_since = time.monotonic()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.owed_since = time.monotonic()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.owed_since = None
        self.scope["state"][ARRIVED] = True
