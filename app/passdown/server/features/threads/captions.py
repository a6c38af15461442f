"""What a page says beside the threads and notes that it names."""

from collections.abc import Collection

from msgspec import Struct

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.threads.places import WITHDRAWN_LABEL, label
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown_domain.access import Right


class Captions(Struct, frozen=True):
    """`titles` are by thread id, and never withdrawn text. `withdrawn` holds the `seq` of each withdrawn note."""

    titles: dict[str, str] = {}
    withdrawn: frozenset[int] = frozenset()


async def get_captions(context: RequestContext, thread_ids: Collection[str], notes: Collection[int]) -> Captions:
    def read(view: ReadView) -> Captions:
        posts = {each.id: each.posted_seq for each in view.get_many(THREADS, thread_ids)}
        seen = visible_at(view, context.caller, [*posts.values(), *notes])
        return Captions(
            {name: WITHDRAWN_LABEL if seen[seq].withdrawn else label(seen[seq]) for name, seq in posts.items()},
            frozenset(seq for seq in notes if seen[seq].withdrawn),
        )

    return await context.read(Right.READ, read) if thread_ids or notes else Captions()
