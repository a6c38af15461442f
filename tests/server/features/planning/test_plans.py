"""Adding work, changing plans, and what is refused."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from passdown.errors import (
    Cycle,
    Forbidden,
    Invalid,
    NotFound,
    PlanTooLarge,
    RubricRejected,
    SourceExists,
    UnfinishedWork,
    WrongState,
)
from passdown_domain.planning import rules
from tests.support.plans import finish, ready, waits
from tests.support.texts import HANDOFF, REPLY


def test_a_title_is_enough_on_the_backlog_and_replies_are_judged_as_on_handoffs(lite):
    ada = lite.join("ada")
    added = ada.thread(ada.add("  Stop billing from retrying  declined cards "))
    assert (added.topic, added.title, added.ready) == ("backlog", "Stop billing from retrying declined cards", True)
    with pytest.raises(RubricRejected):
        ada.reply(added, "Mine now. I will look at it next week.")
    ada.reply(added, REPLY)
    ada.reply(ada.add(added.title, "Ask Zoë first."), REPLY)
    with pytest.raises(Invalid, match="`title` is needed"):
        ada.add(" ")
    with pytest.raises(Invalid, match="`body` or `fields`"):
        ada.post(title="A title alone")


def test_a_workspace_keeps_a_backlog_topic_of_its_own(lite):
    admin = lite.admin
    before = admin.add("Under the built-in rules")
    assert admin.put_topic("backlog", {"constraints": {"max_words": 10}}).revision == 1
    assert [(each.topic, each.revision) for each in admin.topics().items] == [("backlog", 1), ("handoffs", 1)]
    with pytest.raises(RubricRejected):
        admin.add("Long", HANDOFF)
    revision = admin.thread(before).post.judgement.topic_revision
    assert admin.topic("backlog", revision=revision).tagline.startswith("Work that is planned")


def test_each_part_of_a_plan_is_changed_and_cleared_by_any_member(app):
    ada, bo = app.join("ada"), app.join("bo")
    first, epic, thread = ada.add("First"), ada.add("Epic"), ada.post(HANDOFF, keywords="old")
    tomorrow = app.clock.now + timedelta(days=1)
    set_to = {"priority": 0, "parent": epic.id, "not_before": tomorrow, "repository": "example.com/shop"}
    changed = bo.plan(thread, add_after=first, paths=["./src/", "src/**"], keywords=["New", "New"], **set_to)
    assert {name: getattr(changed, name) for name in set_to} == set_to
    assert (changed.after, changed.paths, changed.keywords) == ((first.id,), ("src/**",), ("New",))
    assert bo.plan(thread, add_after=first, priority=0).seq == changed.seq, "no change, no event"

    cleared = bo.plan(thread, remove_after=first, **dict.fromkeys([*set_to, "paths", "keywords"]))
    assert (cleared.priority, cleared.after, cleared.parent, cleared.paths, cleared.keywords) == (2, (), None, (), ())
    assert cleared.ready
    assert waits(ada, thread, as_of=changed.seq) == [("date", thread.id), ("dependency", first.id)]
    assert waits(ada, epic, as_of=changed.seq) == [("child", thread.id)]
    with pytest.raises(Forbidden):
        app.join("reader", "reader").plan(thread, priority=1)


def test_lists_filter_on_the_plan_and_page_in_the_order_of_next(app):
    ada = app.join("ada")
    epic = ada.add("Epic")
    usual = ada.add("Usual", parent=epic, keywords="50%_off")
    part = ada.add("Part", parent=usual, priority=3, keywords="50 off")
    app.clock.move(60)
    due = ada.add("Due", priority=1, not_before=app.clock.now)
    urgent, late = ada.add("Urgent", priority=0), ada.add("Late", priority=1)

    def listed(**query):
        return [each.id for each in ada.each(ada.threads, limit=1, **query)]

    assert listed(ready=True) == [urgent.id, due.id, late.id, part.id]
    assert listed(ready=False) == [epic.id, usual.id]
    assert (listed(parent=epic), listed(parent=epic, ready=True)) == ([usual.id], [part.id])
    assert listed(keyword="50%_OFF") == [usual.id]
    assert listed(since=app.clock.now) == [due.id, urgent.id, late.id]
    assert listed(ready=True, as_of=part.seq) == [part.id]
    assert listed(ready=True, state="done") == []


def test_new_keywords_find_a_thread_until_they_are_withdrawn(lite):
    ada = lite.join("ada")
    thread = ada.add("Saved carts", keywords="old")
    changed = ada.plan(thread, keywords="zanzibar")
    assert [each.id for each in ada.discover("zanzibar").candidates] == [thread.id]
    assert (ready(ada, keyword="zanzibar"), ready(ada, keyword="old")) == ([thread.id], [])
    ada.withdraw(changed.seq)
    assert ada.discover("zanzibar").candidates == ready(ada, keyword="zanzibar", as_of=changed.seq) == []
    assert ada.thread(thread, as_of=changed.seq).keywords == ()


def test_a_source_id_is_unique_in_its_workspace_and_finds_its_thread(app):
    ada = app.join("ada")
    first = ada.add("Imported", source_id="bd-7")
    with pytest.raises(SourceExists) as refused:
        ada.add("Again", source_id=" bd-7")
    assert refused.value.thread_id == first.id
    assert [(each.id, each.source_id) for each in ada.threads(source_id="bd-7").items] == [(first.id, "bd-7")]
    assert ada.threads(source_id="bd-8").items == []
    app.client(app.admin.add_workspace("other").token).add("Elsewhere", source_id="bd-7")


def test_a_wrong_plan_is_refused_with_its_cause_and_changes_nothing(lite):
    ada = lite.join("ada")
    foreign = lite.client(lite.admin.add_workspace("other").token).add("Not ours")
    thread, other = ada.add("Ours"), ada.add("Also ours")
    before = len(lite.events())
    for change, kind, cause in [
        ({"add_after": foreign}, NotFound, "`add_after` names"),
        ({"remove_after": "th_0"}, NotFound, "`remove_after` names"),
        ({"parent": foreign, "priority": 0}, NotFound, "`parent` names"),
        ({"add_after": thread}, Cycle, "wait on each other"),
        ({"parent": thread}, Cycle, "wait on each other"),
        ({"add_after": other, "remove_after": other}, Invalid, "both name"),
        ({"priority": 5}, Invalid, "`priority`"),
        ({"not_before": "soon"}, Invalid, "`not_before` is not a time"),
        ({"not_before": "9999-12-31T23:59:59-12:00"}, Invalid, "`not_before`"),
        ({"paths": ["../up"]}, Invalid, r"`paths\[0\]`"),
        ({"paths": ["a", " "]}, Invalid, r"`paths\[1\]` is empty"),
        ({"paths": [f"f{n}" for n in range(32)]}, Invalid, "at most 31"),
    ]:
        with pytest.raises(kind, match=cause):
            ada.plan(thread, **change)
    with pytest.raises(NotFound, match="`after` names"):
        ada.add("New", after=foreign)
    assert len(lite.events()) == before


def test_a_graph_past_a_limit_is_refused(lite, monkeypatch):
    for name in ("DEPTH_MAX", "AFTER_MAX"):
        monkeypatch.setattr(rules, name, 2)
    for name in ("DESCENDANTS_MAX", "DEPENDANTS_MAX"):
        monkeypatch.setattr(rules, name, 3)
    ada = lite.join("ada")
    first, root, *others = (ada.add(f"Loose {number}") for number in range(4))
    child = ada.add("Child", parent=root)
    grandchild = ada.add("Grandchild", parent=child)
    ada.plan(root, add_after=first)
    for asked, cause in [
        ({"parent": grandchild}, "on 2 levels"),
        ({"parent": root}, f"may wait on {first.id}"),
        ({"after": first}, f"may wait on {first.id}"),
        ({"after": [root, *others]}, "come after 2 others"),
    ]:
        with pytest.raises(PlanTooLarge, match=cause):
            ada.add("One more", **asked)
    ada.plan(root, remove_after=first)
    ada.add("Third", parent=root)
    with pytest.raises(PlanTooLarge, match="3 threads under it"):
        ada.plan(first, parent=child)


def test_two_simultaneous_edits_cannot_make_a_cycle_between_them(app):
    clients = [app.join("ada"), app.join("bo")]

    def edit(client, thread, other):
        try:
            return client.plan(thread, add_after=other).after
        except Cycle as refusal:
            return refusal.path

    with ThreadPoolExecutor(2) as pool:
        for _ in range(8):
            pair = [clients[0].add(title).id for title in ("One", "Other")]
            assert sorted(map(len, pool.map(edit, clients, pair, pair[::-1]))) == [1, 3]


def test_a_waiting_thread_can_be_claimed_but_only_its_author_can_finish_it_early(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    first = ada.add("First")
    second = ada.add("Second", after=first)
    part = ada.add("Part", parent=second)
    lease = bo.claim(f"thread:{second.id}")
    assert [(each.kind, each.id) for each in lease.plan.waiting_on] == [("dependency", first.id), ("child", part.id)]
    with pytest.raises(UnfinishedWork) as refused:
        bo.status(lease, "done")
    assert refused.value.threads == (first.id, part.id)
    bo.release(lease)
    assert ada.close_thread(second).state == "done"


def test_threads_under_one_lease_are_done_together(lite):
    ada = lite.join("ada")
    first = ada.add("First")
    second = ada.add("Second", after=first)
    third = ada.add("Third", after=second)
    ada.status(ada.claim([f"thread:{first.id}", f"thread:{second.id}"]), "done")
    assert ready(ada) == [third.id]


def test_a_successor_keeps_the_plan_the_children_and_the_dependants(app):
    ada = app.join("ada")
    first, epic = ada.add("First"), ada.add("Epic")
    old = ada.add("Old", after=first, parent=epic, priority=1, paths="src/**")
    child, dependant = ada.add("Child", parent=old), ada.add("Dependant", after=old)
    new = ada.thread(ada.post(HANDOFF, supersedes=old, priority=0))
    assert (new.priority, new.after, new.parent, new.paths) == (0, (first.id,), epic.id, ("src/**",))
    assert waits(ada, new) == [("dependency", first.id), ("child", child.id)]
    assert (waits(ada, dependant), waits(ada, epic)) == ([("dependency", new.id)], [("child", new.id)])
    assert ada.thread(ada.add("Late", after=old)).after == (new.id,)
    with pytest.raises(WrongState, match=new.id):
        ada.plan(old, priority=3)


def test_show_resume_and_a_lease_say_how_each_dependency_ended(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    epic, first = ada.add("Billing"), ada.post(HANDOFF, title="Retries")
    second = ada.add("Second", after=first, parent=epic)
    reply = ada.reply(first, REPLY)
    assert [each.id for each in ada.plan_tree(first).frees] == [second.id]
    finish(ada, first, "See errors.py.")
    for place in (bo.thread(second).plan, bo.resume(second.id).plan, bo.claim_next().plan):
        [before] = place.after
        assert (place.label, place.parent.label, before.label, before.state) == ("Second", "Billing", "Retries", "done")
        assert (before.ending.by, before.ending.note) == ("ada", "See errors.py.")
        assert before.ending.last_reply.startswith(REPLY[:40])
    ada.withdraw(reply)
    assert bo.thread(second).plan.after[0].ending.last_reply is None


def test_a_resumption_stays_small_however_large_the_plan(lite):
    ada = lite.join("ada")
    before = [ada.add("🙂" * 160) for _ in range(25)]
    for each in before[:20]:
        ada.close_thread(each, note="🙂" * 2000)
    thread = ada.add("Last", after=before, paths=[f"{n}{'x' * 250}" for n in range(31)])
    answer = lite.http("ada").get(f"/api/threads/{thread.id}/resume")
    plan = answer.json()["plan"]
    assert len(answer.content) < 8000
    assert len(plan["after"]) + plan["more_after"] == 25


def test_a_reopening_and_its_note_stand_in_place_of_the_old_status(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.post(HANDOFF)
    lease = bo.claim_next()
    bo.status(lease, "blocked", "No sandbox account.")
    bo.release(lease)
    resumed = ada.resume(thread.id)
    assert (resumed.blockers, "No blocker is named." in resumed.missing) == ("No sandbox account.", False)
    with pytest.raises(Forbidden):
        lite.join("cy").reopen_thread(thread)
    bo.reopen_thread(thread, "The account came.")
    for answer in (ada.thread(thread), ada.resume(thread.id), taken := ada.claim_next()):
        assert (answer.status, answer.plan.reopened.by, answer.plan.reopened.note) == (None, "bo", "The account came.")
    ada.status(taken, "working")
    assert ada.thread(thread).plan.reopened is None


def test_a_holder_who_comes_back_after_an_expiry_takes_nothing_over(lite):
    ada = lite.join("ada")
    thread = ada.add("Saved carts")
    for _ in range(3):
        ada.status(ada.claim(f"thread:{thread.id}", ttl_seconds=60), "blocked")
        lite.clock.move(60)
    assert ada.thread(thread).takeovers == 0
    assert lite.join("bo").claim(f"thread:{thread.id}").takeovers == ada.thread(thread).takeovers == 1
