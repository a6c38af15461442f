"""The name of a git repository, on which all its clones and worktrees agree."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from passdown.local.git import GitFailed, run_git
from passdown_domain.leases.repositories import normalize_remote

_REMOTES = ("upstream", "origin")


def identity(top: Path, seen: frozenset[Path] = frozenset()) -> str | None:
    """The configured name, else the remote's, else the root commit. A repository with none of these has no name."""
    if named := _setting(top, "passdown.repository"):
        return normalize_remote(named) or named
    if url := _remote(top):
        return normalize_remote(url) or _followed(top, url, seen | {top}) or _root_commit(top)
    return _root_commit(top)


def _setting(top: Path, key: str) -> str:
    return run_git(top, "config", "--get-all", key, may_lack=True).strip().rpartition("\n")[2]


def _remote(top: Path) -> str | None:
    for remote in _REMOTES:
        if url := run_git(top, "config", "--get-all", f"remote.{remote}.url", may_lack=True).partition("\n")[0]:
            # `insteadOf` may spell out a short alias, which is wanted, or lead to one machine's mirror, which is not.
            is_full = "." in (normalize_remote(url) or "").partition("/")[0]
            return url if is_full else run_git(top, "ls-remote", "--get-url", remote).removesuffix("\n")
    return None


def _followed(top: Path, url: str, seen: frozenset[Path]) -> str | None:
    path = top / (unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    for source in (path.resolve(), Path(f"{path}.git").resolve()):
        # Anywhere else git would climb to some repository above.
        if source not in seen and ((source / ".git").exists() or (source / "HEAD").exists()):
            with suppress(GitFailed):
                return identity(source, seen)
    return None


def _root_commit(top: Path) -> str | None:
    """Following first parents gives one root, which merging in an unrelated history does not change."""
    head = run_git(top, "rev-parse", "--quiet", "--verify", "HEAD", may_lack=True).strip()
    return run_git(top, "rev-list", "--max-parents=0", "--first-parent", head, "--").strip() if head else None
