"""Questions to git that change nothing and run nothing of the repository's.

Only these calls are made: `config`, `rev-parse`, `symbolic-ref`, `status`, `ls-files`, `cat-file`,
`rev-list`, `diff-tree`, `worktree list`, `hash-object` and `ls-remote --get-url`; and on a scratch copy of the index,
`update-index`, `diff-files`, `diff-index` and `check-attr`.
`git diff` is not among them because it rewrites the index whatever it is told.
"""

import os
import posixpath
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from passdown_domain.artifacts.capture import Worktree, covers
from passdown_domain.artifacts.drift import Distance
from passdown_domain.artifacts.format import FOLDER
from passdown_domain.client_limits import MAX_GIT_SECONDS
from passdown_domain.errors import Refusal
from passdown_domain.text import one_line

_SETTINGS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "core.untrackedCache": "false"}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks, through programs that its configuration names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Inside a hook, the other GIT_ variables would point every call at the hook's repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")
_COMMIT_ID = re.compile(r"[0-9a-f]{4,64}")


class GitFailed(Refusal):
    """Git is absent, too slow or unable to read the repository."""

    code = "git_failed"


class Repository:
    """A git worktree as seen from `folder`, to which all paths are relative."""

    def __init__(self, folder: Path, top: Path) -> None:
        self.folder = folder
        self.top = top

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """The repository that holds a folder, or None if there is none."""
        folder = folder.resolve()
        if not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
            return None
        try:
            top = run_git(folder, "rev-parse", "--show-toplevel")
        except GitFailed as error:
            if "not a git repository (or any" in error.detail:
                return None
            raise
        return cls(folder, Path(top.removesuffix("\n")).resolve())

    def head(self) -> str | None:
        return run_git(self.folder, "rev-parse", "--quiet", "--verify", "HEAD", may_lack=True).strip() or None

    def branch(self) -> str | None:
        name = run_git(self.folder, "symbolic-ref", "--quiet", "HEAD", may_lack=True)
        return name.removesuffix("\n").removeprefix("refs/heads/") or None

    def worktree(self) -> Worktree:
        return Worktree(self.branch(), self.head(), self._uncommitted())

    def tracked(self) -> frozenset[str]:
        return frozenset(run_git(self.folder, "ls-files", "-z").split("\0")[:-1])

    def commit(self, recorded: str | None) -> str | None:
        """The full id of the commit that a recorded id names.

        The value may come from anyone's file, so it must be hexadecimal and is passed as input, not as an
        argument. The answer is git's own and is safe to give to the methods below.
        """
        wanted = (recorded or "").strip().lower()
        if not _COMMIT_ID.fullmatch(wanted):
            return None
        found, kind, *_ = run_git(self.folder, "cat-file", "--batch-check", stdin=f"{wanted}\n").split()
        return found if kind == "commit" and found.startswith(wanted) else None

    def distance(self, commit: str, head: str) -> Distance:
        counts = run_git(self.folder, "rev-list", "--left-right", "--count", f"{head}...{commit}", "--")
        return Distance(*map(int, counts.split()))

    def changed_between(self, commit: str, head: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv")
        return self._from_top(run_git(self.top, "diff-tree", *options, commit, head, "--").split("\0")[:-1])

    def _uncommitted(self) -> tuple[str, ...]:
        # Looking for edits inside a submodule would run git there, under that repository's filters.
        options = (
            "--porcelain=v1",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
        )
        entries = run_git(self.folder, "status", *options, settings=self.without_filters()).split("\0")[:-1]
        paths = self._from_top([entry[3:].rstrip("/") for entry in entries])
        return tuple(dict.fromkeys(path for path in paths if not covers("/".join(FOLDER), path)))

    def without_filters(self) -> dict[str, str]:
        """Git has no switch for filters, so each one that is configured is emptied by name."""
        keys = run_git(self.folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", may_lack=True)
        drivers = {key.rpartition(".")[0] for key in keys.split("\0")[:-1]}
        emptied = {"clean": "", "smudge": "", "process": "", "required": "false"}
        return {f"{driver}.{key}": value for driver in drivers for key, value in emptied.items()}

    def _from_top(self, paths: Sequence[str]) -> list[str]:
        if self.folder == self.top:
            return list(paths)
        return [posixpath.relpath(self.top / path, self.folder) for path in paths]


def run_git(
    folder: Path,
    *arguments: str,
    stdin: str = "",
    may_lack: bool = False,
    settings: dict[str, str] | None = None,
    variables: dict[str, str] | None = None,
) -> str:
    """Git's output. With `may_lack`, status 1 means that there is no such thing."""
    try:
        done = subprocess.run(
            ["git", "--no-pager", *arguments],
            cwd=folder,
            env=_environment(_SETTINGS | (settings or {})) | (variables or {}),
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=MAX_GIT_SECONDS,
            check=False,
        )
    except OSError as error:
        raise GitFailed(f"Could not run git: {error.strerror}. Check that it is installed.") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(f"`git {arguments[0]}` took over {MAX_GIT_SECONDS} seconds in {folder}.") from None
    if done.returncode not in ((0, 1) if may_lack else (0,)):
        raise GitFailed(f"`git {arguments[0]}` failed in {folder}: {one_line(os.fsdecode(done.stderr), 400)}")
    return os.fsdecode(done.stdout)


def _environment(settings: dict[str, str]) -> dict[str, str]:
    """Settings go by the environment because `-c` cannot name a filter that has `=` in its name."""
    kept = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _INHERITED}
    for at, (key, value) in enumerate(settings.items()):
        kept |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return kept | _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(settings))}
