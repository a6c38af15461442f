"""Real backlogs against their own trackers' rules of readiness, which are restated here from the files alone.

The suite takes the small ones. For all: python -m tests.importing.samples
"""

import json
import re
import tempfile
from datetime import datetime
from typing import NamedTuple

from tests.support.backlogs import move_in, ready, threads
from tests.support.servers import App
from tests.support.shared import SHARED

PARENT = "it has an unfinished child"
TAKEN = "it is in progress"


class Expected(NamedTuple):
    """`causes` has, for each item that has one, a cause for which Passdown holds back what its tracker offers."""

    ids: set
    ready: set
    causes: dict


def by_beads(folder, now):
    """Open, not deferred, and with no open blocker of its own or of an ancestor."""
    lines = (folder / "issues.jsonl").read_text(encoding="utf-8").split("\n")
    issues = {it["id"]: it for it in map(json.loads, filter(None, lines)) if it["status"] != "tombstone"}
    unfinished = {name for name, it in issues.items() if it["status"] != "closed"}

    def targets(name, kind):
        edges = issues[name].get("dependencies", ())
        return {edge["depends_on_id"] for edge in edges if edge["type"] == kind} & issues.keys()

    def held(name):
        deferred = "defer_until" in issues[name] and datetime.fromisoformat(issues[name]["defer_until"]) > now
        return deferred or targets(name, "blocks") & unfinished or any(map(held, targets(name, "parent-child")))

    offered = {name for name, it in issues.items() if it["status"] == "open" and not held(name)}
    parents = {parent for name in unfinished for parent in targets(name, "parent-child")}
    return Expected(set(issues), offered, dict.fromkeys(parents, PARENT))


def by_backlog_md(folder, _now):
    """In `tasks`, not at the last status, and with every dependency there or in `completed`, and finished."""
    last = json.loads(re.search(r"^statuses: (.*)", (folder / "backlog/config.yml").read_text(), re.M)[1])[-1]
    tasks = {}
    for path in (folder / "backlog").rglob("* - *.md"):
        front = path.read_text(encoding="utf-8").split("\n---\n")[0]
        fields = {name: value.strip(" \"'") for name, value in re.findall(r"^(\w+):(.*(?:\n .*)*)", front, re.M)}
        tasks[fields["id"]] = fields | {"folder": path.parent.relative_to(folder / "backlog").as_posix()}
    active = {name: it for name, it in tasks.items() if it["folder"] == "tasks"}
    unfinished = {name: it for name, it in active.items() if it["status"] != last}
    finished = {name.lower() for name, it in tasks.items() if it["folder"] == "completed" or name in active}
    finished -= {name.lower() for name in unfinished}
    needs = {name: re.findall(r"\w+-[\d.]+", it["dependencies"].lower()) for name, it in unfinished.items()}
    offered = {name for name in unfinished if finished.issuperset(needs[name])}
    causes = {it["parent_task_id"]: PARENT for it in unfinished.values() if "parent_task_id" in it}
    causes |= {name: TAKEN for name, it in unfinished.items() if it["status"] == "In Progress"}
    return Expected(set(tasks), offered, causes)


def compare(server, folder):
    """Returns what the tracker's rules expect, and the cause for each item that only the tracker offers."""
    rules = by_beads if folder.parent.name == "beads" else by_backlog_md
    expected, admin = rules(folder, datetime.now().astimezone()), server.admin
    move_in(admin, folder)
    assert threads(admin).keys() == expected.ids
    assert set(ready(admin)) == expected.ready - expected.causes.keys()

    events = len(server.events())
    assert move_in(admin, folder).known == len(expected.ids)
    assert len(server.events()) == events
    return expected, {name: expected.causes[name] for name in sorted(expected.ready & expected.causes.keys())}


def main():
    folders = sorted((SHARED / "data/backlogs").glob("*/*/"))
    assert folders, "../shared/data/backlogs is absent"
    for folder in folders:
        with tempfile.TemporaryDirectory() as data, App(f"sqlite:///{data}/passdown.db") as server:
            expected, differences = compare(server, folder)
        there, here = len(expected.ready), len(expected.ready) - len(differences)
        print(f"{folder.name}: {len(expected.ids)} items, {there} ready by its tracker, {here} by Passdown")
        for name, cause in differences.items():
            print(f"  {name} waits, because {cause}")


if __name__ == "__main__":
    main()
