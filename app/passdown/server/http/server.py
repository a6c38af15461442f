"""Serving the application on a socket."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from litestar import Litestar

from passdown.server.http.connections import Connection
from passdown.server.http.requests import ARRIVAL_SECONDS
from passdown.server.http.telemetry import observed
from passdown.server.runtime.node import STOP_SECONDS, Node
from passdown_domain.errors import PassdownError

_SWITCH_SECONDS = 0.0005
_YOUNG_OBJECTS = 20_000
_TICKS_A_SECOND = 10
_SHUTDOWN_SECONDS = 15
_STALLED_SECONDS = 1


class CannotListen(PassdownError):
    """The address is taken, or is not this machine's."""


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family, backlog=2048)
    except UnicodeError:
        raise CannotListen(f"{host} is not a name or an address. Choose another with --host.") from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CannotListen(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from None


class Server(uvicorn.Server):
    def __init__(self, app: Litestar, ready: Callable[[], None] = lambda: None) -> None:
        config = uvicorn.Config(
            observed(app),
            interface="asgi3",
            lifespan="on",
            access_log=False,
            server_header=False,
            log_level="warning",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            http=Connection,
            ws="none",
            proxy_headers=False,
        )
        super().__init__(config)
        self._node: Node = app.state.node
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready()

    async def on_tick(self, counter: int) -> bool:
        """Cut off a request that never ends, also one that was refused before its body was read."""
        if counter % _TICKS_A_SECOND == 0:
            late = time.monotonic() - ARRIVAL_SECONDS
            for connection in list(self.server_state.connections):
                if isinstance(connection, Connection) and (connection.waiting_since or late) < late:
                    connection.transport.abort()
        return await super().on_tick(counter)

    def serve_until_stopped(self, listener: socket.socket) -> None:
        """Serve as this process's one job. Uvicorn raises the signal again once it has shut down."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # A request needs the GIL dozens of times, and each time waits this long for every thread that computes.
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # What start-up made lives for ever, and no collection need search it.
        # A batch's rows then mostly die before they are counted as old, which would bring on a full collection.
        gc.set_threshold(_YOUNG_OBJECTS)
        with suppress(KeyboardInterrupt):
            self.run([listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A write that hangs in the database cannot be ended, and must not keep the process alive."""
        super().handle_exit(sig, frame)
        last_resort = threading.Timer(STOP_SECONDS, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn ends the lifespan only after the open requests, and waits and streams end only when told."""
        self._node.log_watcher.stop()
        cutting = asyncio.get_running_loop().call_later(_STALLED_SECONDS, self._cut_stalled)
        await super().shutdown(sockets)
        cutting.cancel()

    def _cut_stalled(self) -> None:
        """A reader that has stopped reading would hold up the shutdown for its whole limit."""
        for connection in list(self.server_state.connections):
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()
