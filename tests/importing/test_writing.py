import itertools
from datetime import datetime

import pytest

from passdown.errors import Conflict
from passdown.importing import sources
from passdown.importing.writing import PARKED, Move
from tests.support.backlogs import bead, beads_file, move_in, ready, said, task, threads
from tests.support.cli import Cli

LEAK = "Use postgres://shop:" + "hT7vQ2xLp9Zr@db.internal/shop"
PLAN = (
    bead("epic"),
    bead("shipped", status="closed", parent="epic"),
    bead("second", parent="epic", after=["first"]),
    bead("first", parent="epic", after=["shipped"]),
    bead("taken", status="in_progress"),
)


def test_an_item_keeps_all_it_had_and_its_people_are_only_quoted(app, tmp_path):
    comment = {"id": 1, "author": "bo", "text": "Seen\nagain \x00", "created_at": "2025-02-03T00:00:00Z"}
    fields = {"description": "What", "notes": "How", "created_by": "ada", "created_at": "2025-02-01T00:00:00Z"}
    later = {"priority": 0, "labels": ["web"], "defer_until": "2100-01-01T00:00:00Z", "estimated_minutes": 30}
    lead = app.join("lead")
    move_in(lead, beads_file(tmp_path, bead("a", comments=[comment], **fields, **later), *PLAN))

    [found] = lead.threads(source_id="a").items
    assert (found.title, found.priority, found.keywords, found.not_before.year) == ("Do a", 0, ("web",), 2100)
    body = lead.thread(found).post.body
    assert body.startswith('From beads: a, by "ada", dated "2025-02-01T00:00:00Z".\n\nWhat\n\n## Notes\n\nHow')
    assert [each.body for each in lead.thread(found).comments.items] == [
        'In beads, by "bo", dated "2025-02-03T00:00:00Z":\n\nSeen\nagain \\x00'
    ]
    assert "Seen" not in body
    assert "estimated_minutes: 30" in body
    assert {event.actor for event in app.events() if event.type.startswith(("thread", "lease"))} == {"lead"}
    now = threads(lead)
    assert (now["shipped"].state, now["taken"].state, now["taken"].holder) == ("done", "blocked", None)
    assert (now["second"].after, now["second"].parent) == ((now["first"].id,), now["epic"].id)
    assert ready(lead) == ["first"]


def test_comments_come_whole_and_once_and_mention_nobody(lite, tmp_path):
    lead, long = lite.join("lead"), "A line of a log.\n" * 600 + "The end."
    comments = [{"text": text} for text in ("+1", "+1", "@admin look", long)]

    def bring():
        report = move_in(lead, beads_file(tmp_path, bead("a", status="closed", comments=comments)))
        return report, lead.thread(report.threads["a"]).comments.items

    _, first = bring()
    texts = [each.body.partition("\n\n")[2] for each in first]
    assert (texts[:3], "".join(texts[3:])) == (["+1", "+1", "@admin look"], long)
    assert not any(each.mentions for each in first)
    report, again = bring()
    assert (again, report.notices) == (first, [])
    comments.append({"text": "Later"})
    report, more = bring()
    assert (more[:-1], more[-1].body) == (first, "In beads:\n\nLater")
    assert "new comments" in said(report, "note")["a"]


def test_next_goes_by_the_age_that_items_had(lite, tmp_path):
    new, old = bead("new", created_at="2025-01-01T09:00:00Z"), bead("old", created_at="2025-01-01T10:00:00.5+02:00")
    move_in(lite.admin, beads_file(tmp_path, new, old))
    assert ready(lite.admin) == ["old", "new"]


def test_what_is_too_long_for_a_post_is_kept_whole(lite, tmp_path):
    title, text, labels = "word " * 50 + "end", "A line of text.\n" * 3000, [f"label-{n}" for n in range(25)]
    admin = lite.admin
    path = beads_file(
        tmp_path,
        bead("long", title=title, description=text, labels=labels),
        bead("full", description=text[:31_000]),
        bead("huge", description=text * 30),
    )
    report = move_in(admin, path)

    post = admin.thread(report.threads["long"]).post
    whole = admin.artifact(post.artifact).decode()
    assert all(part in whole for part in (title, text, "label-24"))
    assert post.artifact in post.body
    assert text[:31_000] in admin.thread(report.threads["full"]).post.body
    assert (list(said(report, "note")), list(said(report, "left_out"))) == (["long"], ["huge"])


def test_a_run_cut_short_at_any_write_offers_nothing_wrongly_and_is_finished_by_the_next(lite, tmp_path):
    path, client = beads_file(tmp_path, *PLAN), lite.admin

    def stop_after_a_write(response):
        if response.request.method == "POST":
            raise KeyboardInterrupt

    client._http.event_hooks["response"].append(stop_after_a_write)
    admin = lite.admin
    for runs in itertools.count(1):
        try:
            report = move_in(client, path)
            break
        except KeyboardInterrupt:
            assert set(ready(admin)) <= {"first"}
            assert runs < 30

    assert runs > 2 * len(PLAN)
    assert (report.known, report.notices, ready(admin), admin.leases().items) == (len(PLAN), [], ["first"], [])
    states = {name: thread.state for name, thread in threads(admin).items()}
    assert states == {"epic": "open", "shipped": "done", "second": "open", "first": "open", "taken": "blocked"}
    assert len(admin.threads().items) == len(PLAN)


