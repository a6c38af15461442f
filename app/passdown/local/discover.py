"""Discovering the artifacts of a repository by their headers."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from passdown.local.artifacts import Listing, read_headers
from passdown.local.folders import opened_folder
from passdown.local.git import GitFailed, Repository
from passdown.local.worktrees import worktrees
from passdown_domain.artifacts.candidates import MAX_CANDIDATES
from passdown_domain.artifacts.discovery import Candidate, candidate, shortlist
from passdown_domain.artifacts.format import FOLDER, Header, workspace_folder
from passdown_domain.errors import Refusal
from passdown_domain.text import printable


class DamagedFile(msgspec.Struct, frozen=True):
    artifact_path: str
    problem: str


class Discovery(msgspec.Struct, frozen=True, kw_only=True):
    """Paths are relative to `target_repo`. `other_workspaces` is filled only where nothing was found.

    `other_roots` are the folders in the repository's other worktrees that were searched too.
    """

    status: str = "discovered"
    reason_code: str
    candidates: list[Candidate]
    searched_root: str
    target_repo: str
    selection_required: bool
    more: bool
    files_searched: int
    damaged: list[DamagedFile]
    damaged_count: int
    other_workspaces: list[str]
    other_roots: list[str]


def discover(root: Path, workspace: str | None, keywords: str, most: int, now: int) -> Discovery:
    """The best candidates, of which none is chosen. `now` is in microseconds."""
    folder = workspace_folder(workspace or root.name)
    searched = "/".join(folder)
    try:
        listings = {searched: read_headers(root, folder)}
    except FileNotFoundError:
        listings = {}
    elsewhere = _in_other_worktrees(root, workspace)
    listings |= elsewhere
    paths, headers = _newest_first(listings)
    matches, more = shortlist(headers, keywords, most)
    since = _commits_since(root, {headers[match.position].head for match in matches})
    candidates = []
    for match in matches:
        header = headers[match.position]
        candidates.append(candidate(paths[match.position], header, match, now, since.get(header.head)))
    damaged = [
        DamagedFile(f"{place}/{name}", problem)
        for place, listing in listings.items()
        for name, problem in listing.damaged.items()
    ]
    nothing = "no-candidates" if listings else "no-managed-root"
    return Discovery(
        reason_code="candidates-found" if candidates else nothing,
        candidates=candidates,
        searched_root=searched,
        target_repo=str(root),
        selection_required=bool(candidates),
        more=more,
        files_searched=len(paths),
        damaged=damaged[:MAX_CANDIDATES],
        damaged_count=len(damaged),
        other_workspaces=[] if candidates else _other_workspaces(root, folder[-1]),
        other_roots=list(elsewhere),
    )


def _in_other_worktrees(root: Path, workspace: str | None) -> dict[str, Listing]:
    """By each folder's path from the root. A worktree that cannot be read is passed over."""
    listings = {}
    with suppress(GitFailed):
        repository = Repository.around(root)
        for top in worktrees(repository) if repository and repository.top == root else ():
            with suppress(OSError, Refusal):
                folder = workspace_folder(workspace or top.name)
                if top != root:
                    listings[os.path.relpath(top.joinpath(*folder), root)] = read_headers(top, folder)
    return listings


def _newest_first(listings: dict[str, Listing]) -> tuple[list[str], list[Header]]:
    """A handoff that was committed or copied may stand in several worktrees, and counts where it is first met."""
    paths: dict[tuple[str, Header], str] = {}
    for place, listing in listings.items():
        for name, header in zip(listing.names, listing.headers, strict=True):
            paths.setdefault((name, header), f"{place}/{name}")
    order = sorted(paths, key=lambda each: each[1].created_at or "", reverse=True)
    return [paths[each] for each in order], [header for _, header in order]


def _commits_since(root: Path, recorded: set[str | None]) -> dict[str | None, int]:
    """A candidate's age alone will do where git cannot count."""
    since = {}
    with suppress(GitFailed):
        if any(recorded) and (repository := Repository.around(root)) and (head := repository.head()):
            for each in recorded:
                if commit := repository.commit(each):
                    since[each] = repository.distance(commit, head).since
    return since


def _other_workspaces(root: Path, searched: str) -> list[str]:
    """A renamed or copied repository keeps its handoffs under its former name."""
    try:
        with opened_folder(root, FOLDER) as directory, os.scandir(directory) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(printable(name) for name in names if name != searched)[:MAX_CANDIDATES]
