"""A submodule is a repository of its own, so its files have one name whichever folder they are named from."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from passdown.local.git import GitFailed, run_git


def folders(top: Path) -> list[str]:
    """Where this working copy's submodules belong, whether or not they are checked out."""
    asked = ("config", "--file", ".gitmodules", "--no-includes", "-z", "--get-regexp", r"^submodule\..+\.path$")
    entries: list[str] = []
    if (top / ".gitmodules").is_file():
        with suppress(GitFailed):  # In the midst of a merge, it may not be readable.
            entries = run_git(top, *asked, may_lack=True).split("\0")[:-1]
    return [posixpath.normpath(entry.partition("\n")[2]) for entry in entries]


def innermost(top: Path, paths: Sequence[str]) -> tuple[Path, list[str]]:
    """The deepest working copy that holds all these paths, and the paths from its root."""
    spelled = [posixpath.normpath(path) + "/" * path.endswith("/") for path in paths]
    for folder in folders(top):
        if all(path.startswith(f"{folder}/") for path in spelled) and _is_checked_out(top, folder):
            return innermost(top / folder, [path.removeprefix(f"{folder}/") or "**" for path in spelled])
    return top, list(paths)


def superprojects(top: Path) -> list[Path]:
    """The working copies that have this one as a submodule, directly or not."""
    outer = next((folder for folder in top.parents if (folder / ".git").exists()), None)
    return [outer, *superprojects(outer)] if outer and top.relative_to(outer).as_posix() in folders(outer) else []


def _is_checked_out(top: Path, folder: str) -> bool:
    """Anyone may have written `.gitmodules`, so a folder that leads elsewhere does not count."""
    return (top / folder / ".git").exists() and top in (top / folder).resolve().parents
