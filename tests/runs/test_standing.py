"""A run applies exactly where the files under its paths are the same, in real clones."""

import hashlib
import os
import random
import shutil
from datetime import UTC, datetime

import msgspec
import pytest

from passdown.errors import Invalid
from passdown.local.git import Repository
from passdown.local.runs import snapshots
from passdown.local.runs.standing import judged_here
from passdown.wire.evidence.observations import Citation
from passdown_domain.evidence.snapshots import LISTED_MAX, Snapshot
from tests.support.handoffs import commit, git, snapshot

SAME = (True, ())


def taken(folder, *paths):
    """A snapshot, as it comes back from a server."""
    made, _ = snapshots.take_snapshot(Repository.around(folder), paths)
    return msgspec.json.decode(msgspec.json.encode(made), type=Snapshot)


def judged(made, folder, **served):
    facts = {"standing": "uncertified", "version": "v1", "current_version": "v1", "apparatus_id": "ap_1"} | served
    told = {"author": "ada", "observed_at": datetime.now(UTC), "withdrawn": False, "measurement": None}
    cited = Citation(id="ob_1", kind="reported", files=made.summary(), **facts, **told)
    return judged_here([cited], folder, lambda _: made)[0]


def verdict(made, folder):
    found = judged(made, folder)
    assert found.standing == {True: "certified", False: "invalidated", None: "uncertified"}[found.applies_here]
    return found.applies_here, found.differing


def write(root, name, content):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(content)


NAMES = ["src/a.py", "src/b c.py", "src/deep/é.py", "src/deep/x.log", "src2/a.py", "docs/a.md", "top"]


def on_disk(root, under):
    """The model, which asks git nothing. A clone's CRLF counts as LF, and `*.log` is ignored."""
    found = {}
    for name in (name for name in NAMES if name.startswith(under) and not name.endswith(".log")):
        if (path := root / name).is_symlink():
            found[name] = ("link", path.readlink())
        elif path.exists():
            found[name] = (path.stat().st_mode & 0o100, path.read_bytes().replace(b"\r\n", b"\n"))
    return found


def put(root, name, state, ending):
    (path := root / name).unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if state and state[0] == "link":
        path.symlink_to(state[1])
    elif state:
        path.write_bytes(state[1].replace(b"\n", ending))
        path.chmod(0o644 | state[0])


def change(chance, root, ending):
    name, other = chance.sample(NAMES, 2)
    state = on_disk(root, "").get(name)
    match chance.choice(["edit", "edit", "delete", "rename", "mode", "link", "stage", "commit", "discard"]):
        case "edit":  # All of one size, so that only their content tells them apart.
            put(root, name, (0, b"%d\n" % chance.randrange(3)), ending)
        case "delete":
            put(root, name, None, ending)
        case "rename":
            put(root, name, None, ending)
            put(root, other, state, ending)
        case "mode" if state and state[0] != "link":
            put(root, name, (state[0] ^ 0o100, state[1]), ending)
        case "link":
            put(root, name, ("link", f"to-{chance.randrange(2)}"), ending)
        case "stage":
            git(root, "add", "-A")
        case "commit":
            git(root, "add", "-A")
            git(root, "commit", "-q", "--allow-empty", "-m", "Change")
        case "discard":
            git(root, "reset", "-q", "--hard")


@pytest.mark.parametrize("seed", range(int(os.environ.get("RUN_SEEDS", 4))))
def test_a_run_applies_exactly_when_the_files_under_its_paths_are_the_same(seed, shop, clone, monkeypatch):
    chance, under = random.Random(seed), ("", "src/")[seed % 2]
    commit(shop, {".gitignore": "*.log\n"} | {f"src/{n}.txt": "" for n in range(8)} | dict.fromkeys(NAMES[:3], "0\n"))
    if seed // 2 % 2:  # As in a large repository, only the differences from a commit are listed.
        monkeypatch.setattr(snapshots, "LISTED_MAX", len(NAMES))
    author, reviewer = clone(shop, "author"), clone(shop, "reviewer", "-c", "core.autocrlf=true")
    endings, seen = {author: b"\n", reviewer: b"\r\n"}, set()
    for _ in range(2):
        for _ in range(4):
            change(chance, author, b"\n")
        made, then = taken(author, *filter(None, [under])), on_disk(author, under)
        for root, ending in endings.items():
            for step in range(5):
                if step == 3:  # A revert by hand, to files that this clone may never have had.
                    for name in (name for name in NAMES if name.startswith(under)):
                        put(root, name, then.get(name), ending)
                else:
                    change(chance, root, ending)
                now = on_disk(root, under)
                expected = tuple(sorted(name for name in NAMES if now.get(name) != then.get(name)))
                assert verdict(made, root) == (not expected, expected)
                seen.add(not expected)
    assert seen == {True, False}


