"""Which of the items' edges can be kept. The server's own rules decide, on a graph in memory."""

from collections.abc import Container, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from passdown.importing.items import Export, Item
from passdown_domain.errors import Refusal
from passdown_domain.planning.graph import Cycle, Links
from passdown_domain.planning.propagation import propagate
from passdown_domain.planning.rules import Edit, replan
from passdown_domain.threads.state import Thread


class Edges(Struct):
    """An item's edges, by source id. `lost` says why others could not be kept, and `held` that it must wait for one.

    `absent` are its unfinished children that were left out.
    """

    after: list[str] = field(default_factory=list)
    parent: str | None = None
    depth: int = 0
    lost: list[str] = field(default_factory=list)
    held: bool = False
    absent: list[str] = field(default_factory=list)


class _Graph:
    """Threads that have only a plan, under their source ids."""

    def __init__(self) -> None:
        self._threads: dict[str, Thread] = {}
        self._links: dict[str, Links] = {}

    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        return [self._threads.get(each) or Thread(each, "", "", 0, 0, 0) for each in thread_ids]

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        return [self._links.get(each) or Links(each) for each in thread_ids]

    def put(self, state: Thread | Links) -> None:
        if isinstance(state, Thread):
            self._threads[state.id] = state
        else:
            self._links[state.id] = state

    def ancestors(self, source_id: str) -> tuple[str, ...]:
        return self.threads([source_id])[0].inherited.ancestors

    def change(self, source_id: str, edit: Edit) -> None:
        [thread] = self.threads([source_id])
        if planned := replan(self, thread, edit, None):
            propagate(self, thread, replace(thread, plan=planned.plan))


def edges_of(items: Sequence[Item], export: Export, present: Container[str]) -> dict[str, Edges]:
    """`present` are the source ids that have a thread, or will. Of a cycle, the edge that closes it is lost."""
    graph, found = _Graph(), {item.id: Edges() for item in items}
    states = {item.id: item.state for item in export.items}
    unread = any(notice.kind == "left_out" for notice in export.notices)

    def obstacle(item: Item, target: str, edit: Edit) -> str | None:
        if target in export.ambiguous:
            return "which is the id of more than one item"
        if target not in present:
            return "which was left out" if target in states else "which was not found"
        try:
            graph.change(item.id, edit)
        except Cycle as cycle:
            return f"which makes the cycle {' → '.join(cycle.path)}"
        except Refusal as refusal:
            return f"which is past a limit ({refusal.detail})"
        return None

    def spent(target: str) -> bool:
        return target in export.spent and target not in present

    def may_hold_back(parent: str) -> bool:
        """One that was not found may be among the records that could not be read."""
        if parent in export.ambiguous:
            return True
        return states[parent] in ("open", "blocked") if parent in states else unread

    for item in items:
        if item.parent and not spent(item.parent):
            if why := obstacle(item, item.parent, Edit(parent=item.parent)):
                found[item.id].lost.append(f"It is under {item.parent}, {why}.")
                found[item.id].held = not item.finished and may_hold_back(item.parent)
            else:
                found[item.id].parent = item.parent
    # Open work first, so that a cycle is broken at a finished item if it has one.
    for item in sorted(items, key=lambda each: each.finished):
        edges = found[item.id]
        edges.depth = len(graph.ancestors(item.id))
        for target in dict.fromkeys(item.after):
            if spent(target) or item.id in graph.ancestors(target):  # A parent waits on its children as it is.
                continue
            if why := obstacle(item, target, Edit(add_after=[target])):
                edges.lost.append(f"It comes after {target}, {why}.")
                edges.held |= not item.finished and (states.get(target) != "done" or target in export.ambiguous)
            else:
                edges.after.append(target)
    _mind_absent_children(found, export, present)
    return found


def _mind_absent_children(found: dict[str, Edges], export: Export, present: Container[str]) -> None:
    """A parent that has another child to wait for is not held, since that would hold its children too."""
    unfinished = {item.id: item for item in export.items if not item.finished}
    for item in unfinished.values():
        if item.id not in present and item.parent in unfinished and item.parent in found:
            found[item.parent].absent.append(item.id)
    waiting = {edges.parent for child, edges in found.items() if child in unfinished and child in present}
    for source_id, edges in found.items():
        edges.held |= bool(edges.absent) and source_id not in waiting
