"""A closed-loop load generator for loopback. It parses no more HTTP than it must, to leave the cores to the server."""

import asyncio
import re
import statistics
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path

import uvloop

CONNECTIONS_MAX = 64

_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *(\d+)")
_GRACE_SECONDS = 60


class Connection(asyncio.Protocol):
    """`number` tells it from the others of a run. With `listen`, each line of an endless answer is passed to that."""

    def __init__(self, number, token, listen=None):
        self.number, self._listen, self._received, self._answer = number, listen, b"", None
        self._headers = b"Host: localhost\r\nContent-Type: application/json\r\n"
        if token:
            self._headers += b"Authorization: Bearer %b\r\n" % token.encode()

    def connection_made(self, transport):
        self._transport = transport

    def connection_lost(self, error):
        if self._answer and not self._answer.done():
            self._answer.set_exception(error or ConnectionError("the server closed the connection"))

    def data_received(self, data):
        self._received += data
        if self._listen and self._answer.done():
            *lines, self._received = self._received.split(b"\n")
            for line in lines:
                self._listen(line)
            return
        head, complete, body = self._received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        whole = len(body) >= int(length[1]) if length else body.endswith(b"0\r\n\r\n") or head[9:12] == b"204"
        if complete and (self._listen or whole):
            self._received = body if self._listen else b""
            self._answer.set_result((int(head[9:12]), body))

    def send(self, request, body=b"", key=None):
        """A future of the answer's status and body. `request` is a method and a path."""
        keyed = b"Idempotency-Key: %b\r\n" % key.encode() if key else b""
        self._answer = asyncio.get_running_loop().create_future()
        self._transport.write(
            b"%b HTTP/1.1\r\n%b%bContent-Length: %d\r\n\r\n%b" % (request, self._headers, keyed, len(body), body)
        )
        return self._answer

    def close(self):
        self._transport.close()


@asynccontextmanager
async def connected(port, token=None, number=0, listen=None):
    loop = asyncio.get_running_loop()
    _, connection = await loop.create_connection(lambda: Connection(number, token, listen), "127.0.0.1", port)
    with closing(connection):
        yield connection


@dataclass
class Result:
    """`latencies` has the seconds of each success."""

    seconds: float = 0
    refused: int = 0
    latencies: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    @property
    def median_ms(self):
        return statistics.median(self.latencies) * 1000

    @property
    def p99_ms(self):
        return sorted(self.latencies)[len(self.latencies) * 99 // 100] * 1000


def drive(connect, connections, seconds, operation, beside=None):
    """Repeat `await operation(connection)` on each of the connections that `connect(number)` opens.

    An operation returns whether it succeeded, and raises on an answer that it did not expect. `beside` is a context
    that is entered before the timing starts and left after it ends.
    """

    async def repeat(connection, result, until):
        while True:
            began = time.perf_counter()
            if await operation(connection):
                result.latencies.append(time.perf_counter() - began)
            else:
                result.refused += 1
            if time.perf_counter() >= until:
                return

    async def run():
        async with asyncio.timeout(seconds + _GRACE_SECONDS), AsyncExitStack() as stack:
            opened = [await stack.enter_async_context(connect(number)) for number in range(connections)]
            if beside:
                await stack.enter_async_context(beside)
            result, began = Result(), time.perf_counter()
            await asyncio.gather(*(repeat(connection, result, began + seconds) for connection in opened))
            result.seconds = time.perf_counter() - began
        return result

    return uvloop.run(run())


def megabytes(process, figure="VmRSS"):
    """The resident memory of a process on Linux, or another of its figures, such as its peak, VmHWM."""
    return int(re.search(rf"{figure}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
