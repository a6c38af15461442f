"""Every log that a release could have written must open in all later ones, and give the same answers."""

import json
from pathlib import Path

import pytest

from passdown_domain.events import EVENT_TYPES
from tests.promises.corrections import corrected
from tests.support.operating import Site
from tests.support.servers import Clock

LOGS = sorted(Path(__file__).parent.glob("log-*.jsonl"))


def narrowed(answer, recorded):
    """The answer without the fields that later releases have added."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: narrowed(answer[key], recorded[key]) for key in answer if key in recorded}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(narrowed, answer, recorded))
    return answer


def test_the_present_version_of_every_event_type_is_in_a_stored_log():
    lines = [json.loads(line) for log in LOGS for line in log.read_text().splitlines()]
    stored = {(line["type"], line["version"]) for line in lines if line["kind"] == "event"}
    missing = {(name, kind.VERSION) for name, kind in EVENT_TYPES.items()} - stored
    assert not missing, "Teach tests/formats/make.py these events, and store a log under the next number."


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.name)
def test_a_stored_log_verifies_opens_and_gives_the_views_that_it_gave_then(log, database_url, home):
    recorded = json.loads(log.with_name(log.stem.replace("log", "views") + ".json").read_text())
    site, clock = Site(database_url, home), Clock()
    clock.instant = recorded["clock"]
    site.run("verify", log)
    site.run("import", log)
    site.run("rebuild")
    site.run("verify", "--database")
    with site.serving(clock) as app:
        http = app.http()
        for path, view in recorded["views"].items():
            answer = http.get(path).json()
            due = corrected(path, view, answer) if log.name == "log-1.jsonl" else view
            assert narrowed(answer, due) == due, path
