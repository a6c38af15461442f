"""Taking a snapshot of a working copy's files."""

import os
from collections.abc import Sequence
from pathlib import Path

from passdown.local import identity, submodules
from passdown.local.git import Repository, run_git
from passdown.local.runs.manifests import WorkingFiles, spelled, working_files
from passdown_domain.errors import invalid
from passdown_domain.evidence.snapshots import (
    LISTED_MAX,
    NAME_MAX,
    PATHS_MAX,
    File,
    Manifest,
    Snapshot,
    digest_of,
    listing,
)
from passdown_domain.secrets.scan import find_secret, refuse_secrets

_UNPUSHED_PASSED = 100


def take_snapshot(here: Repository | None, typed: Sequence[str], field: str = "--path") -> tuple[Snapshot, Manifest]:
    """Of the paths as they were typed in the current folder, or with none of the whole working copy."""
    if here is None:
        raise invalid(field, "needs a git working copy, and this folder is in none.")
    rooted = {each: _from_the_root(each, here, field) for each in typed}
    paths = tuple(dict.fromkeys(path for some in rooted.values() for path in some))
    paths = () if "." in paths else paths
    if len(paths) > PATHS_MAX:
        raise invalid(field, f"may name at most {PATHS_MAX} paths. Name their folder, or a pattern in quotes.")
    refuse_secrets(paths, field)
    head = here.head()
    with working_files(here.top, paths) as files:
        for each, (path, *_) in rooted.items():
            if paths and not files.has_any(path):
                raise invalid(field, f"{each!r} names no file, or only files that git ignores.")
        committed = files.at(head)
        base, listed = _listing(here, head, files, committed)
    snapshot = Snapshot(
        digest=digest_of(files.manifest),
        count=len(files.manifest),
        paths=paths,
        commit=head,
        uncommitted=files.manifest != committed,
        repositories=tuple(name for name in identity.names(here.top) if len(name) <= NAME_MAX),
        base=base,
        listed=tuple(file for file in listed if not find_secret(file.path)),
    )
    return snapshot, files.manifest


def _from_the_root(typed: str, here: Repository, field: str) -> list[str]:
    """A link stands for itself and for what it leads to, and a path inside a submodule for the submodule."""
    named = Path(os.path.normpath(here.folder / typed))
    places = dict.fromkeys([Path(os.path.realpath(named.parent), named.name), Path(os.path.realpath(named))])
    paths = [place.relative_to(here.top).as_posix() for place in places if place.is_relative_to(here.top)]
    if not typed or not paths:
        raise invalid(field, f"{typed!r} is not in this working copy.")
    if any(len(path) > NAME_MAX or spelled(path) != path.replace("\\", "\\\\") for path in paths):
        raise invalid(field, f"must be UTF-8, and at most {NAME_MAX} characters long. Name a folder above it.")
    inner = submodules.folders(here.top)
    return [next((folder for folder in inner if path.startswith(f"{folder}/")), path) for path in paths]


def _listing(
    here: Repository, head: str | None, files: WorkingFiles, committed: Manifest
) -> tuple[str | None, tuple[File, ...]]:
    """A few files are all listed. Of many, those that differ from a commit that other clones are likely to have."""
    if head is None or len(files.manifest) <= LISTED_MAX:
        return None, listing(files.manifest, {})
    options = ("--parents", "--first-parent", f"--max-count={_UNPUSHED_PASSED}")
    if unpushed := run_git(here.top, "rev-list", *options, head, "--not", "--remotes", "--").splitlines():
        pushed = unpushed[-1].split()[:2][-1]  # The first parent of the oldest, unless that is a root.
        if pushed != head and files.distance(pushed) <= LISTED_MAX:
            return pushed, listing(files.manifest, files.at(pushed))
    return head, listing(files.manifest, committed)
