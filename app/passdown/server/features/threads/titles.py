"""The titles of threads, for a page that would otherwise show their ids."""

from collections.abc import Iterable, Sequence

from passdown.server.features.threads.captions import get_captions
from passdown.server.runtime.context import RequestContext
from passdown.wire.threads import ThreadSummary
from passdown_domain.leases.resources import threads_of
from passdown_domain.limits import limit

WAITS_NAMED_MAX = limit("row_named_max_waits", 3)


async def get_titles(
    context: RequestContext, waiting: Sequence[ThreadSummary] = (), subjects: Iterable[str] = ()
) -> dict[str, str]:
    """By id: the first threads that each of `waiting` waits on, and those among subjects or resources."""
    waits = [wait for thread in waiting for wait in thread.waiting_on[:WAITS_NAMED_MAX]]
    waits += [wait for thread in waiting for wait in [it for it in thread.waiting_on if it.withdrawn][:1]]
    wanted = {*(wait.id for wait in waits), *threads_of(list(subjects))}
    return (await get_captions(context, wanted, ())).titles
