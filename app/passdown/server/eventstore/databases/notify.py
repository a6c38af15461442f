"""PostgreSQL's LISTEN and NOTIFY as a channel between nodes. Import this only where psycopg is installed.

It has connections of its own. A NOTIFY inside a write would make the commits of all workspaces queue for one lock.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import psycopg


class NotifyChannel:
    def __init__(
        self, listening: psycopg.AsyncConnection[Any], sending: psycopg.AsyncConnection[Any], opened: AsyncExitStack
    ) -> None:
        self._listening, self._sending, self._opened = listening, sending, opened

    async def send(self, message: str) -> None:
        with _as_os_error():
            await self._sending.execute("SELECT pg_notify('passdown', %s)", (message,))

    async def heard(self) -> AsyncIterator[str]:
        own = self._sending.info.backend_pid
        with _as_os_error():
            async for notice in self._listening.notifies():
                if notice.pid != own:
                    yield notice.payload

    async def aclose(self) -> None:
        await self._opened.aclose()


async def open_channel(parameters: dict[str, Any], setup: str) -> NotifyChannel | None:
    """There is none behind PgBouncer, through which LISTEN hears nothing. It reports a fake backend PID.

    Each connection first runs the statement `setup`, which may name the `parameters`.
    """
    with _as_os_error():
        async with AsyncExitStack() as opened:

            async def connect() -> psycopg.AsyncConnection[Any]:
                connection = await psycopg.AsyncConnection.connect(
                    **parameters, autocommit=True, prepare_threshold=None
                )
                opened.push_async_callback(connection.close)
                return connection

            listening = await connect()
            if await (await listening.execute("SELECT pg_backend_pid()")).fetchone() != (listening.info.backend_pid,):
                return None
            sending = await connect()
            for connection in (listening, sending):
                await connection.execute(setup, parameters)
            await listening.execute("LISTEN passdown")
            return NotifyChannel(listening, sending, opened.pop_all())


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise ConnectionError(str(error)) from None
