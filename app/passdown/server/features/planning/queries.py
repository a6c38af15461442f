"""A thread among the others, and how the unfinished work stands."""

from collections.abc import Sequence
from itertools import chain, islice
from urllib.parse import unquote

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.lookups import ThreadFilter, find_threads, next_date, ready_threads
from passdown.server.features.threads.places import present_place
from passdown.server.features.threads.projection import THREADS, StoredGraph
from passdown.server.features.threads.queries import find_thread, present_summaries
from passdown.server.features.topics.queries import current_revision
from passdown.server.runtime.context import RequestContext
from passdown.wire import planning as wire
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Right
from passdown_domain.clock import SECOND, Now
from passdown_domain.leases.rules import WAIT_MAX
from passdown_domain.limits import limit
from passdown_domain.planning.graph import generations
from passdown_domain.planning.propagation import freed_by
from passdown_domain.planning.rules import current
from passdown_domain.threads.attention import is_stranded
from passdown_domain.threads.state import Thread

_TREE_MAX = limit("plan_tree_shown_max_threads", 100)
_GROUP_SHOWN_MAX = limit("outlook_shown_max_threads", 5)
_GROUP_COUNTED_MAX = limit("outlook_counted_max_threads", 200)


async def get_plan(context: RequestContext, thread_id: str) -> wire.PlanTree:
    def read(view: ReadView) -> wire.PlanTree:
        def shown(ids: Sequence[str]) -> list[ThreadSummary]:
            return present_summaries(view, context.caller, view.get_many(THREADS, ids[:_TREE_MAX]))

        thread, graph = find_thread(view, thread_id), StoredGraph(view)
        descendants = list(chain(*islice(generations(graph, [thread.id]), 1, None)))
        dependants = graph.links([thread.id])[0].dependants
        freed = [each.id for each in freed_by(graph, thread, view.now)]
        return wire.PlanTree(
            thread=shown([thread.id])[0],
            place=present_place(view, context.caller, thread),
            ancestors=shown(thread.inherited.ancestors[::-1]),
            descendants=shown(descendants),
            descendant_count=len(descendants),
            dependants=shown(dependants),
            dependant_count=len(dependants),
            frees=shown(freed),
            frees_count=len(freed),
        )

    return await context.read(Right.READ, read)


async def get_outlook(context: RequestContext, query: wire.OutlookQuery) -> wire.Outlook:
    def read(view: ReadView) -> wire.Outlook:
        def group(found: Sequence[Thread]) -> wire.Group:
            first = present_summaries(view, context.caller, found[:_GROUP_SHOWN_MAX])
            return wire.Group(first=first, count=min(len(found), _GROUP_COUNTED_MAX), more=len(found) == most)

        keywords = [unquote(each) for each in (query.keywords or "").split()]
        wanted, most = next_filter(view, query.topic, keywords, query.parent), _GROUP_COUNTED_MAX + 1
        waiting = find_threads(view, replace(wanted, state="open", not_ready=True), None, most)
        waiting = sorted((each for each in waiting if not each.withdrawn), key=lambda each: not is_stranded(each))
        ready = ready_threads(view, wanted, None, most)
        claimed = find_threads(view, replace(wanted, state="claimed"), None, most)
        blocked = find_threads(view, replace(wanted, state="blocked"), None, most)
        return wire.Outlook(
            summary=_summary(bool(ready), bool(claimed), bool(waiting or blocked), wanted != ThreadFilter()),
            ready=group(ready),
            claimed=group(claimed),
            waiting=group(waiting),
            blocked=group(blocked),
        )

    return await context.read(Right.READ, read)


def _summary(ready: bool, claimed: bool, stuck: bool, filtered: bool) -> str:
    work = "unfinished work that matches" if filtered else "unfinished work"
    if ready:
        return "Some work is ready. It is given out unless its paths are held."
    if stuck:
        return f"Nothing is ready: all {work} is {'held, ' if claimed else ''}waiting or blocked."
    return f"Nothing is ready: all {work} is held." if claimed else f"All done: there is no {work}."


def next_filter(view: ReadView, topic: str | None, keywords: Sequence[str], parent: str | None) -> ThreadFilter:
    if topic is not None:
        current_revision(view, topic)
    under = None if parent is None else current(StoredGraph(view), parent, "parent")
    return ThreadFilter(topic=topic, keywords=tuple(keywords), under=under)


def seconds_until_change(view: ReadView, since: Now) -> float:
    """How long it is at least until a date or an expiry makes work ready, with no event to tell of it.

    It is negative if one has come between `since` and now.
    """
    now, date = view.now, next_date(view, since)
    expiring = view.select(LEASES, lambda c: [c.deadline > since.steady], "deadline", 1)
    spans = [WAIT_MAX * SECOND, *(lease.deadline - now.steady for lease in expiring)]
    return min(spans if date is None else [*spans, date - now.wall]) / SECOND
