"""Whether cited observations apply to a working copy. It only reads."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from passdown.local import identity
from passdown.local.git import GitFailed, Repository
from passdown.local.runs.manifests import WorkingFiles, working_files
from passdown.wire.evidence.observations import Citation
from passdown_domain.artifacts.drift import counted
from passdown_domain.evidence.contracts import Standing, standing_on_files
from passdown_domain.evidence.snapshots import NAMED_MAX, Snapshot, differing, digest_of, restored
from passdown_domain.leases.repositories import ANYWHERE, comparable, meet

C = TypeVar("C", bound=Citation)


def judged_here(cited: Sequence[C], folder: Path | None, snapshot_of: Callable[[str], Snapshot]) -> list[C]:
    """The citations, with the standing in the working copy around `folder` of each that is tied to files."""
    if not any(each.files for each in cited):
        return list(cited)
    with ExitStack() as scratch:
        copy = _WorkingCopy(folder, scratch)
        return [copy.judged(each, snapshot_of(each.id)) if each.files else each for each in cited]


def doubted(cited: C) -> C:
    """For a handoff whose sources have changed. An apparatus's version moves only by hand, so it may be behind them."""
    if cited.files or cited.standing != "certified":
        return cited
    summary = "The handoff's sources have changed, and it is tied to no files, so measure again."
    return replace(cited, standing="uncertified", summary=summary)


class _WorkingCopy:
    def __init__(self, folder: Path | None, scratch: ExitStack) -> None:
        self._folder, self._scratch = folder, scratch
        self._files: dict[tuple[str, ...], WorkingFiles] = {}
        self._scope = ANYWHERE

    @cached_property
    def _repository(self) -> Repository | None:
        return Repository.around(self._folder) if self._folder else None

    def judged(self, cited: C, snapshot: Snapshot) -> C:
        try:
            if self._repository is None:
                return replace(cited, summary="There is no working copy here to compare it with.")
            return self._compared(cited, snapshot, self._repository)
        except (GitFailed, OSError) as failure:
            return replace(cited, summary=f"This working copy could not be read. {failure}")

    def _compared(self, cited: C, snapshot: Snapshot, here: Repository) -> C:
        if snapshot.paths not in self._files:
            self._files[snapshot.paths] = self._scratch.enter_context(working_files(here.top, snapshot.paths))
        files = self._files[snapshot.paths]
        digest = digest_of(files.manifest)
        stands = standing_on_files(_by_apparatus(cited), snapshot.digest, digest)
        if digest == snapshot.digest:
            return replace(
                cited, standing=stands, applies_here=stands != "invalidated", summary="Its files are the same."
            )
        self._scope = self._scope or frozenset(map(comparable, identity.names(here.top)))
        if not meet(frozenset(map(comparable, snapshot.repositories)), self._scope):
            return replace(cited, summary="It was made in another repository.")
        names, summary = _differences(snapshot, files, here)
        return replace(cited, standing=stands, applies_here=False, differing=tuple(names[:NAMED_MAX]), summary=summary)


def _by_apparatus(cited: Citation) -> Standing:
    """The server's word, without its doubt about the files. Only an apparatus with a certificate has a version."""
    vouched = cited.run is not None or cited.current_version is not None
    return "certified" if vouched and cited.standing != "invalidated" else cited.standing


def _differences(snapshot: Snapshot, files: WorkingFiles, here: Repository) -> tuple[list[str], str]:
    """Any commit serves that leads to the digest, such as the one that the author's was squashed into."""
    commits = [commit for each in (snapshot.base, snapshot.commit, here.head()) if (commit := here.commit(each))]
    for commit in dict.fromkeys([None, *commits]):
        if (then := restored(snapshot, files.at(commit))) is not None:
            names = differing(then, files.manifest)
            return names, f"{counted(len(names), 'file')} {'differs' if len(names) == 1 else 'differ'}."
    names = [file.path for file in snapshot.listed if files.manifest.get(file.path) != file.entry]
    if snapshot.base and not here.commit(snapshot.base):
        return names, f"Files differ. To name them all, fetch the commit {snapshot.base[:12]}."
    return names, "Files differ, and its record cannot name them all."