@pytest.mark.parametrize("overtaken_at", [0, 2, len(PLAN)])
def test_two_runs_at_once_add_each_item_once(lite, tmp_path, overtaken_at):
    admin, path = lite.admin, beads_file(tmp_path, *PLAN)
    slow, others = Move(admin, sources.read(str(path))), []
    slow.survey(lambda *_: None)
    slow.write(lambda done, _: done == overtaken_at and others.append(move_in(admin, path)))

    reports = [slow.report(), *others]
    assert sum(sum(each.added.values()) for each in reports) == len(admin.threads().items) == len(PLAN)
    assert ([each.notices for each in reports], ready(admin)) == ([[], []], ["first"])


def test_a_repeat_leaves_the_teams_changes_and_tells_of_the_trackers(lite, tmp_path):
    admin = lite.admin
    ids = move_in(admin, beads_file(tmp_path, *PLAN)).threads
    admin.reopen_thread(ids["taken"])
    admin.plan(ids["second"], remove_after=ids["first"], priority=0)
    before = lite.events()

    changed = bead("epic", description="More"), *PLAN[1:3], PLAN[3] | {"status": "closed"}, PLAN[4]
    notes = said(move_in(admin, beads_file(tmp_path, *changed)), "note")

    assert lite.events() == before
    assert list(notes) == ["epic", "first"]
    assert f"passdown close {ids['first']}" in notes["first"]


def test_a_secret_stops_one_item_and_its_dependants_wait_until_it_is_mended(lite, tmp_path):
    admin, rest = lite.admin, (bead("b", after=["a"]), bead("c", parent="a"), bead("d", after=["a"], status="closed"))
    report = move_in(admin, beads_file(tmp_path, bead("a", comments=[{"text": f"Hello\n{LEAK}"}]), *rest))

    assert "comment 1 holds what looks like a secret" in said(report, "left_out")["a"]
    assert "hT7v" not in str(report)
    assert (list(said(report, "parked")), list(said(report, "note")), ready(admin)) == (["b", "c"], ["d"], [])

    assert move_in(admin, beads_file(tmp_path, bead("a"), *rest)).notices == []
    now = threads(admin)
    assert now["b"].after == now["d"].after == (now["c"].parent,) == (now["a"].id,)
    assert (now["b"].not_before, ready(admin)) == (None, ["c"])


def test_the_parent_of_a_left_out_child_is_not_offered_and_its_other_children_are(lite, tmp_path):
    admin, rest = lite.admin, (bead("lone"), bead("epic"), bead("sibling", parent="epic"))
    children = bead("a", parent="lone"), bead("b", parent="epic")
    report = move_in(admin, beads_file(tmp_path, *rest, *(each | {"notes": LEAK} for each in children)))
    assert "Its child a was left out" in said(report, "parked")["lone"]
    assert "Its child b was left out" in said(report, "note")["epic"]
    assert ready(admin) == ["sibling"]

    move_in(admin, beads_file(tmp_path, *rest, *children))
    assert (ready(admin), threads(admin)["lone"].not_before) == (["sibling", "a", "b"], None)


def test_the_child_of_an_unreadable_item_is_parked(lite, tmp_path):
    report = move_in(lite.admin, beads_file(tmp_path, bead("a", priority="high"), bead("b", parent="a")))
    assert (list(said(report, "parked")), ready(lite.admin)) == (["b"], [])


@pytest.mark.parametrize("date", ["2027-06-01T00:00:00Z", "2020-06-01T09:30:00.25+02:00"])
def test_the_remedy_for_a_parked_item_keeps_its_date(lite, tmp_path, date):
    report = move_in(lite.admin, beads_file(tmp_path, bead("a", after=["missing"], defer_until=date)))
    Cli(lite)(*said(report, "parked")["a"].partition("passdown ")[2].split())
    assert threads(lite.admin)["a"].not_before == datetime.fromisoformat(date)


def test_a_repeat_leaves_the_teams_changes_to_parked_threads(lite, tmp_path):
    parked = bead("parked", status="in_progress", after=["first", "missing"], parent="epic")
    admin, path = lite.admin, beads_file(tmp_path, bead("epic"), bead("first"), parked, bead("last", after=["parked"]))
    ids = move_in(admin, path).threads
    admin.reopen_thread(ids["parked"])
    admin.plan(ids["parked"], remove_after=ids["first"], parent=None)
    admin.plan(ids["last"], remove_after=ids["parked"])
    before = lite.events()
    assert [each.about for each in move_in(admin, path).notices] == ["parked"]
    assert lite.events() == before


