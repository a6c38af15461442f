"""The titles of threads, for a page that would otherwise show their ids."""

from collections.abc import Iterable, Sequence

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.threads.places import label
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Right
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

    def read(view: ReadView) -> dict[str, str]:
        threads = view.get_many(THREADS, wanted)
        posts = visible_at(view, context.caller, [each.posted_seq for each in threads])
        return {each.id: label(posts[each.posted_seq]) for each in threads}

    return await context.read(Right.READ, read) if wanted else {}
