import hashlib
import os
import shlex
import subprocess
import sys

import pytest
from freezegun import freeze_time

from tests.support.handoffs import (
    CREATED_AT,
    NOTE,
    artifact,
    repository,
    snapshot,
    spec_handoff,
    store,
    write,
)

SCRIPT = "import sys; from passdown.cli.spec_handoff.commands import main; sys.exit(main())"


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path / "shop"
    root.mkdir()
    monkeypatch.chdir(root)
    return root


def test_outside_git_the_file_is_exactly_the_input(root):
    with freeze_time(CREATED_AT.replace("Z", "5Z")):
        receipt, second = (write(root, "--json", cwd="/srv/shop").json for _ in range(2))
    path = ".spec-first/workflows/spec-handoff/shop/20260304t050607z-billing-retry"
    assert (root / f"{path}.md").read_bytes() == artifact()
    assert second["artifact_path"] == f"{path}-1.md"
    assert list(receipt.items())[:6] == [
        ("status", "written"),
        ("reason_code", "artifact-written"),
        ("artifact_contract", "spec-handoff/v1"),
        ("artifact_path", f"{path}.md"),
        ("sha256", hashlib.sha256(artifact()).hexdigest()),
        ("created_at", CREATED_AT),
    ]


def test_what_disagrees_or_does_not_exist_is_warned_of(tmp_path):
    changes = {"branch": "former", "head": "abc123", "cwd": "/elsewhere", "keyword": "stray"}
    run = write(repository(tmp_path), "--json", source_refs=["src/retry.py:3", "src/no.py"], **changes)
    warnings = " ".join(run.json["warnings"])
    assert all(each in warnings for each in ("former", "abc123", "/elsewhere", "keyword", "src/no.py"))
    assert "retry.py" not in warnings


def test_a_note_needs_no_flags_and_takes_some(tmp_path, monkeypatch):
    root = repository(tmp_path)
    monkeypatch.chdir(root / "src")
    receipt = spec_handoff("create", "--keywords", "pay, café", "--json", stdin=NOTE.encode("utf-16")).json
    text = (root / receipt["artifact_path"]).read_text()
    assert 'keywords: ["pay","café"]' in text
    assert 'source_refs: ["src/retry.py"]' in text
    assert text.endswith(NOTE)
    assert spec_handoff("resume", receipt["artifact_path"], "--json").json["sha256"] == receipt["sha256"]


def test_the_resume_line_survives_an_awkward_folder_name(root):
    (awkward := root / "Ada's $HOME 重试").mkdir()
    pasted = shlex.split(write(awkward).out.splitlines()[-1])
    assert spec_handoff(*pasted[1:], "--json").json["drift"]["digest_matches"] is True