def test_a_repeat_names_each_change_in_the_tracker_with_a_remedy_that_works(lite, tmp_path):
    admin, named = lite.admin, bead("named", created_at="2025-01-01T09:00:00Z")
    ids = move_in(admin, beads_file(tmp_path, named, bead("a", status="closed"), bead("b"), bead("ours"))).threads
    admin.close_thread(ids["ours"])
    now = named | {"title": "Other"}, bead("a"), bead("b", after=["a"], parent="named", priority=0)
    notices = move_in(admin, beads_file(tmp_path, *now, bead("ours", notes="More"))).notices

    assert ['is now "Other"' in each.detail for each in notices if each.about == "named"] == [True]
    for remedy in filter(None, (each.detail.partition("To agree: passdown ")[2] for each in notices)):
        Cli(lite)(*remedy.split())
    b = threads(admin)["b"]
    assert (ready(admin), b.after, b.parent, b.priority) == (["a"], (ids["a"],), ids["named"], 0)


def test_a_cycle_and_a_dangling_reference_are_named_with_a_remedy_that_works(lite, tmp_path):
    cli = Cli(lite)
    path = beads_file(
        tmp_path,
        bead("a", after=["b"]),
        bead("b", after=["a"]),
        bead("lost", after=["external:other:x"]),
        bead("deleted", status="tombstone"),
        bead("epic", after=["part"]),
        bead("part", parent="epic", after=["deleted"]),
    )
    before = lite.events()
    rehearsed = cli("add", "--from", path, "--dry-run", status=1).stdout
    assert lite.events() == before
    assert "Would add 5 items from beads: 5 open." in rehearsed
    assert "the cycle b → a → b" in rehearsed

    report = cli.json("add", "--from", path, status=1)
    parked = {each["about"]: each["detail"] for each in report["notices"] if each["kind"] == "parked"}
    assert list(parked) == ["b", "lost"]
    assert ready(lite.admin) == ["part"]
    for remedy in parked.values():
        cli(*remedy.partition("passdown ")[2].split())
    assert ready(lite.admin) == ["b", "lost", "part"]
    assert "Here already: 5." in cli("add", "--from", "-", stdin=path.read_bytes()).stdout


def test_a_repeat_does_not_take_over_a_workers_lease(lite, tmp_path):
    admin, path = lite.admin, beads_file(tmp_path, bead("a", status="in_progress", after=["missing"]))
    lease = admin.claim(f"thread:{move_in(admin, path).threads['a']}")
    assert "a" in said(move_in(admin, path), "parked")
    assert [each.id for each in admin.leases().items] == [lease.id]


def test_an_archived_id_that_was_used_again_is_reported_and_not_guessed(lite, tmp_path):
    task(tmp_path, "task-1", into="archive/tasks")
    task(tmp_path, "TASK-1", status="Done")
    task(tmp_path, "task-2", "dependencies: [task-1]")
    report = move_in(lite.admin, tmp_path)

    now = threads(lite.admin)
    assert "more than one item" in said(report, "parked")["task-2"]
    assert (now["task-2"].after, now["task-2"].not_before) == ((), PARKED)
    assert (now["TASK-1"].state, now["archive/tasks/task-1 - A-task"].state) == ("done", "abandoned")


def test_two_projects_with_the_same_ids_are_kept_apart(lite, tmp_path):
    admin = lite.admin
    task(tmp_path / "one", "task-1", into="completed")
    task(tmp_path / "two", "task-1")
    task(tmp_path / "two", "task-2", "dependencies: [task-1]")
    task(tmp_path / "three", "task-3", "dependencies: [task-1]")
    move_in(admin, tmp_path / "one")

    with pytest.raises(Conflict, match="--id-prefix"):
        move_in(admin, tmp_path / "two")
    move_in(admin, tmp_path / "two", "two/")
    move_in(admin, tmp_path / "three")

    assert list(threads(admin)) == ["task-1", "two/task-1", "two/task-2", "task-3"]
    assert ready(admin) == ["two/task-1"]


def test_a_later_export_can_name_what_an_earlier_one_brought(lite, tmp_path):
    first = move_in(lite.admin, beads_file(tmp_path, bead("a"))).threads["a"]
    move_in(lite.admin, beads_file(tmp_path, bead("b", after=["a"])))
    assert threads(lite.admin)["b"].after == (first,)


def test_the_command_refuses_what_it_cannot_mean(lite, tmp_path):
    cli, path = Cli(lite), beads_file(tmp_path, bead("a\x1b[2J"), bead("b"))
    for arguments in ([], ["A title", "--dry-run"], ["A title", "--from", path], ["--from", path, "--priority", 0]):
        cli("add", *arguments, status=2)
    assert "role" in Cli(lite, "eye", "auditor")("add", "--from", path, status=1).stderr
    assert not threads(lite.admin)
    assert "a\\x1b[2J" in cli("add", "--from", path, status=1).stdout
