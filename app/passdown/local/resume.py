"""Resuming on this machine: an orientation, with the drift of a local repository."""

from pathlib import Path

import msgspec

from passdown.local.folders import NeedsPosix
from passdown.local.git import GitFailed, Repository
from passdown.local.observe import observe
from passdown_domain.artifacts.drift import Observed
from passdown_domain.artifacts.format import Header
from passdown_domain.artifacts.orientation import MAX_QUOTED_CHARS, Orientation, orient, read_source


def resume(
    raw: bytes,
    label: str,
    root: Path | None,
    expected_sha256: str | None = None,
    quoted_chars: int = MAX_QUOTED_CHARS,
) -> Orientation:
    """Orient from a handoff's bytes, wherever they came from, against the repository at `root` if there is one."""
    source = read_source(raw, label)
    seen, failures = _seen(root, source.header) if root else (None, [])
    found = orient(source, seen, expected_sha256, quoted_chars)
    drift = msgspec.structs.replace(found.drift, findings=[*found.drift.findings, *failures])
    return msgspec.structs.replace(found, drift=drift)


def _seen(root: Path, header: Header) -> tuple[Observed | None, list[str]]:
    """As much as can be seen, and why it is no more. The handoff is worth reading either way."""
    try:
        try:
            return observe(root, Repository.around(root), header), []
        except GitFailed as failure:
            return observe(root, None, header), [failure.detail]
    except NeedsPosix as failure:
        return None, [str(failure)]
