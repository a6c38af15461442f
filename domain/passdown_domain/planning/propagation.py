"""Storing a changed thread together with all that follows from it for the threads around it."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from msgspec.structs import replace

from passdown_domain.clock import Now
from passdown_domain.planning.graph import Graph, Links
from passdown_domain.planning.plan import Plan
from passdown_domain.planning.readiness import handed_down, outcome, with_dependencies
from passdown_domain.threads.state import Inherited, Thread


class Store(Graph, Protocol):
    """Reads see what was put."""

    def put(self, state: Thread | Links) -> None: ...


def propagate(store: Store, before: Thread, thread: Thread) -> None:
    if thread.plan == before.plan:
        store.put(thread)
    else:
        _put_downward(store, [_placed(store, before.plan, thread)])
    _count_as_child(store, before, thread)
    if thread.superseded_by and not before.superseded_by:
        _pass_on(store, thread, _one(store, thread.superseded_by))
    elif outcome(thread) != outcome(before):
        dependants = store.threads(store.links([thread.id])[0].dependants)
        _put_downward(store, [with_dependencies(each, [thread]) for each in dependants])


def enter(store: Store, thread: Thread) -> Thread:
    """Link a new thread into the graph, and return it as it is to be stored."""
    _count_as_child(store, None, thread)
    return _placed(store, Plan(), thread)


def freed_by(graph: Graph, thread: Thread, now: Now) -> list[Thread]:
    """The threads that would become ready if this one were done, in the order of `next`."""
    if thread.finished:
        return []
    trial = _Trial(graph)
    propagate(trial, thread, replace(thread, recorded="done"))
    pairs = zip(graph.threads(list(trial.changed)), trial.changed.values(), strict=True)
    return sorted((old for old, new in pairs if new.ready_at(now) and not old.ready_at(now)), key=lambda it: it.rank)


class _Trial:
    """A graph whose threads can be changed in memory."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.changed: dict[str, Thread] = {}

    def threads(self, thread_ids: Sequence[str]) -> list[Thread]:
        return [self.changed.get(each.id, each) for each in self._graph.threads(thread_ids)]

    def links(self, thread_ids: Sequence[str]) -> list[Links]:
        return self._graph.links(thread_ids)

    def put(self, state: Thread | Links) -> None:
        assert isinstance(state, Thread), "finishing a thread changes no link"
        self.changed[state.id] = state


def _placed(store: Store, before: Plan, thread: Thread) -> Thread:
    """The thread with what its new neighbours mean for it."""
    _relink(store, thread.id, before, thread.plan)
    return with_dependencies(_inheriting(store, thread), store.threads(thread.plan.after))


def _inheriting(store: Store, thread: Thread) -> Thread:
    parent = thread.plan.parent
    return replace(thread, inherited=handed_down(_one(store, parent)) if parent else Inherited())


def _relink(store: Store, thread_id: str, before: Plan, plan: Plan) -> None:
    def move(side: Literal["dependants", "children"], old: Iterable[str], new: Iterable[str]) -> None:
        for links in store.links(sorted(set(old) ^ set(new))):
            were = getattr(links, side)
            are = tuple(each for each in were if each != thread_id) if thread_id in were else (*were, thread_id)
            store.put(replace(links, **{side: are}))

    move("dependants", before.after, plan.after)
    move("children", filter(None, [before.parent]), filter(None, [plan.parent]))


def _count_as_child(store: Store, before: Thread | None, thread: Thread) -> None:
    """Take a thread out of its parent's counts as it was, and put it in as it is."""
    if _as_child(before) == _as_child(thread):
        return
    for child, change in ((before, -1), (thread, 1)):
        if child and child.plan.parent and not child.superseded_by:
            parent = _one(store, child.plan.parent)
            others = tuple(each for each in parent.withdrawn_children if each != child.id)
            store.put(
                replace(
                    parent,
                    open_children=parent.open_children + (0 if child.finished else change),
                    closed_children=parent.closed_children + (change if child.finished else 0),
                    withdrawn_children=(*others, child.id) if child.shelved and change > 0 else others,
                )
            )


def _as_child(thread: Thread | None) -> tuple[str | None, bool, bool] | None:
    """All that matters of a thread to its parent."""
    return (thread.plan.parent, thread.finished, thread.shelved) if thread and not thread.superseded_by else None


def _with_children_of(thread: Thread, other: Thread) -> Thread:
    return replace(
        thread,
        open_children=other.open_children,
        closed_children=other.closed_children,
        withdrawn_children=other.withdrawn_children,
    )


def _pass_on(store: Store, old: Thread, successor: Thread) -> None:
    """Take a superseded thread out of the graph, and give its dependants and children to its successor."""

    def after_successor(thread: Thread) -> Thread:
        after = tuple(successor.id if each == old.id else each for each in thread.plan.after)
        return with_dependencies(replace(thread, plan=replace(thread.plan, after=after)), [successor])

    def under_successor(thread: Thread) -> Thread:
        return _inheriting(store, replace(thread, plan=replace(thread.plan, parent=successor.id)))

    _relink(store, old.id, old.plan, Plan())
    alone = replace(old, unmet=(), stranded_by=(), withdrawn_after=(), inherited=Inherited())
    store.put(replace(alone, open_children=0, closed_children=0, withdrawn_children=()))
    if (links := store.links([old.id])[0]) != Links(old.id):
        store.put(Links(old.id))
        store.put(replace(links, id=successor.id))
        store.put(_with_children_of(successor, old))
        _put_downward(store, list(map(under_successor, store.threads(links.children))))
        _put_downward(store, list(map(after_successor, store.threads(links.dependants))))


def _put_downward(store: Store, changed: Sequence[Thread]) -> None:
    """Store threads, and then their descendants, a generation at a time and as far down as anything changes."""
    while changed:
        pairs = zip(store.threads([each.id for each in changed]), changed, strict=True)
        parents = [new.id for old, new in pairs if handed_down(old) != handed_down(new)]
        for each in changed:
            store.put(each)
        children = store.threads([child for links in store.links(parents) for child in links.children])
        changed = [_inheriting(store, each) for each in children]


def _one(store: Store, thread_id: str) -> Thread:
    return store.threads([thread_id])[0]
