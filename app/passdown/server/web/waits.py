"""Which of a thread's waits its row in a list names."""

from collections.abc import Iterable, Iterator

from passdown.wire.threads import ThreadSummary
from passdown_domain.limits import limit

WAITS_NAMED_MAX = limit("row_named_max_waits", 3)


def named_waits(threads: Iterable[ThreadSummary]) -> Iterator[str]:
    """The ids of the first few, and of the first that is withdrawn, since a row advises on that."""
    for thread in threads:
        withdrawn = [wait for wait in thread.waiting_on if wait.withdrawn]
        yield from (wait.id for wait in (*thread.waiting_on[:WAITS_NAMED_MAX], *withdrawn[:1]))
