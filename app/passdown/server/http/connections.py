"""What is added to uvicorn's handling of one connection."""

import asyncio
import time

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Connection(HttpToolsProtocol):
    """Notes when a request began, so that the server can close a connection whose request arrives too slowly."""

    waiting_since: float | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.waiting_since = time.monotonic()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.waiting_since = time.monotonic()

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.waiting_since = None
