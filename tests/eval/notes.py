"""Real handoff notes from `../shared`, split by repository into a half to study and a half for scoring only."""

import hashlib
import json
import re
from collections import Counter

from passdown_domain.artifacts.format import render
from passdown_domain.artifacts.note import note_fields
from passdown_domain.artifacts.orientation import orient, read_source
from passdown_domain.artifacts.payload import validate
from tests.support.shared import SHARED

FOLDER = SHARED / "data/notes"
PARTS = {"objective": "objective", "progress": "progress", "blockers": "blockers", "next_step": "proposed_next"}


def labelled(folder):
    """The notes that a folder's `labels.jsonl` lists, each with its text."""
    labels = map(json.loads, (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines())
    return [label | {"kind": "post", "body": (folder / label["file"]).read_text(encoding="utf-8")} for label in labels]


def real_notes(half):
    """The notes of the half named "study" or "scoring"."""
    notes = labelled(FOLDER)
    repositories = sorted({note["repo"] for note in notes}, key=lambda name: hashlib.sha256(name.encode()).digest())
    return [note for note in notes if note["repo"] in repositories[("study", "scoring").index(half) :: 2]]


def with_twins(notes):
    """The notes, and each refused one again with the lines that mend it."""
    mended = {"expected": "accept", "failed_rules": []}
    return notes + [note | mended | {"body": f"{note['body']}\n\n{note['mend']}"} for note in notes if note["mend"]]


def resumed(text):
    """What `spec-handoff resume` shows of the file that `spec-handoff create` makes of a note."""
    fields = {"cwd": "/srv/shop", "source_refs": ["."]} | note_fields(text, "note.md")
    return orient(read_source(render(validate(fields), "2026-01-01T00:00:00.000Z"), "note.md"))


def outcome(quotation, shown):
    """A part is "found" if what is shown and its label's quotation share three quarters of the shorter one's words."""
    if quotation is None:
        return "invented" if shown else "left out"
    if not shown:
        return "missed"
    wanted, got = (set(re.findall(r"\w+", text)) for text in (quotation, shown))
    return "found" if 4 * len(wanted & got) >= 3 * min(len(wanted), len(got)) else "other words"


def part_outcomes(notes):
    shown = ((note, resumed(note["body"])) for note in notes)
    return Counter(outcome(note[part], getattr(each, name)) for note, each in shown for part, name in PARTS.items())