def test_looking_touches_neither_the_index_the_objects_nor_the_files_and_runs_no_filter(shop):
    git(shop, "config", "core.splitIndex", "true")
    commit(shop, {".gitattributes": "*.py filter=spy\n"})
    git(shop, "config", "filter.spy.clean", "touch ran; cat")
    write(shop, "src/retry.py", b"two\n")
    write(shop, "src/new.py", b"new\n")

    def state():
        """Any reading of a split index renews the time of its shared part."""
        return {path: each[::2] if "sharedindex" in path.name else each for path, each in snapshot(shop).items()}

    before, made = state(), taken(shop)
    assert (made.uncommitted, verdict(made, shop)) == (True, SAME)
    assert state() == before


def test_uncommitted_work_applies_once_it_is_committed_and_pulled_and_not_on_another_branch(shop, clone):
    reviewer = clone(shop)
    write(shop, "src/retry.py", b"staged\n")
    git(shop, "add", "-A")
    write(shop, "src/retry.py", b"unstaged\n")
    write(shop, "src/new.py", b"new\n")
    git(shop, "add", "-N", "src/new.py")
    made = taken(shop / "src", ".")
    assert (made.paths, verdict(made, reviewer)) == (("src",), (False, ("src/new.py", "src/retry.py")))
    git(shop, "commit", "-qam", "Work")
    git(reviewer, "pull", "-q")
    git(reviewer, "switch", "-qc", "other")
    commit(reviewer, {"src/old.py": None, "README.md": "Another\n"})
    assert verdict(made, reviewer) == (False, ("src/old.py",))
    git(reviewer, "switch", "-q", "main")
    assert verdict(made, reviewer / "src") == SAME


def test_a_large_repository_names_the_files_without_the_authors_commit_or_says_what_to_fetch(shop, clone):
    commit(shop, {f"many/{n}": "" for n in range(LISTED_MAX)})
    early, author = clone(shop, "early"), clone(shop, "author")
    commit(author, {"many/1": "unpushed\n"})
    write(author, "many/2", b"uncommitted\n")
    write(early, "many/3", b"hers\n")
    made = taken(author)
    assert (len(made.listed), verdict(made, early)) == (2, (False, ("many/1", "many/2", "many/3")))
    commit(shop, {"many/4": "later\n"})
    shallow = clone(shop, "shallow", "--depth=1")
    found = judged(made, shallow)
    assert (found.applies_here, found.differing) == (False, ("many/1", "many/2"))
    assert f"fetch the commit {made.base[:12]}" in found.summary


def test_line_endings_count_as_git_counts_them(shop, clone):
    write(shop, "dos.txt", b"stored with\r\nCRLF\r\n")
    git(shop, "add", "dos.txt")
    commit(shop, {".gitattributes": "*.bat text eol=crlf\n*.bin -text\n", "a.bat": "a\n", "a.bin": "a\n"})
    windows = clone(shop, "windows", "-c", "core.autocrlf=true", "-c", "core.safecrlf=true")
    for path in windows.glob("*.*"):
        os.utime(path, (0, 0))
    made = taken(shop)
    assert ((windows / "README.md").read_bytes(), verdict(made, windows)) == (b"Shop\r\n", SAME)
    write(windows, "a.bin", b"a\r\n")
    assert verdict(made, windows) == (False, ("a.bin",))


def test_a_file_system_without_modes_or_links_agrees(shop, clone):
    (shop / "link").symlink_to("README.md")
    (shop / "src/retry.py").chmod(0o755)
    git(shop, "add", "-A")
    git(shop, "commit", "-qm", "Link")
    plain = clone(shop, "plain", "-c", "core.symlinks=false")
    git(plain, "config", "core.fileMode", "false")
    (plain / "src/retry.py").chmod(0o644)
    os.utime(plain / "link", (0, 0))
    assert verdict(taken(shop), plain) == SAME
    assert taken(shop, "link").paths == ("link", "README.md")


