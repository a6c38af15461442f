"""The files of a working copy as git would store them, so that clones with other line endings agree.

Git does the work in a scratch copy of its index. It runs no filter, since resuming runs nothing.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from passdown.local.git import Repository, run_git
from passdown_domain.evidence.snapshots import Manifest, differing

_SETTINGS = {
    "core.splitIndex": "false",  # Its shared part would be written into the repository.
    "index.sparse": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
}
_GITLINK, _NO_MODE = "160000", "000000"
_UNWATCHED = re.compile("\0([a-zS]) [^\t]*\t([^\0]*)")  # Marked assume-unchanged or skip-worktree.
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"


def spelled(text: str) -> str:
    """File names as text that JSON can hold: a byte that is not UTF-8 as `\\xff`, and so a backslash as two."""
    return os.fsencode(text).replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace")


class WorkingFiles:
    """The files under some paths from the root, or all of them, as they are now."""

    def __init__(self, top: Path, paths: Sequence[str], scratch: Path) -> None:
        self._top, self._pathspecs, self._variables = top, _pathspecs(paths), _stand_ins(top, scratch)
        self._settings = _SETTINGS | Repository(top, top).without_filters()
        listed, edited, new = self._survey()
        if self._watch_all(listed):
            listed, edited, new = self._survey()
        nested = [name.removesuffix("/") for name in new if name.endswith("/")]
        touched = [name for name, how in edited.items() if how != "D"] + [name for name in new if name[-1] != "/"]
        self._update("--force-remove", names=[name for name, how in edited.items() if how == "D"])
        self._update("--info-only", "--add", "--remove", "--replace", names=touched)
        current = self._listed() if edited or touched else listed
        self._indexed = _entries(current)
        self.manifest: Manifest = self._indexed | self._pointers(touched, listed)
        for name in [*nested, *re.findall(f"\0. {_GITLINK} [^\t]*\t([^\0]*)", f"\0{current}")]:
            self.manifest = {**self.manifest, **self._submodule(name)}

    def at(self, commit: str | None) -> Manifest:
        """The files under the same paths in a commit that this clone has."""
        if commit is None:
            return {}
        fields = spelled(self._since(commit, "--raw")).split("\0")[:-1]
        files = dict(self._indexed)
        for change, name in zip(fields[::2], fields[1::2], strict=True):
            mode, _, object_id, *_ = change.removeprefix(":").split()
            if mode == _NO_MODE:
                del files[name]
            else:
                files[name] = f"{mode} {object_id}"
        return files

    def distance(self, commit: str) -> int:
        """How many files differ from the commit, without the cost of reading what they were."""
        return self._since(commit, "--name-only").count("\0")

    def has_any(self, path: str) -> bool:
        return spelled(path) in self.manifest or bool(self._git("ls-files", "--", *_pathspecs([path])))

    def _since(self, commit: str, form: str) -> str:
        options = ("--cached", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
        return self._git("diff-index", form, *options, commit, "--", *self._pathspecs)

    def _survey(self) -> tuple[str, dict[str, str], list[str]]:
        """The index, the files that may differ from it with git's letter for each, and the untracked ones."""
        edits = ("diff-files", "--name-status", "-z", "--no-renames", "--ignore-submodules=dirty")
        others = ("ls-files", "--others", "--exclude-standard", "-z")
        with ThreadPoolExecutor() as pool:
            found = pool.map(lambda asked: self._git(*asked, "--", *self._pathspecs).split("\0")[:-1], (edits, others))
            listed, (edited, new) = self._listed(), found
        return listed, dict(zip(edited[1::2], edited[::2], strict=True)), new

    def _listed(self) -> str:
        return self._git("ls-files", "--stage", "-v", "-z", "--", *self._pathspecs)

    def _watch_all(self, listed: str) -> bool:
        """Have git look at the files that it was told not to. What a sparse checkout leaves out stays as stored."""
        marked = _UNWATCHED.findall(f"\0{listed}")
        assumed = [name for mark, name in marked if mark == "h"]
        present = [name for mark, name in marked if mark in "sS" and os.path.lexists(self._top / name)]
        self._update("--no-assume-unchanged", names=assumed + present)
        self._update("--no-skip-worktree", names=present)
        return bool(assumed or present)

    def _update(self, *options: str, names: Sequence[str]) -> None:
        if names:
            self._git("update-index", *options, "-z", "--stdin", names=names)

    def _pointers(self, touched: Sequence[str], listed: str) -> dict[str, str]:
        """What the filter of Git LFS would have stored for these files."""
        if not touched:
            return {}
        fields, stored = self._git("check-attr", "-z", "--stdin", "filter", names=touched).split("\0"), _entries(listed)
        found = {}
        for name, driver in zip(fields[:-1:3], fields[2::3], strict=True):
            entry = self._indexed.get(spelled(name), "")
            if driver == "lfs" and entry.startswith("100") and entry != stored.get(spelled(name)):
                mode, object_id = entry.split()
                found[spelled(name)] = f"{mode} {_pointer_id(self._top / name, object_id)}"
        return found

    def _submodule(self, name: str) -> dict[str, str]:
        """Its commit, and the files in it that differ from that. One that is not checked out stays as stored."""
        folder = self._top / name
        inner = Repository.around(folder) if (folder / ".git").exists() else None
        if inner is None or inner.top != folder:
            return {}
        head = inner.head()
        with working_files(folder, ()) as files:
            edited = differing(files.manifest, files.at(head))
            edits = {f"{spelled(name)}/{each}": files.manifest.get(each, _NO_MODE) for each in edited}
        return {spelled(name): f"{_GITLINK} {head or 0}", **edits}

    def _git(self, *arguments: str, names: Sequence[str] = ()) -> str:
        given = "".join(f"{name}\0" for name in names)
        return run_git(self._top, *arguments, stdin=given, settings=self._settings, variables=self._variables)


