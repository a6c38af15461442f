"""What each published artifact says, read once by a node. Its bytes never change, and reading a long one takes seconds.

Whether the caller may see the artifact is decided before this, at every request.
"""

import threading
from contextlib import nullcontext
from functools import lru_cache

from passdown.server.runtime.node import LARGE_BYTES
from passdown_domain.artifacts.orientation import Orientation, Source, orient

_long_readings = threading.Lock()  # They take turns, since each contends for the GIL.


class _Once:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.found: Orientation | None = None


@lru_cache(maxsize=512)
def _entry(sha256: str) -> _Once:
    return _Once()


def orientation_of(source: Source) -> Orientation:
    entry = _entry(source.sha256)
    with entry.lock:
        if entry.found is None:
            with _long_readings if len(source.text) > LARGE_BYTES else nullcontext():
                entry.found = orient(source, most_chars=0)
        return entry.found
