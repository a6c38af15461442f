"""`passdown ready` beside Backlog.md's `task list --ready`. This needs git and npm, and exits with 1 on a miss."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from passdown import Client
from tests.bench.fleet.graph import backlog
from tests.bench.report import Target, spread, table
from tests.bench.run import positive
from tests.support.servers import ADMIN_TOKEN, ServerProcess

BACKLOG_MD = "backlog.md@1.52.0"
TARGET, SHOWN = 0.33, 10

_PRIORITIES = "high", "high", "medium", "low", "low"
_TASK = """\
---
id: TASK-{number}
title: Piece {number}
status: To Do
assignee: []
created_date: '2026-01-01 09:00'
labels: []
dependencies: [{after}]
priority: {priority}
ordinal: {number}000
---
"""


def fill_passdown(server, pieces):
    ids = []
    with Client(server.url, ADMIN_TOKEN) as admin:
        for number, piece in enumerate(pieces, 1):
            ids.append(admin.add(f"Piece {number}", priority=piece.priority, after=[ids[n] for n in piece.after]).id)


def fill_backlog_md(folder, pieces):
    """The files are written as `backlog task create` writes them, since it would take many minutes."""
    for number, piece in enumerate(pieces, 1):
        after = ", ".join(f"TASK-{each + 1}" for each in piece.after)
        text = _TASK.format(number=number, after=after, priority=_PRIORITIES[piece.priority])
        (folder / f"backlog/tasks/task-{number} - Piece-{number}.md").write_text(text)


def time_listing(run, command, ready, count):
    """The milliseconds that a command takes, which must list `count` of the ready pieces and no other."""
    began = time.perf_counter()
    printed = run(*command)
    taken = time.perf_counter() - began
    listed = {int(number) for number in re.findall(r"Piece (\d+)", printed)}
    if len(listed) != min(count, len(ready)) or not listed <= ready:
        sys.exit(f"{command} did not list what is ready:\n{printed}")
    return taken * 1000


def main(arguments=None):
    parser = argparse.ArgumentParser("tests.bench.fleet.ready", description=__doc__)
    parser.add_argument("--items", type=positive(int), default=1000)
    parser.add_argument("--rounds", type=positive(int), default=21)
    chosen = parser.parse_args(arguments)
    pieces = backlog(chosen.items, seed=1)  # Parents are left out, since they hold nothing back in Backlog.md.
    ready = {number for number, piece in enumerate(pieces, 1) if not piece.after}
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder) / "passdown") as server:
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, BACKLOG_MD], check=True)
        project = Path(folder) / "project"
        project.mkdir()
        # An installed package is compiled, so this one must be too.
        environment = {name: value for name, value in server.environment.items() if name != "PYTHONDONTWRITEBYTECODE"}

        def run(*command):
            return subprocess.check_output(command, cwd=project, env=environment, text=True)

        passdown, backlog_md = Path(sys.executable).with_name("passdown"), Path(folder) / "node_modules/.bin/backlog"
        run("git", "init", "--quiet")
        run(backlog_md, "init", "Bench", "--defaults", "--integration-mode=none", "--include-remote=false")
        fill_backlog_md(project, pieces)
        fill_passdown(server, pieces)
        time_listing(run, (passdown, "ready", "--all"), ready, len(ready))
        commands = [
            ((passdown, "ready", "--limit", str(SHOWN)), SHOWN),
            ((backlog_md, "task", "list", "--ready", "--plain"), len(ready)),
            ((backlog_md, "task", "list", "--ready", "--plain", "--limit", str(SHOWN)), SHOWN),
        ]
        rounds = [[time_listing(run, each, ready, count) for each, count in commands] for _ in range(chosen.rounds)]
    names = [" ".join([program.name, *rest]) for (program, *rest), _ in commands]
    title = f"{len(pieces):,} items, of which {len(ready):,} are ready. {BACKLOG_MD}, rounds: {chosen.rounds}."
    table(title, ("command", "ms"), zip(names, map(spread, zip(*rounds, strict=True)), strict=True))
    targets = [Target(names[n], [taken[0] / taken[n] for taken in rounds], most=TARGET) for n in (1, 2)]
    table("Targets", ("against", "median (lowest to highest)", "target", ""), [each.row for each in targets])
    return 0 if all(each.met for each in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