@contextmanager
def working_files(top: Path, paths: Sequence[str]) -> Iterator[WorkingFiles]:
    with TemporaryDirectory(prefix="passdown-") as scratch:
        yield WorkingFiles(top, paths, Path(scratch))


def _stand_ins(top: Path, scratch: Path) -> dict[str, str]:
    """The variables that give git a copy of the index, and an object store that only borrows from the real one."""
    index, objects = (
        top / run_git(top, "rev-parse", "--git-path", name).removesuffix("\n") for name in ("index", "objects")
    )
    with suppress(FileNotFoundError):  # Its time is kept, since git distrusts entries that are as new as that.
        shutil.copy2(index, scratch / "index")
    (scratch / "objects/info").mkdir(parents=True)
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(objects))
    return {"GIT_INDEX_FILE": str(scratch / "index"), "GIT_OBJECT_DIRECTORY": str(scratch / "objects")}


def _pathspecs(paths: Sequence[str]) -> list[str]:
    """Only `*` and `?` are wild, since brackets are common in the names of routes."""
    patterns = [re.sub(r"[][\\]", r"\\\g<0>", path) for path in paths if re.search("[*?]", path)]
    return [f":(literal){path}" for path in paths] + [f":(glob){each}{end}" for each in patterns for end in ("", "/**")]


def _entries(listed: str) -> dict[str, str]:
    """Each line is `H MODE ID STAGE<tab>NAME`, and all ids are of one length."""
    tab = listed.find("\t")
    return {line[tab + 1 :]: line[2 : tab - 2] for line in spelled(listed).split("\0")[:-1]}


def _pointer_id(path: Path, raw_id: str) -> str:
    """`raw_id` is that of the file itself, which is right if it is empty or a pointer already."""
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) in (b"", _LFS_POINTER):
            return raw_id
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        pointer = _LFS_POINTER + f"oid sha256:{digest}\nsize {file.tell()}\n".encode()
    return hashlib.new("sha1" if len(raw_id) == 40 else "sha256", b"blob %d\0%b" % (len(pointer), pointer)).hexdigest()
