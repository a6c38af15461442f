"""Passing a command's output on unchanged, and keeping its end."""

import os
import select
import signal
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from passdown_domain.client_limits import OUTPUT_KEPT

_CHUNK_BYTES = 65536
_TICK_SECONDS = 0.05
# What a command leaves in the background may hold its output open, and write on, for ever.
_LAST_WORDS_SECONDS, _LAST_READS = 0.25, 64


class Capture:
    """`outputs` are the descriptors that the command writes to. `tail` is what it wrote last, to either."""

    def __init__(self, stdout: int, stderr: int) -> None:
        self.tail, self.truncated = bytearray(), False
        self._targets: dict[int, int] = {}
        self._ended_at: float | None = None
        first = self._channel(stdout)
        # One channel keeps the order of the two, where they go to one place.
        self.outputs = (first, first if os.path.sameopenfile(stdout, stderr) else self._channel(stderr))

    @contextmanager
    def copying(self) -> Iterator[None]:
        thread = threading.Thread(target=self._copy, daemon=True)
        thread.start()
        try:
            yield
        finally:
            for descriptor in set(self.outputs):
                os.close(descriptor)
            self._ended_at = time.monotonic()
            thread.join()
            for source in self._targets:
                os.close(source)

    def _channel(self, target: int) -> int:
        """In front of a terminal it is a terminal, so that the command keeps its colours and its width."""
        source, sink = os.openpty() if os.isatty(target) else os.pipe()
        self._targets[source] = target
        if os.isatty(sink):
            tty.setraw(sink)
            self._follow_sizes()
        return sink

    def _follow_sizes(self) -> None:
        for source, target in self._targets.items():
            with suppress(termios.error):  # It is a pipe.
                termios.tcsetwinsize(source, termios.tcgetwinsize(target))

    def _copy(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])  # The terminal is the command's meanwhile.
        reads_left = _LAST_READS
        while self._targets and reads_left:
            late = self._ended_at is not None and time.monotonic() > self._ended_at + _LAST_WORDS_SECONDS
            ready = select.select(list(self._targets), [], [], 0 if late else _TICK_SECONDS)[0]
            self._follow_sizes()
            for source in ready:
                if not self._pass_on(source):
                    del self._targets[source]
                    os.close(source)  # If the reader has gone, the command now learns of it.
            if late:
                reads_left = reads_left - 1 if ready else 0

    def _pass_on(self, source: int) -> bool:
        """Whether both ends are still there."""
        try:
            chunk = left = os.read(source, _CHUNK_BYTES)
            self.tail += chunk
            self.truncated |= len(self.tail) > OUTPUT_KEPT
            del self.tail[:-OUTPUT_KEPT]
            while left:
                select.select([], [self._targets[source]], [])  # Another program may have made it non-blocking.
                with suppress(BlockingIOError):
                    left = left[os.write(self._targets[source], left) :]
        except OSError:
            return False
        return bool(chunk)
