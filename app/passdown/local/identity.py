"""The names of a git repository. All its clones and worktrees should share at least one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import msgspec

from passdown import environment
from passdown.local.git import GitFailed, run_git
from passdown.private_files import write_private
from passdown_domain.errors import Invalid
from passdown_domain.leases.repositories import ALIASES_MAX, normalize_remote, normalize_repository, valid_repository

_MAIN_REMOTES = ("upstream", "origin")


class _Walked(msgspec.Struct, frozen=True):
    """The root commits that were found below these tips, oldest first."""

    tips: list[str] = []
    roots: list[str] = []


def names(top: Path, seen: frozenset[Path] = frozenset()) -> list[str]:
    """The configured name alone, else those of the remotes and the root commits. There may be none.

    The first is the one that is shown. It is also the only one that the first release gives, so it must not change.
    """
    if configured := _setting(top, "passdown.repository"):
        return [normalize_repository(configured)]
    seen |= {top}
    remotes = {remote: list(_of_remote(top, urls, seen)) for remote, urls in _remotes(top).items()}
    main = next((remotes[remote] for remote in _MAIN_REMOTES if remote in remotes), [])
    first = next(iter(main), None) or _first_root(top)
    # Those that others are most likely to share come first, since there may be too many.
    roots = _roots(top)
    found = [first, *main, *remotes.get("origin", ()), *roots[:1]]
    found += [*(name for each in remotes.values() for name in each), *roots]
    return list(dict.fromkeys(name for name in found if name and _can_be_sent(name)))[: 1 + ALIASES_MAX]


def _setting(top: Path, key: str) -> str:
    return run_git(top, "config", "--get-all", key, may_lack=True).strip().rpartition("\n")[2]


def _remotes(top: Path) -> dict[str, list[str]]:
    """Each remote's addresses, with the one to fetch from first."""
    found: dict[str, list[str]] = {}
    for kind in ("url", "pushurl"):
        for entry in run_git(top, "config", "-z", "--get-regexp", rf"^remote\..+\.{kind}$", may_lack=True).split("\0"):
            key, _, url = entry.partition("\n")
            if url and not url.startswith("ext::"):  # That is a command line, which may hold a secret.
                found.setdefault(key.removeprefix("remote.").removesuffix(f".{kind}"), []).append(url)
    return found


def _of_remote(top: Path, urls: list[str], seen: frozenset[Path]) -> Iterator[str]:
    """An address that gives no name gives an empty one, so that the second is never taken for the first."""
    for written in urls:
        # `insteadOf` may spell out a short alias, which is wanted, or lead to one machine's mirror, which is not.
        is_full = "." in (normalize_remote(written) or "").partition("/")[0]
        url = written if is_full else run_git(top, "ls-remote", "--get-url", "--", written).removesuffix("\n")
        yield from [name] if (name := normalize_remote(url)) else _followed(top, url, seen) or [""]


def _followed(top: Path, url: str, seen: frozenset[Path]) -> list[str]:
    path = top / (unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    for source in (Path(os.path.realpath(path)), Path(os.path.realpath(f"{path}.git"))):
        with suppress(GitFailed, OSError):
            # Anywhere else git would climb to some repository above.
            if source not in seen and ((source / ".git").exists() or (source / "HEAD").exists()):
                return names(source, seen)
    return []


def _can_be_sent(name: str) -> bool:
    with suppress(Invalid):
        return bool(valid_repository(name))
    return False


def _first_root(top: Path) -> str:
    """Following first parents gives one root, which merging in an unrelated history does not change."""
    return run_git(top, "rev-list", "--max-parents=0", "--first-parent", "--ignore-missing", "HEAD", "--").strip()


def _roots(top: Path) -> list[str]:
    """The root commits of all branches. Finding them reads the whole history, so only its new part is read again."""
    shallow, folder = run_git(top, "rev-parse", "--is-shallow-repository", "--git-common-dir").split("\n", 1)
    tips = sorted(run_git(top, "rev-list", "--no-walk", "--ignore-missing", "--branches", "HEAD", "--").split())
    if shallow == "true":  # These are only where the history was cut off, and deepening it moves them.
        return _walk(top, tips, _Walked()).roots
    file = environment.home() / "roots" / f"{sha256(os.fsencode(os.path.realpath(top / folder[:-1]))).hexdigest()}.json"
    try:
        before = msgspec.json.decode(file.read_bytes(), type=_Walked)
        if before.tips == tips:
            return before.roots
        walked = _walk(top, tips, before)
    except (OSError, msgspec.DecodeError, GitFailed):  # Git fails if another repository has taken the folder.
        walked = _walk(top, tips, _Walked())
    with suppress(OSError):
        write_private(file, msgspec.json.encode(walked))
    return walked.roots


def _walk(top: Path, tips: list[str], before: _Walked) -> _Walked:
    wanted = "".join(f"{line}\n" for line in [*tips, *(f"^{tip}" for tip in before.tips)])
    roots = run_git(top, "rev-list", "--max-parents=0", "--reverse", "--stdin", stdin=wanted).split()
    return _Walked(tips, list(dict.fromkeys([*before.roots, *roots])))
