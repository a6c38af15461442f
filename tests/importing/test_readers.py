import json
from datetime import UTC, datetime

import pytest

from passdown.importing import sources
from passdown.importing.items import Comment
from passdown.importing.posts import post_of
from passdown_domain.errors import Malformed, TooLarge
from tests.support.backlogs import bead, beads_file, said, task

URL = "https://github.com/acme/shop/issues/"


def read(path):
    export = sources.read(str(path))
    return export, {item.id: item for item in export.items}


def read_github(folder, *issues):
    (folder / "gh.json").write_text(json.dumps(issues))
    return read(folder / "gh.json")


def issue(number, **fields):
    return {"number": number, "url": f"{URL}{number}", "title": f"Issue {number}", "state": "OPEN"} | fields


def linked(*issues, total=None):
    return {"nodes": issues, "totalCount": total or len(issues)}


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({}, "open"),
        ({"status": "closed", "close_reason": "Won't fix"}, "done"),
        ({"status": "Closed "}, "done"),
        ({"status": "in_progress"}, "blocked"),
        ({"status": "in_review"}, "blocked"),
        ({"status": "deferred"}, "blocked"),
        ({"status": "deferred", "defer_until": "2030-01-01T00:00:00Z"}, "open"),
        ({"issue_type": "gate"}, "blocked"),
        ({"is_template": True}, "blocked"),
        ({"edges": [("b", "conditional-blocks")]}, "blocked"),
    ],
)
def test_what_beads_holds_back_arrives_blocked(tmp_path, fields, state):
    assert read(beads_file(tmp_path, bead("a", **fields)))[1]["a"].state == state


def test_only_the_edges_that_order_work_in_beads_become_edges(tmp_path):
    export, items = read(
        beads_file(
            tmp_path,
            bead("epic", status="deferred"),
            bead("child", parent="epic", edges=[("other", "parent-child"), ("seen", "discovered-from")]),
            bead("grandchild", parent="child"),
            bead("last", edges=[("epic", "Waits-For"), ("child", "after")]),
            bead("later", defer_until="2030-01-01T02:00:00.123456789+02:00"),
        )
    )
    assert (items["child"].parent, items["child"].after, items["last"].after) == ("epic", (), ("child",))
    assert "seen (discovered-from)" in items["child"].record
    assert "one parent" in said(export, "note")["child"]
    assert '"after"' in said(export, "note")["last"]
    assert items["grandchild"].state == "blocked"
    assert items["later"].not_before.replace(microsecond=0) == datetime(2030, 1, 1, tzinfo=UTC)


def test_a_line_that_cannot_come_is_named_and_spoils_no_other(tmp_path):
    export, items = read(
        beads_file(
            tmp_path,
            "<<<<<<< HEAD",
            bead("a"),
            bead("a"),
            bead("b", priority=9),
            {"_type": "memory", "key": "k", "value": "v"},
            bead("c", status="tombstone"),
            bead("d"),
            bead("d", status="closed"),
        )
    )
    assert list(items) == ["a"]
    assert list(said(export, "left_out")) == ["line 1", "line 4", "d"]
    assert "priority" in said(export, "left_out")["line 4"]
    assert "line 7, line 8" in said(export, "left_out")["d"]
    assert list(said(export, "note")) == ["line 5", "c"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same_items(tmp_path, encoding):
    paths = [beads_file(tmp_path, bead("a", description="Grüße\u2028dir")), task(tmp_path, "task-1", body="Grüße")]
    before = [read(source)[0] for source in (paths[0], tmp_path / "backlog")]
    for path in paths:
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert [read(source)[0] for source in (paths[0], tmp_path / "backlog")] == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no issues"), ("[]", "no issues"), ("id,title\n1,a", "no issues"), ('[{"number": 1', "whole JSON array"),
     ('[{"number": 1}]', "`title`"), ("[" * 100_000, "whole JSON array")],
    ids=range(6),
)  # fmt: skip
def test_a_file_that_is_no_export_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    with pytest.raises(Malformed, match=cause):
        read(tmp_path / "file")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "IMPORT_FILE_MAX", 10)
    with pytest.raises(TooLarge):
        read(beads_file(tmp_path, bead("a")))


def test_a_folder_stands_for_the_one_backlog_in_it(tmp_path):
    with pytest.raises(Malformed, match="no tasks folder"):
        read(tmp_path)
    task(tmp_path, "task-1")
    assert read(tmp_path) == read(tmp_path / "backlog") == read(tmp_path / "backlog/tasks")
    (tmp_path / ".beads").mkdir()
    beads_file(tmp_path / ".beads", bead("a"))
    assert list(read(tmp_path / ".beads")[1]) == ["a"]
    with pytest.raises(Malformed, match="more than one"):
        read(tmp_path)


