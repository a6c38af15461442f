"""The search for cycles is right, and takes linear time. Time is counted in rows read."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

from passdown_domain.planning.graph import Cycle, Links, PlanTooLarge
from passdown_domain.planning.propagation import enter, propagate
from passdown_domain.planning.rules import Edit, first_plan, replan
from passdown_domain.threads.state import Thread


class Memory:
    def __init__(self):
        self.rows, self.reads = {}, 0

    def threads(self, ids):
        self.reads += len(ids)
        return [self.rows[Thread, each] for each in ids if (Thread, each) in self.rows]

    def links(self, ids):
        self.reads += len(ids)
        return [self.rows.get((Links, each), Links(each)) for each in ids]

    def put(self, state):
        self.rows[type(state), state.id] = state

    def add(self, name, *after, parent=None):
        plan = first_plan(self, name, None, Edit(add_after=after, parent=parent))
        self.put(enter(self, Thread(name, "backlog", "ada", len(self.rows), 0, 0, plan=plan)))

    def edit(self, name, **edit):
        self.reads, thread = 0, self.rows[Thread, name]
        propagate(self, thread, replace(thread, plan=replan(self, thread, Edit(**edit), None).plan))


def chain(length):
    graph, names = Memory(), [f"t{number}" for number in range(length)]
    graph.add("epic")
    graph.add(names[0])
    for before, name in pairwise(names):
        graph.add(name, before)
    return graph, names


def test_a_cycle_behind_24_diamonds_is_found_without_walking_each_way_through():
    graph = Memory()
    graph.add("join0")
    for number in range(24):
        for side in "lr":
            graph.add(f"{side}{number}", f"join{number}")
        graph.add(f"join{number + 1}", f"l{number}", f"r{number}")
    with pytest.raises(Cycle) as refused:
        graph.edit("join0", add_after=["join24"])
    assert len(refused.value.path) == 50
    assert graph.reads < 10 * 73


def test_a_cycle_through_a_chain_of_1000_is_found_with_its_whole_path():
    graph, names = chain(1000)
    with pytest.raises(Cycle) as refused:
        graph.edit(names[0], add_after=[names[-1]])
    assert refused.value.path == (names[0], *reversed(names))
    assert graph.reads < 10 * 1000
    assert len(refused.value.detail) < 400


def test_work_at_the_end_of_a_long_history_is_checked_in_a_few_steps():
    graph, names = chain(1000)
    graph.reads = 0
    graph.add("last", names[-1], parent="epic")
    assert graph.reads < 50


def test_a_check_that_would_be_too_long_is_refused(monkeypatch):
    graph, names = chain(100)
    monkeypatch.setattr("passdown_domain.planning.graph._STEPS_MAX", 100)
    with pytest.raises(PlanTooLarge, match="over 100 edges"):
        graph.edit(names[0], add_after=[names[-1]])
