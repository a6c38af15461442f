"""Keeping the checks of a plan short under the write lock."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.features.threads.projection import LINKS, THREADS, StoredGraph
from passdown.server.runtime.context import RequestContext
from passdown_domain.access import Right
from passdown_domain.errors import Refusal
from passdown_domain.planning.graph import Graph, Links
from passdown_domain.threads.state import Thread


class _TracedGraph(StoredGraph):
    def __init__(self, view: ReadView) -> None:
        super().__init__(view)
        self.read: set[Ref] = set()

    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        self.read.update((THREADS, thread_id) for thread_id in thread_ids)
        return super().threads(thread_ids)

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        self.read.update((LINKS, thread_id) for thread_id in thread_ids)
        return super().links(thread_ids)


async def rehearse(context: RequestContext, check: Callable[[ReadView, Graph], object]) -> list[Ref]:
    """The rows that a check reads, one at a time, so that the write can load them together. It decides nothing."""

    def read(view: ReadView) -> list[Ref]:
        graph = _TracedGraph(view)
        with suppress(Refusal):
            check(view, graph)
        return list(graph.read)

    return await context.read(Right.WORK, read)
