"""Small backlogs in other trackers' formats, and reading back what they became."""

import json

from passdown.importing import sources
from passdown.importing.writing import Move


def bead(name, *, after=(), parent=None, edges=(), **fields):
    edges = [*((each, "blocks") for each in after), *([(parent, "parent-child")] if parent else []), *edges]
    dependencies = [{"issue_id": name, "depends_on_id": target, "type": kind} for target, kind in edges]
    return {"id": name, "title": f"Do {name}", "status": "open", "priority": 2, "dependencies": dependencies} | fields


def beads_file(folder, *records):
    path = folder / "issues.jsonl"
    path.write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records))
    return path


def task(folder, name, front="", body="", *, into="tasks", status="To Do"):
    path = folder / "backlog" / into / f"{name.lower()} - A-task.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nid: {name}\ntitle: Do {name} of {into}\nstatus: {status}\n{front}\n---\n\n{body}\n")
    return path


def move_in(client, path, id_prefix=""):
    move = Move(client, sources.read(str(path), id_prefix))
    move.survey(lambda *_: None)
    move.write(lambda *_: None)
    return move.report()


def threads(client):
    return {each.source_id: each for each in client.each(client.threads)}


def ready(client):
    return [each.source_id for each in client.each(client.threads, ready=True)]


def said(outcome, kind):
    return {notice.about: notice.detail for notice in outcome.notices if notice.kind == kind}
