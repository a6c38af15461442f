from passdown_domain.planning.chains import longest_chain, order_among
from passdown_domain.planning.plan import Plan
from passdown_domain.threads.state import Thread


def thread(name, after="", parent=None, recorded="open"):
    plan = Plan(after=tuple(after), parent=parent)
    return Thread(name, "backlog", "ada", 1, 0, 0, recorded=recorded, plan=plan, unmet=tuple(after))


def test_a_chain_runs_from_a_parents_dependency_through_its_parts_to_what_follows_it():
    parts = [thread("a", parent="P"), thread("b", "a", "P"), thread("c", parent="P")]
    before = order_among([thread("D"), thread("P", "D"), *parts, thread("N", "P")])
    assert before == {"D": [], "P": ["b", "c"], "a": ["D"], "b": ["a"], "c": ["D"], "N": ["P"]}
    assert longest_chain(before) == ("D", "a", "b", "P", "N")


def test_a_finished_parent_follows_nothing_and_one_thread_is_no_chain():
    before = order_among([thread("P", recorded="done"), thread("a", "x", "P")])
    assert (before, longest_chain(before), longest_chain({})) == ({"P": [], "a": []}, (), ())
