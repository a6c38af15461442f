"""What a thread gets from the threads around it, and what it is told of them."""

from passdown.server.features.threads import places
from tests.support.pages import section, words
from tests.support.plans import finish, ready


def test_a_successor_gets_the_keywords_unless_it_gives_its_own_or_those_are_withdrawn(lite):
    admin = lite.admin

    def supersede(old, **given):
        return admin.thread(admin.post(title="New", topic="backlog", supersedes=old, **given))

    old = admin.add("Old", keywords="tax", priority=1)
    admin.plan(old, keywords="Billing")
    new = supersede(old)
    assert (new.post.keywords, ready(admin, keyword="billing")) == (("Billing",), [new.id])
    own = admin.thread(admin.add("Part", parent=new, priority=2, keywords="web"))
    assert (own.priority, own.keywords, supersede(own, keywords="api").keywords) == (2, ("web",), ("api",))
    admin.withdraw(new)
    assert supersede(new).keywords == ()


def test_a_child_inherits_no_priority_and_is_told_of_a_more_urgent_parent(lite):
    admin = lite.admin
    parent = admin.add("Urgent", priority=0, keywords="tax")
    part = admin.add("Part", parent=parent)
    assert (admin.thread(part).priority, admin.thread(part).keywords) == (2, ())
    assert "Its parent has priority 0" in part.warnings[0]
    assert admin.add("Can wait", parent=parent, priority=3).warnings == ()


def test_work_that_waits_on_a_withdrawn_thread_needs_attention_until_that_is_replaced(app):
    admin, http = app.admin, app.http()
    parent = admin.add("Parent")
    kid = admin.add("Kid", parent=parent)
    later = admin.add("Later", after=kid)
    before = admin.withdraw(kid).seq - 1
    parent = admin.post(title="Parent again", topic="backlog", supersedes=parent)
    page = http.get("/")
    assert section(page, "attention") == [later.id, parent.id]
    assert "which was withdrawn and is never offered. Supersede that" in words(page)
    assert section(http.get(f"/?as_of={before}"), "attention") == []

    kid = admin.post(title="Kid again", topic="backlog", supersedes=kid)
    assert (section(http.get("/"), "attention"), ready(admin)) == ([], [kid.id])


def test_a_place_counts_the_finished_children_that_it_leaves_out(app, monkeypatch):
    monkeypatch.setattr(places, "_CHILDREN_SHOWN_MAX", 1)
    admin = app.admin
    parent = admin.add("Parent")
    first, *others = parts = [admin.add("Part", parent=parent) for _ in range(5)]
    for each in parts:
        finish(admin, each, "It works.")
    admin.reopen_thread(others[0])
    admin.plan(others[1], parent=None)
    admin.post(title="Again", topic="backlog", supersedes=others[2])
    successor = admin.post(title="Parent again", topic="backlog", supersedes=parent)
    place = admin.thread(successor).plan
    assert ([(each.id, each.ending.note) for each in place.children], place.more_children) == (
        [(first.id, "It works.")],
        1,
    )
    assert "Its part Part Done It works." in words(app.http().get(f"/threads/{successor.id}"))
