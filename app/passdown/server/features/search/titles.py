"""Finding the threads that a person means by what they typed into a field."""

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.search.queries import shortlist
from passdown.server.runtime.context import RequestContext
from passdown.wire.artifacts import DiscoveryQuery
from passdown_domain.access import Right
from passdown_domain.artifacts.candidates import MAX_CANDIDATES
from passdown_domain.ids import THREAD
from passdown_domain.search.query import MAX_QUERY_CHARS


async def threads_named(context: RequestContext, typed: str) -> list[str]:
    """The last id in the text, which may be an address. Without one, the threads that have it as their whole title.

    A superseded thread counts only if no other has the title, since a correction often keeps it.
    """

    def read(view: ReadView) -> list[str]:
        found = shortlist(view, context.caller, DiscoveryQuery(q=typed[:MAX_QUERY_CHARS], limit=MAX_CANDIDATES))
        titled = [each for each in found.candidates if each.kind == "thread" and _words(each.title) == _words(typed)]
        return [each.id for each in titled if not each.superseded_by] or [each.id for each in titled]

    return THREAD.found_in(typed)[-1:] or await context.read(Right.READ, read)


def _words(title: str) -> list[str]:
    return title.casefold().split()