@pytest.mark.parametrize("field", ["title", "branch", "limitations"])
def test_a_secret_is_refused_unrepeated_and_nothing_is_written(root, field):
    secret = "postgres://app:" + "x9Tq27LmZp@db/shop"
    run = write(root, "--json", **{field: [secret] if field == "limitations" else secret})
    assert (run.status, run.json["reason_code"]) == (1, "secret-detected")
    assert "x9Tq27" not in run.out + run.err
    assert list(root.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "code"),
    [
        (["write", "--input", "no.json"], b"", 1, "source-not-found"),
        (["write", "--input", "."], b"", 1, "source-unreadable"),
        (["write"], b'{"title": ', 1, "invalid-payload"),
        (["write"], b'```json\n{"title": "a"}\n```', 1, "invalid-payload"),
        (["write"], b"", 1, "invalid-payload"),
        (["write"], b"a" * (256 * 1024 + 1), 1, "input-too-large"),
        (["write"], b"caf\xe9", 1, "malformed-request"),
        (["write", "--workspace-slug", ".."], b"note", 1, "artifact-path-escape"),
        (["discover", "--target-repo", "nowhere"], b"", 1, "target-root-unsafe"),
        (["resume", "billing.md"], b"", 1, "source-not-found"),
        (["resume", "notes/billing"], b"", 1, "source-not-found"),
        (["resume", "http://127.0.0.1:9/a"], b"", 1, "source-not-found"),
        (["resume", "-"], b"", 1, "source-unreadable"),
        (["resume", "-", "--sha256", "abc"], b"note", 2, "invalid-arguments"),
        (["resume", "my", "note.md"], b"", 2, "invalid-arguments"),
        (["discover", "--limit", "few"], b"", 2, "invalid-arguments"),
        (["publish"], b"", 2, "invalid-arguments"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refusal_has_its_status_and_shape_and_writes_nothing(root, arguments, stdin, status, code):
    before = snapshot(root)
    text, run = spec_handoff(*arguments, stdin=stdin), spec_handoff(*arguments, "--json", stdin=stdin)
    assert (text.status, run.status, text.out) == (status, status, "")
    assert run.json == {"status": "rejected", "reason_code": code, "errors": run.json["errors"]}
    assert run.json["errors"][0] in text.err
    assert snapshot(root) == before


def test_discovery_lists_the_best_then_the_newest_and_says_that_there_is_more(root):
    for day in range(1, 26):
        store(root, f"{day}.md", artifact(f"2026-01-{day:02}T00:00:00.000Z"))
    store(root, "best.md", artifact("2025-01-01T00:00:00.000Z", title="Webhook retry"))
    store(root, "cut.md", b"---\ntitle")
    found = spec_handoff("discover", "--keywords", "webhook retry", "--limit", "99", "--json").json
    names = [each["artifact_path"].rpartition("/")[2] for each in found["candidates"]]
    assert names == ["best.md", *(f"{day}.md" for day in range(25, 6, -1))]
    assert (found["reason_code"], found["more"], found["damaged_count"]) == ("candidates-found", True, 1)
    assert "cut.md" in spec_handoff("discover").out


def test_with_no_match_it_says_where_it_looked(root):
    assert spec_handoff("discover", "--json").json["reason_code"] == "no-managed-root"
    assert list(root.iterdir()) == []
    folder = store(root, "one.md", artifact()).parent
    assert str(folder) in spec_handoff("discover", "zebra").out
    assert "--workspace-slug: shop" in spec_handoff("discover", "--workspace-slug", "renamed").out


def test_a_keyword_that_names_a_folder_is_still_a_keyword(root):
    (root / "billing").mkdir()
    assert spec_handoff("resume", "billing", "--json").json["status"] == "discovered"


def test_standard_input_is_resumed(root):
    assert spec_handoff("resume", "--json", stdin=artifact()).json["progress"] == "Added a key."


def test_json_carries_control_characters_only_as_escapes(root):
    title = "a\x9b\u202e\x1bé"
    run = spec_handoff("resume", "-", "--json", stdin=artifact(title=title))
    assert run.json["title"] == title
    assert run.out.replace("\n", "").isprintable()


def test_a_closed_pipe_ends_quietly(root):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-c", SCRIPT, "discover"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_no_server_library_is_imported():
    script = "import sys, passdown.cli.spec_handoff.commands; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"litestar", "sqlalchemy", "alembic", "uvicorn", "mcp"}.isdisjoint(loaded.split())


def test_a_keyword_is_found_inside_a_word_after_the_better_matches(root):
    store(root, "new.md", artifact("2026-01-02T00:00:00.000Z"))
    store(root, "old.md", artifact("2026-01-01T00:00:00.000Z", title="Ill-formed invoices"))
    store(root, "other.md", artifact(title="Bathe the cache", keywords=["cache"]))
    found = spec_handoff("discover", "--keywords", "ILL at", "--json").json["candidates"]
    assert [each["title"] for each in found] == ["Ill-formed invoices", "Billing retry"]
    assert found[1]["match_reasons"] == ['"ill" as part of a word']


@pytest.mark.parametrize(("limit", "listed"), [(0, 5), (-3, 1), (6, 6)])
def test_the_limit_is_clamped_as_in_the_original_tool(root, limit, listed):
    for number in range(7):
        store(root, f"{number}.md", artifact())
    assert len(spec_handoff("discover", "--limit", limit, "--json").json["candidates"]) == listed


@pytest.mark.parametrize("colours", ["\x1b[1;32m{}\x1b[0m", "\x1b[01m\x1b[K{}\x1b[m", "\x1b[38:5:2m{}\x1b(B\x1b[m"])
def test_a_note_saved_with_a_terminals_colours_gives_the_same_file(root, colours):
    coloured = "\n".join(map(colours.format, NOTE.splitlines()))
    with freeze_time(CREATED_AT):
        clean, saved = (spec_handoff("create", "--json", stdin=each.encode()).json for each in (NOTE, coloured))
    assert saved["sha256"] == clean["sha256"]
