"""What other trackers have been reported to get wrong about readiness."""

from datetime import timedelta, timezone

import pytest

from passdown.errors import Cycle
from passdown.server.features.threads import lookups
from tests.support.pages import section, words
from tests.support.plans import finish, ready, waits
from tests.support.texts import HANDOFF, REPLY


def test_the_descendants_of_a_waiting_or_deferred_parent_wait_and_say_through_whom(app):
    ada = app.join("ada")
    first, epic = ada.add("First"), ada.add("Epic")
    leaf = ada.add("Leaf", parent=ada.add("Middle", parent=epic))
    ada.plan(epic, add_after=first, not_before=app.clock.now + timedelta(hours=1))
    assert waits(ada, leaf) == [("date", epic.id, epic.id), ("dependency", first.id, epic.id)]
    assert ready(ada) == [first.id]
    finish(ada, first)
    assert ada.claim_next() is None
    app.clock.move(3600)
    assert ready(ada) == [leaf.id]


def test_a_parent_waits_only_while_it_has_an_unfinished_child(lite):
    ada = lite.join("ada")
    parent = ada.add("Parent")
    assert ready(ada) == [parent.id]
    one, other, moved = (ada.add(title, parent=parent) for title in ("One", "Other", "Moved"))
    assert ready(ada) == [one.id, other.id, moved.id]
    finish(ada, one)
    ada.close_thread(other, "abandoned")
    ada.plan(moved, parent=None)
    assert ready(ada) == [parent.id, moved.id]
    ada.reopen_thread(other)
    assert ready(ada) == [other.id, moved.id]


def test_cycles_are_found_over_all_edges_also_on_reparenting_and_superseding(lite):
    ada = lite.join("ada")
    parent = ada.add("Parent")
    child = ada.add("Child", parent=parent)
    later = ada.add("Later", after=parent)
    for change, among in [
        (lambda: ada.plan(parent, add_after=child), {parent, child}),
        (lambda: ada.plan(child, add_after=parent), {parent, child}),
        (lambda: ada.plan(child, add_after=later), {parent, child, later}),
        (lambda: ada.plan(parent, parent=child), {parent, child}),
        (lambda: ada.plan(later, parent=child), {parent, child, later}),
        (lambda: ada.post(HANDOFF, supersedes=child, after=later), {parent, child, later}),
    ]:
        with pytest.raises(Cycle) as refused:
            change()
        path = refused.value.path
        assert (set(path), path[0]) == ({each.id for each in among}, path[-1])
    with pytest.raises(Cycle):
        ada.add("New", parent=parent, after=later)


def test_a_thread_after_abandoned_work_needs_attention(lite):
    ada, http = lite.join("ada"), lite.http("ada")
    first = ada.add("First")
    second = ada.add("Second", after=first)
    ada.close_thread(first, "abandoned")
    assert [each.abandoned for each in ada.thread(second).waiting_on] == [True]
    assert (ready(ada), section(http.get("/"), "attention")) == ([], [second.id])
    assert "Waits on First , which was abandoned" in words(http.get(f"/threads/{second.id}"))
    ada.reopen_thread(first)
    assert section(http.get("/"), "attention") == []


@pytest.mark.parametrize("sorted_max", [1, 100])
def test_deferred_work_is_ready_at_the_instant_with_no_write_in_any_zone(app, monkeypatch, sorted_max):
    monkeypatch.setattr(lookups, "_DUE_SORTED_MAX", sorted_max)
    ada, instant = app.join("ada"), app.clock.now + timedelta(hours=1)
    ada.add("Later still", priority=0, not_before=instant + timedelta(microseconds=1))
    zones = [timezone(timedelta(hours=hours)) for hours in (-11, 0, 5.75)]
    deferred = [ada.add("Deferred", not_before=instant.astimezone(zone).isoformat()).id for zone in zones]
    app.clock.move(3599.999999)
    assert ready(ada) == []
    app.clock.move(0.000001)
    assert ready(ada) == deferred
    assert app.events()[-1].data["thread_id"] == deferred[-1]


def test_every_view_agrees_on_what_is_ready(lite):
    ada, http = lite.join("ada"), lite.http("ada")
    first = ada.add("First", priority=4)
    second = ada.add("Second", after=first, priority=0)
    assert [each.ready for each in ada.threads().items] == [True, False]
    assert [ada.thread(each).ready for each in (first, second)] == [True, False]
    assert [ada.plan_tree(each).thread.ready for each in (first, second)] == [True, False]
    assert [bool(ada.resume(each.id).warnings) for each in (first, second)] == [False, True]
    assert ["Waiting" in words(http.get(f"/threads/{each.id}")) for each in (first, second)] == [False, True]
    assert "Waits on First" in words(http.get("/"))
    assert (ready(ada), ada.outlook().waiting.first[0].id) == ([first.id], second.id)
    assert (ada.claim_next().plan.thread_id, ada.claim_next()) == (first.id, None)


def test_a_dependant_does_not_start_until_the_work_before_it_is_reported_done(lite):
    ada = lite.join("ada")
    first = ada.post(HANDOFF)
    second = ada.add("Second", after=first)
    lease = ada.claim_next()
    ada.reply(first, REPLY, lease=lease)
    ada.status(lease, "blocked", "In review.")
    ada.release(lease)
    assert ready(ada) == []
    finish(ada, first)
    assert ready(ada) == [second.id]


def test_edges_are_added_and_removed_singly_and_a_finished_target_is_valid(lite):
    ada = lite.join("ada")
    done, pending, also_done = (ada.add(title) for title in ("Done", "Pending", "Also done"))
    thread = ada.add("Thread", after=done)
    for each in (done, also_done):
        finish(ada, each)
    assert ada.plan(thread, add_after=[pending, also_done]).after == (done.id, pending.id, also_done.id)
    left = ada.plan(thread, remove_after=pending)
    assert (left.after, left.ready) == ((done.id, also_done.id), True)
