"""The graph that plans make, and the search for a cycle in it.

Each thread is two points, its start and its end. An end needs its own start and its children's ends. A start needs
its parent's start and its dependencies' ends. Work can be finished exactly if no point needs itself.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from passdown_domain.errors import Conflict, Invalid
from passdown_domain.limits import limit
from passdown_domain.planning.plan import Plan
from passdown_domain.threads.state import Thread

_STEPS_MAX = limit("plan_check_max_edges", 30_000)

_Point: TypeAlias = tuple[Literal["start", "end"], str]


class Cycle(Conflict):
    """The plan would make threads wait on each other. In `path` each waits on the next, and the last is the first."""

    code = "cycle"
    path: tuple[str, ...]


class PlanTooLarge(Invalid):
    """The plan would be past one of the limits on its shape."""

    code = "plan_too_large"


class Links(Struct, frozen=True, omit_defaults=True):
    """The threads whose plans name this one. A superseded thread has passed its links on, and stands in none."""

    id: str
    dependants: tuple[str, ...] = ()
    children: tuple[str, ...] = ()


class Graph(Protocol):
    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        """Those of these threads that exist."""

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        """The links of each of these threads."""


def generations(graph: Graph, thread_ids: Sequence[str]) -> Iterator[list[str]]:
    """These threads, then their children, then those of their children, each thread once."""
    seen, level = set(thread_ids), list(thread_ids)
    while level:
        yield level
        level = [child for links in graph.links(level) for child in links.children if child not in seen]
        seen.update(level)


class Proposal:
    """The graph as it would be if one thread, which may be new, had this plan."""

    def __init__(self, graph: Graph, thread_id: str, plan: Plan) -> None:
        self._graph, self._id, self._plan = graph, thread_id, plan
        self._after, self._steps = frozenset(plan.after), 0

    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        return self._graph.threads(thread_ids)

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        self._spend(len(thread_ids))
        return [
            Links(
                each.id,
                self._placed(each.dependants, each.id in self._after),
                self._placed(each.children, each.id == self._plan.parent),
            )
            for each in self._graph.links(thread_ids)
        ]

    def require_acyclic(self) -> None:
        """The rest of the graph has no cycle, so any new one passes through this thread."""
        points: list[_Point] = [("start", self._id), ("end", self._id)]
        for point in points:
            if found := self._cycle_through(point):
                path = tuple(thread_id for thread_id, _ in groupby(thread_id for _, thread_id in found))
                path = path if path[1:] else path * 2
                shown = " → ".join(path if len(path) <= 8 else (*path[:4], "…", *path[-3:]))
                raise Cycle(
                    f"These threads would wait on each other for ever: {shown}. A parent waits on its children, "
                    "and a child on all that its parent comes after. Remove one of the edges.",
                    path=path,
                )

    def _cycle_through(self, point: _Point) -> list[_Point]:
        """Searches both ways in turn, so work at the end of a long history costs no more than at its start."""
        forward, backward = _way_back(point, self._needs), _way_back(point, self._needed_by)
        while True:
            self._spend(1)
            if (found := next(forward)) is not None:
                return found
            if (found := next(backward)) is not None:
                return found[::-1]

    def _needs(self, point: _Point) -> Iterator[_Point]:
        side, thread_id = point
        if side == "end":
            yield "start", thread_id
            yield from (("end", child) for child in self.links([thread_id])[0].children)
        else:
            plan = self._plan_of(thread_id)
            yield from (("end", dependency) for dependency in plan.after)
            if plan.parent:
                yield "start", plan.parent

    def _needed_by(self, point: _Point) -> Iterator[_Point]:
        side, thread_id = point
        links = self.links([thread_id])[0]
        if side == "start":
            yield "end", thread_id
            yield from (("start", child) for child in links.children)
        else:
            yield from (("start", dependant) for dependant in links.dependants)
            if parent := self._plan_of(thread_id).parent:
                yield "end", parent

    def _plan_of(self, thread_id: str) -> Plan:
        return self._plan if thread_id == self._id else self.threads([thread_id])[0].plan

    def _placed(self, others: tuple[str, ...], among: bool) -> tuple[str, ...]:
        if among == (self._id in others):
            return others
        return (*others, self._id) if among else tuple(each for each in others if each != self._id)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _STEPS_MAX:
            raise PlanTooLarge(
                f"Checking this plan would follow over {_STEPS_MAX:,} edges. Remove edges that others imply, "
                "or those between finished threads."
            )


def _way_back(origin: _Point, edges: Callable[[_Point], Iterable[_Point]]) -> Iterator[list[_Point] | None]:
    """Yields None for each edge that it follows, and then the shortest way from a point to itself, or an empty one."""
    ways: dict[_Point, _Point] = {}  # From where each point was reached.
    frontier = deque([origin])
    while frontier and origin not in ways:
        here = frontier.popleft()
        for there in edges(here):
            yield None
            if there not in ways:
                ways[there] = here
                frontier.append(there)
    way = [origin, ways[origin]] if origin in ways else []
    while way and way[-1] != origin:
        way.append(ways[way[-1]])
    yield way[::-1]
