"""A bounded part of the unfinished work, to be drawn: the topmost threads, or one with its parts and neighbours."""

from collections.abc import Sequence

from msgspec import Struct

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.threads.projection import THREADS, StoredGraph
from passdown.server.features.threads.queries import find_thread, present_summaries
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.wire.common import AsOf, Name, Request
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Right
from passdown_domain.limits import limit
from passdown_domain.planning.chains import longest_chain, order_among
from passdown_domain.threads.state import Thread

PIECES_MAX = limit("outline_max_pieces", 30)
_NEIGHBOURS_MAX = limit("outline_max_neighbours", 10)
CHAINED_MAX = limit("outline_chained_max_topmost_pieces", 200)
_COUNTED_MAX = limit("outline_counted_max_pieces", 1200)  # No thread has more parts.


class OutlineQuery(Request, frozen=True, kw_only=True):
    thread: Name | None = None
    cursor: Name | None = None
    as_of: AsOf | None = None


class Piece(Struct, frozen=True, kw_only=True):
    """`before` are the pieces that it directly follows. One from `outside` is there as a neighbour of the others."""

    thread: ThreadSummary
    before: list[str]
    open_parts: int
    closed_parts: int
    outside: bool


class Outline(Struct, frozen=True, kw_only=True):
    """`more` pieces follow at the cursor `next`; if counting stopped, that is only the `least`.

    The `chain` is the longest among the pieces on all pages, unless there are too many and it is `chain_cut`.
    """

    focus: ThreadSummary | None
    ancestors: list[ThreadSummary]
    pieces: list[Piece]
    chain: tuple[str, ...]
    chain_cut: bool
    next: str | None
    more: int
    least: bool
    more_neighbours: int


async def get_outline(context: RequestContext, query: OutlineQuery) -> Outline:
    def read(view: ReadView) -> Outline:
        focus = find_thread(view, query.thread) if query.thread else None
        beyond = paging.position_of(view, query.cursor) or 0
        if focus:
            level = _parts(view, focus)
            found = [each for each in level if each.rank > beyond]
            total = len(found)
        else:
            level, found = _topmost(view, 0, CHAINED_MAX + 1), _topmost(view, beyond, PIECES_MAX + 1)
            total = view.count(THREADS, lambda c: [c.topmost_rank > beyond], "topmost_rank", _COUNTED_MAX + 1)
        page = paging.page(view, found, PIECES_MAX, lambda each: each.rank, list)
        inside = [*page.items, *filter(None, [focus])]
        neighbours = _neighbours(view, inside, focus)
        drawn = [*inside, *neighbours[:_NEIGHBOURS_MAX]]
        ancestors = view.get_many(THREADS, focus.inherited.ancestors[::-1] if focus else ())
        shown = {each.id: each for each in present_summaries(view, context.caller, [*drawn, *ancestors])}
        before = order_among(drawn)
        return Outline(
            focus=shown[focus.id] if focus else None,
            ancestors=[shown[each.id] for each in ancestors],
            pieces=[
                Piece(
                    thread=shown[each.id],
                    before=before[each.id],
                    open_parts=each.open_children,
                    closed_parts=each.closed_children,
                    outside=place >= len(inside),
                )
                for place, each in enumerate(drawn)
            ],
            chain=longest_chain(order_among(list({each.id: each for each in (*level, *drawn)}.values()))),
            chain_cut=not focus and len(level) > CHAINED_MAX,
            next=page.next,
            more=total - len(page.items),
            least=total > _COUNTED_MAX,
            more_neighbours=len(neighbours[_NEIGHBOURS_MAX:]),
        )

    return await context.read(Right.READ, read, query.as_of)


def _topmost(view: ReadView, beyond: int, most: int) -> list[Thread]:
    return view.select(THREADS, lambda c: [c.topmost_rank > beyond], "topmost_rank", most)


def _parts(view: ReadView, parent: Thread) -> list[Thread]:
    children = view.select(THREADS, lambda c: [c.parent == parent.id], "posted_seq", _COUNTED_MAX)
    return sorted((each for each in children if each.has_work_left), key=lambda it: it.rank)


def _neighbours(view: ReadView, inside: Sequence[Thread], focus: Thread | None) -> list[Thread]:
    """What comes after the focus, and what these wait on."""
    awaited = [each for thread in reversed(inside) if not thread.finished for each in thread.unmet]
    linked = view.get_many(THREADS, StoredGraph(view).links([focus.id])[0].dependants) if focus else []
    following = [each.id for each in linked if focus and focus.id in each.unmet and not each.finished]
    known = {thread.id for thread in inside}
    return view.get_many(THREADS, dict.fromkeys(each for each in (*awaited, *following) if each not in known))