def test_a_repository_without_a_commit(tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256")
    assert taken(tmp_path).count == 0
    write(tmp_path, "a.py", b"a\n")
    made = taken(tmp_path)
    commit(tmp_path, {"a.py": "a\n"})
    assert (made.commit, verdict(made, tmp_path), verdict(taken(tmp_path), tmp_path)) == (None, SAME, SAME)


def test_odd_names_and_patterns(shop):
    odd = ["app/[id]/page.tsx", "app/line\nbreak", "app/-x\t'\"", "app/:(top)", "app/back\\xff", "app/back\udcff"]
    for name in [*odd, "app/i/page.tsx"]:
        write(shop, name, b"1")
    made = taken(shop)
    assert [taken(shop, path).count for path in ("app/[id]", "app/[id]/*", "**/*.tsx", "a*", odd[4])] == [1, 1, 2, 7, 1]
    for name in odd:
        write(shop, name, b"2")
    assert verdict(made, shop) == (False, tuple(sorted([*odd[:4], "app/back\\\\xff", "app/back\\xff"])))


def test_files_that_become_folders_and_folders_that_become_links(shop):
    made = taken(shop)
    (shop / "README.md").unlink()
    write(shop, "README.md/inner", b"")
    (shop / "src").rename(shop.parent / "moved")
    (shop / "src").symlink_to(shop.parent / "moved")
    assert verdict(made, shop) == (False, ("README.md", "README.md/inner", "src", "src/old.py", "src/retry.py"))


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_counts(shop, mark):
    made = taken(shop)
    git(shop, "update-index", mark, "src/retry.py")
    write(shop, "src/retry.py", b"hidden\n")
    assert verdict(made, shop) == (False, ("src/retry.py",))


def test_a_sparse_checkout_and_a_linked_worktree_agree(shop, clone):
    sparse = clone(shop)
    git(sparse, "sparse-checkout", "set", "--sparse-index", "docs")
    git(shop, "worktree", "add", "-q", "../linked")
    for root in (shop, sparse, shop.parent / "linked"):
        write(root, "README.md", b"Edited\n")
    git(sparse, "add", "README.md")  # To expand a sparse index, git writes the trees of what is staged.
    before = snapshot(sparse).keys()
    assert verdict(taken(shop), sparse) == verdict(taken(shop), shop.parent / "linked") == SAME
    assert snapshot(sparse).keys() == before


def test_a_merge_with_conflicts(shop):
    git(shop, "switch", "-qc", "other")
    commit(shop, {"src/retry.py": "theirs\n", "src/old.py": None})
    made = taken(shop)
    git(shop, "switch", "-q", "main")
    commit(shop, {"src/retry.py": "ours\n", "src/old.py": "kept\n"})
    with pytest.raises(Exception, match="exit status 1"):
        git(shop, "merge", "other")
    assert verdict(made, shop) == (False, ("src/old.py", "src/retry.py"))
    write(shop, "src/retry.py", b"theirs\n")
    (shop / "src/old.py").unlink()
    assert verdict(made, shop) == SAME


def test_a_submodule_counts_by_its_commit_and_its_edits(shop, clone):
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", clone(shop, "lib"), "vendor/lib")
    git(shop, "commit", "-qm", "Vendor")
    made, inner = taken(shop, "vendor/lib/src"), shop / "vendor/lib"
    assert (made.paths, made.uncommitted, verdict(made, clone(shop))) == (("vendor/lib",), False, SAME)
    write(inner, "src/retry.py", b"edited\n")
    assert verdict(made, shop) == (False, ("vendor/lib/src/retry.py",))
    git(inner, "commit", "-qam", "Edit")
    assert verdict(made, shop) == (False, ("vendor/lib",))


def test_a_repository_inside_that_is_no_submodule(shop):
    git(shop, "init", "-q", "inner")
    made = taken(shop)
    write(shop, "inner/a", b"")
    assert verdict(made, shop) == (False, ("inner/a",))


def test_a_large_file_agrees_with_its_lfs_pointer(shop, clone):
    data = b"\0big"
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize 4\n"
    commit(shop, {".gitattributes": "*.psd filter=lfs -text\n", "a.psd": pointer})
    smudged = clone(shop)
    write(smudged, "a.psd", data)
    assert verdict(taken(shop), smudged) == SAME
    write(smudged, "a.psd", b"\0new")
    assert verdict(taken(shop), smudged) == (False, ("a.psd",))


def test_where_it_cannot_tell_it_claims_nothing(shop, tmp_path):
    made, other = taken(shop), tmp_path / "other"
    git(tmp_path, "init", "-q", other)
    commit(other, {"a": "a"})
    assert verdict(made, tmp_path) == verdict(made, None) == verdict(made, other) == (None, ())
    shutil.copy(shop / "README.md", shop / ".git/index")
    assert (verdict(made, shop), "could not be read" in judged(made, shop).summary) == ((None, ()), True)


def test_the_same_files_do_not_vouch_for_an_apparatus(shop):
    moved = judged(taken(shop), shop, standing="invalidated", current_version="v2")
    drifting = judged(taken(shop), shop, version=None, current_version=None)
    assert (moved.standing, moved.applies_here, drifting.standing) == ("invalidated", False, "uncertified")


@pytest.mark.parametrize(
    ("path", "cause"), [("scr", "no file"), ("a.log", "ignores"), ("..", "not in"), ("", "not in")]
)
def test_a_path_that_covers_nothing_is_refused(shop, path, cause):
    write(shop, ".gitignore", b"*.log\n")
    write(shop, "a.log", b"")
    with pytest.raises(Invalid, match=cause):
        taken(shop, "src", path)


def test_an_edit_of_the_same_size_in_the_instant_that_the_index_was_written_counts(shop):
    git(shop, "config", "core.trustctime", "false")
    instant = (10**9, 10**9)
    os.utime(shop / "src/retry.py", instant)
    git(shop, "add", "-A")
    made = taken(shop)
    write(shop, "src/retry.py", b"two\n")
    for name in ("src/retry.py", ".git/index"):
        os.utime(shop / name, instant)
    assert verdict(made, shop) == (False, ("src/retry.py",))
