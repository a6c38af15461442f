import csv
import io
import json
import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from passdown.cli.commands import events
from passdown.cli.support.times import instant
from passdown.wire.audit.events import Event
from passdown.wire.audit.spreadsheet import csv_heading, csv_rows
from tests.support.cli import Cli
from tests.support.handoffs import git
from tests.support.servers import NOON
from tests.support.texts import HANDOFF, REPLY


def test_who_states_the_instant_the_holder_and_what_was_on_record(lite):
    ada, bo, cli = lite.join("ada"), lite.join("bo"), Cli(lite, "rita", "reader")
    thread = ada.post(HANDOFF)
    lease = bo.claim(f"thread:{thread.id}", ttl_seconds=600)
    lite.clock.move(60)
    ada.reply(thread, REPLY)
    bo.status(lease, "blocked", "No sandbox.\x1b[2J")
    lite.clock.move(3600)
    shown = cli("who", thread.id, "--at", "2026-03-02 12:05Z").stdout
    assert shown.startswith(f"At {instant(NOON + timedelta(minutes=5))} (seq ")
    assert f"bo held thread:{thread.id}." in shown
    assert "No sandbox.\\x1b[2J" in shown
    assert shown.index(HANDOFF) < shown.index("Added by that time (blocked)") < shown.index(REPLY)
    assert "nobody held" in cli("who", thread.id).stdout
    assert "not been posted yet" in cli("who", thread.id, "--at", 1).stdout
    assert "has not come yet" in cli("who", thread.id, "--at", "2999-01-01").stderr
    assert cli.json("who", thread.id, "--at", lease.seq)["lease"]["id"] == lease.id
    assert "not a time" in cli("who", thread.id, "--at", "teatime", status=2).stderr


def test_who_reads_a_path_from_the_folder_it_is_run_in(lite, tmp_path, monkeypatch):
    (tmp_path / "src").mkdir()
    git(tmp_path, "init")
    git(tmp_path, "remote", "add", "origin", "https://example.com/team/shop.git")
    monkeypatch.chdir(tmp_path / "src")
    ada, bo = Cli(lite, "ada"), Cli(lite, "bo")
    for cli in (ada, bo):
        cli("claim", "path:*.py", "--shared")
    lite.admin.claim("path:src/notes.md", repository="other")
    assert "ada, bo held path:src/app.py." in ada("who", "app.py").stdout
    assert "overlaps 2 more" in ada("who", "..").stdout
    elsewhere = ada("who", "notes.md")
    assert "nobody held" in elsewhere.stdout
    assert "admin held path:src/notes.md" in elsewhere.stderr


def test_log_gives_the_same_events_in_every_format_and_says_when_there_are_more(lite, monkeypatch):
    monkeypatch.setattr(events, "PAGE_MAX", 4)
    bo, cli = lite.join("bo"), Cli(lite)
    lease = bo.claim("name:a")
    bo.renew(bo.renew(lease))
    bo.status(lease, "done", "=1+1 café")
    whole = lite.http().get("/api/events").json()
    assert cli.json("log", "--all") == cli.json("log") == whole
    assert cli.json("log", "--actor", "nobody") == {"items": [], "next": None}
    assert list(map(json.loads, cli("log", "--all", "--format", "jsonl").stdout.splitlines())) == whole["items"]
    rows = list(csv.DictReader(io.StringIO(cli("log", "--all", "--reverse", "--format", "csv").stdout)))
    assert [json.loads(row["data"]) for row in reversed(rows)] == [event["data"] for event in whole["items"]]
    assert rows[0]["text"] == "'=1+1 café"
    assert cli("log", "--all").stdout.count("SEQ") == 1
    assert "2 renewals" in cli("log").stdout
    assert "There is more" in cli("log", "-n", 1).stdout
    assert "There is more" in cli("log", "-n", 1, "--format", "csv").stderr
    assert cli.json("log", "-n", 1)["next"]
    assert cli("log", "--since", "2026-03-02T12:00Z").stderr == f"--since is {instant(NOON)}.\n"
    cli("log", "--json", "--format", "csv", status=2)


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@A1", " \t=1", "\r=1", "a\n=1", 'a",=1', "a;=1", 'a;"=1', "\uff1d1", "\x1b\x9b\u202e"]
)
def test_in_csv_no_text_becomes_a_formula_and_the_json_cells_lose_nothing(text):
    content = {"note": text}
    event = Event(seq=1, at=NOON, type="t", version=1, actor=text, subject=text, data=content, content=content)
    written = (csv_heading() + csv_rows([event])).decode()
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@", "\uff1d"))]
    [row] = csv.DictReader(io.StringIO(written))
    assert json.loads(row["data"]) == json.loads(row["content"]) == content
    assert not set(written) & set("\x1b\x9b\u202e")


def test_watch_prints_each_new_event_at_once_and_stops_quietly(lite):
    bo, cli = lite.join("bo"), Cli(lite)
    old = bo.claim("name:old")
    command = [sys.executable, "-m", "passdown", "watch", "--json", "--after", str(old.seq - 1)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | cli.environment, **pipes) as watch:
        try:
            assert json.loads(watch.stdout.readline())["subject"] == "name:old"
            bo.claim("name:new")
            assert json.loads(watch.stdout.readline())["subject"] == "name:new"
            watch.send_signal(signal.SIGINT)
            assert (watch.communicate(timeout=30), watch.returncode) == ((b"", b""), 0)
        finally:
            watch.kill()
    lite.clock.move(60)
    until = ("--until", "2026-03-02 12:00:30Z")
    assert cli("watch", *until).stdout == ""
    assert cli("watch", "--since", "2026-03-02", "--type", "lease.", *until).stdout.count("lease.granted") == 2