def test_a_tasks_state_follows_its_folder_and_the_configured_statuses(tmp_path):
    task(tmp_path, "task-1", "priority: Now", status="Done")
    task(tmp_path, "task-2", "priority: never", status="shipped")
    task(tmp_path, "task-3", "priority: odd", into="completed")
    task(tmp_path, "task-4", into="archive/tasks")
    task(tmp_path, "draft-1", into="drafts")
    task(tmp_path, "task-5", "assignee: [@ada, @bo]\nreporter: @cy", status="In Progress")
    (tmp_path / "backlog.config.yml").write_text("statuses: [To Do, Done, Shipped]\npriorities: [now, soon, never]")
    export, items = read(tmp_path)
    assert {name: (item.state, item.priority) for name, item in items.items()} == {
        "task-1": ("open", 0),
        "task-2": ("done", 4),
        "task-3": ("done", 2),
        "task-4": ("abandoned", 2),
        "task-5": ("blocked", 2),
        "draft-1": ("blocked", 2),
    }
    assert '"ada, bo"' in items["task-5"].reason
    assert items["task-5"].author == "cy"
    assert list(said(export, "note")) == ["task-3"]


def test_references_are_found_however_they_are_spelled(tmp_path):
    task(tmp_path, "BACK-4.1")
    task(tmp_path, "BACK-4.10")
    task(tmp_path, "BACK-4", "subtasks: [back-4.1]\nparent_task_id: null")
    task(tmp_path, "BACK-5", "dependencies: [4.10, back-004.01, task-4, task-9]\nlabels: yes")
    (tmp_path / "backlog/config.yml").write_text('task_prefix: "back"')
    export, items = read(tmp_path)
    assert items["BACK-5"].after == ("BACK-4.10", "BACK-4.1", "BACK-4", "task-9")
    assert (items["BACK-4.1"].parent, items["BACK-4"].parent, items["BACK-5"].labels) == ("BACK-4", None, ("yes",))
    assert list(said(export, "note")) == ["BACK-5"]


def test_a_tasks_comments_are_told_from_its_text(tmp_path):
    comments = "author: @ada\ncreated: 2026-01-02\n---\nOne\n---\n\ncreated: 2026-01-03\n--- \nTwo\n---\nmore\n---\n"
    body = "<!-- SECTION:PLAN:BEGIN -->\nPlan\n<!-- SECTION:PLAN:END -->\n## Comments\n\n<!-- COMMENTS:BEGIN -->\n"
    task(tmp_path, "task-1", body=f"{body}{comments}<!-- COMMENTS:END -->\n\nEnd")
    task(tmp_path, "task-2", body="<!-- COMMENTS:BEGIN -->\nTyped by hand\n<!-- COMMENTS:END -->")
    items = read(tmp_path)[1]
    assert items["task-1"].sections[""].split() == ["Plan", "End"]
    assert items["task-1"].comments == (
        Comment("@ada", "2026-01-02", "One\n"),
        Comment("", "2026-01-03", "Two\n---\nmore\n"),
    )
    assert "Typed by hand" in items["task-2"].sections[""]


def test_nothing_in_a_task_is_run_and_a_broken_one_is_named(tmp_path):
    ran = tmp_path / "ran"
    task(tmp_path, "task-1", f"onStatusChange: touch {ran}\nx: !!python/object/apply:os.mkdir [{ran}]")
    task(tmp_path, "task-2", "labels: a: b")
    task(tmp_path, "task-3").write_text("Only prose")
    export, items = read(tmp_path)
    assert not ran.exists()
    assert f"    onStatusChange: touch {ran}" in post_of(items["task-1"], "Backlog.md").body
    assert "not YAML on line 5" in said(export, "left_out")["tasks/task-2 - A-task.md"]
    assert "front matter" in said(export, "left_out")["tasks/task-3 - A-task.md"]


def test_github_issues_keep_their_state_labels_comments_and_edges(tmp_path):
    elsewhere = issue(1, url="https://github.com/acme/other/issues/1", state="CLOSED")
    comments = [{"author": None, "body": "Seen too", "createdAt": "2026-01-02T00:00:00Z"}]
    export, items = read_github(
        tmp_path,
        issue(1, labels=[{"name": "good first issue"}], comments=comments, subIssues=linked(issue(2)), body=None),
        issue(2, state="CLOSED", stateReason="NOT_PLANNED", blocking=linked(issue(3))),
        issue(3, state="CLOSED", stateReason="", blockedBy=linked(elsewhere, total=60), parent=issue(1)),
    )
    one, two, three = items.values()
    assert list(items) == ["acme/shop#1", "acme/shop#2", "acme/shop#3"]
    assert [each.state for each in items.values()] == ["open", "abandoned", "done"]
    assert (one.labels, one.comments) == (("good first issue",), (Comment("", "2026-01-02T00:00:00Z", "Seen too"),))
    assert two.parent == three.parent == one.id
    assert (three.after, export.spent) == (("acme/other#1", two.id), {"acme/other#1"})
    assert list(said(export, "note")) == [three.id]


def test_what_gh_left_out_is_said(tmp_path):
    export, items = read_github(tmp_path, *({"number": number, "title": "A"} for number in range(1, 31)))
    notes = " ".join(notice.detail for notice in export.notices)
    assert "#30" in items
    assert all(words in notes for words in ("`url`", "`state`", "`body`", "`comments`", "exactly 30"))
