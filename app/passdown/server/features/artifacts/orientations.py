"""What each published artifact says, read once by a node. Its bytes never change, and reading a long one takes seconds.

Whether the caller may see the artifact is decided before this, at every request.
"""

import threading
from functools import lru_cache

from passdown_domain.artifacts.orientation import Orientation, Source, orient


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
        entry.found = entry.found or orient(source, most_chars=0)
        return entry.found
