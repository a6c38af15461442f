"""Looking at the sources that a handoff refers to.

A reference is looked up only below the repository's root and never through a symlink. The paths that a
file gives as `cwd` and `worktree_path` are never looked at.
"""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from passdown.local.folders import open_no_link, opened_folder
from passdown.local.git import Repository
from passdown_domain.artifacts.capture import recorded_fingerprints, referenced
from passdown_domain.artifacts.drift import Observed, checked_refs
from passdown_domain.artifacts.errors import SymlinkInPath
from passdown_domain.artifacts.format import Header
from passdown_domain.artifacts.payload import ref_path
from passdown_domain.client_limits import MAX_FINGERPRINTED_BYTES, MAX_FINGERPRINTS

_FINGERPRINT_DIGITS = 12


def observe(root: Path, repository: Repository | None, header: Header) -> Observed:
    """All that drift needs to know of the repository at `root`."""
    times = modified(root, checked_refs(header))
    marks = fingerprints(root, referenced(header, recorded_fingerprints(header)))
    if repository is None:
        return Observed(None, None, frozenset(), frozenset(), times, marks)
    worktree = repository.worktree()
    distance, differing = None, set(worktree.uncommitted)
    if worktree.head and (commit := repository.commit(header.head)):
        distance = repository.distance(commit, worktree.head)
        differing.update(repository.changed_between(commit, worktree.head))
    return Observed(worktree, distance, frozenset(differing), repository.tracked(), times, marks)


def modified(root: Path, refs: Iterable[str]) -> dict[str, int | None]:
    """When each referenced path was written, as `Observed.modified` has it."""
    times: dict[str, int | None] = {}
    for path in map(ref_path, refs):
        if path is None:
            continue
        *folders, name = path.split("/")
        try:
            with opened_folder(root, folders) as directory:
                found = os.lstat(name or ".", dir_fd=directory)
            # The time of a folder says little of what is in it.
            times[path] = None if stat.S_ISDIR(found.st_mode) else found.st_mtime_ns // 1000
        except (PermissionError, SymlinkInPath):
            times[path] = None
        except (OSError, UnicodeError):
            continue
    return times


def fingerprints(root: Path, paths: list[str]) -> dict[str, str]:
    """The start of each file's SHA-256, or `absent`. What is not an ordinary, readable file is left out."""
    marks = {}
    for path in paths[:MAX_FINGERPRINTS]:
        if ref_path(path) != path:
            continue
        *folders, name = path.split("/")
        try:
            with opened_folder(root, folders) as directory:
                found = os.lstat(name, dir_fd=directory)
                if stat.S_ISREG(found.st_mode) and found.st_size <= MAX_FINGERPRINTED_BYTES:
                    with os.fdopen(open_no_link(name, directory), "rb") as file:
                        marks[path] = hashlib.file_digest(file, "sha256").hexdigest()[:_FINGERPRINT_DIGITS]
        except FileNotFoundError:
            marks[path] = "absent"
        except (OSError, UnicodeError, SymlinkInPath):
            continue
    return marks
