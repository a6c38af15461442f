"""`spec-handoff` from a subfolder, and across the worktrees of a repository."""

import shlex
import shutil

import pytest

from tests.support.handoffs import NOTE, artifact, commit, git, repository, snapshot, spec_handoff, store, write


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path)


@pytest.fixture
def linked(root):
    git(root, "worktree", "add", "-qb", "fix", "../shop-fix")
    return root.parent / "shop-fix"


def discover(folder, *arguments):
    return spec_handoff("discover", *arguments, "--target-repo", folder, "--json").json


def test_each_worktree_discovers_the_handoffs_of_all_and_changes_nothing(root, linked):
    store(root, "old.md", artifact("2026-01-01T00:00:00.000Z", title="Made in main"))
    store(linked, "new.md", artifact("2026-01-02T00:00:00.000Z", title="Made in the fix"))
    before = snapshot(root.parent)
    for folder in (root, linked):
        found = discover(folder, "made")["candidates"]
        assert [each["title"] for each in found] == ["Made in the fix", "Made in main"]
        assert all((folder / each["artifact_path"]).is_file() for each in found)
    [path] = shlex.split(spec_handoff("discover", "fix", "--target-repo", root).out.split("Path: ")[1].splitlines()[0])
    assert spec_handoff("resume", path, "--json").json["drift"]["current_branch"] == "fix"
    assert snapshot(root.parent) == before


def test_a_committed_handoff_is_listed_once_and_a_worktree_that_is_gone_or_links_elsewhere_not_at_all(root):
    git(root, "add", store(root, "one.md", artifact()))
    git(root, "commit", "-qm", "Hand off")
    for name in ("copy", "gone", "linking"):
        git(root, "worktree", "add", "-q", f"../{name}")
    shutil.rmtree(root.parent / "gone")
    shutil.rmtree(root.parent / "linking/.spec-first")
    (root.parent / "linking/.spec-first").symlink_to(root / ".spec-first")
    found = discover(root, "--workspace-slug", "shop")
    assert [each["artifact_path"] for each in found["candidates"]] == [f"{found['searched_root']}/one.md"]
    assert found["other_roots"] == [f"../copy/{found['searched_root']}"]


def test_create_warns_only_in_a_linked_worktree(root, linked):
    assert ["linked worktree" in write(folder).out for folder in (root, linked)] == [False, True]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("lib/a.ts", "src/lib/a.ts"),
        ("./retry.py:12", "src/retry.py:12"),
        ("README.md", "src/README.md"),
        ("../README.md", "README.md"),
        (":/README.md", "README.md"),
        ("src/retry.py", "src/retry.py"),
        ("{root}/src/old.py", "src/old.py"),
        (".", "src"),
    ],
)
def test_a_reference_typed_in_a_subfolder_is_stored_from_the_root(root, monkeypatch, typed, stored):
    commit(root, {"src/lib/a.ts": "a\n", "src/README.md": "Source\n"})
    monkeypatch.chdir(root / "src")
    receipt = spec_handoff("create", "--ref", typed.format(root=root), "--json", stdin=NOTE.encode()).json
    assert f'source_refs: ["{stored}"]' in (root / receipt["artifact_path"]).read_text()
    assert "does not exist" not in str(receipt["warnings"])


def test_a_note_may_mention_paths_from_the_root_or_from_here_and_no_reference_leaves_the_root(root, monkeypatch):
    monkeypatch.chdir(root / "src")
    receipt = spec_handoff("create", "--json", stdin=b"I changed retry.py and README.md, e.g. today.").json
    assert 'source_refs: ["src/retry.py","README.md"]' in (root / receipt["artifact_path"]).read_text()
    for outside in ("../../elsewhere", "https://example.org/a"):
        refused = spec_handoff("create", "--ref", outside, "--json", stdin=NOTE.encode())
        assert refused.json["reason_code"] == "invalid-payload"
