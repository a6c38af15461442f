"""What a typed path names in a working copy: from the root, as for git, and through links, as for the file system."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from passdown.local.git import Repository, run_git
from passdown_domain.errors import Invalid
from passdown_domain.leases.files import takes_in
from passdown_domain.leases.forms import expansions
from passdown_domain.leases.paths import is_literal, normalize

FROM_THE_ROOT = ":/"

# Unlike the methods of `Path`, these do not fail on a name that is too long or a folder that may not be read.
_is_folder, _is_link = os.path.isdir, os.path.islink
_UNTYPABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def from_the_root(typed: str, here: Repository) -> str:
    """A path that is not in the working copy comes back as one that the server refuses."""
    if typed.startswith(FROM_THE_ROOT):
        path = typed.removeprefix(FROM_THE_ROOT) or "."
    elif here.folder == here.top or typed.startswith(("/", "~/")) or Path(typed).is_absolute():
        path = typed
    else:
        path = f"{here.folder.relative_to(here.top).as_posix()}/{typed}"
    full = here.top / (Path(path).expanduser() if path.startswith("~/") else path)
    if "\0" in path:
        return path
    if path.startswith(("/", "~/")) or Path(path).is_absolute() or posixpath.normpath(path).split("/")[0] == "..":
        inside = _inside(here.top, _real(full.parent) / full.name) or _inside(here.top, _real(full))
        if inside is None:
            return path
        path = inside + "/" * path.endswith("/")
    # Without its slash, a folder's name would be a lease on none of its files.
    return f"{path.rstrip('/')}/" if _is_folder(full) and not _is_link(full) else path


def followed(path: str, top: Path) -> str:
    """A path from the root, with the links before its first wildcard followed as long as that stays inside."""
    if not _is_normalizable(path):
        return path
    parts = path.split("/")
    start = list(takewhile(is_literal, parts))
    real, rest = _real(top.joinpath(*start)), parts[len(start) :]
    if (inside := _inside(top, real)) is None:
        return path
    if not rest and (parts[-1] in ("", ".", "..") or _is_folder(real)):
        rest = ["**"]
    return "/".join([inside, *rest]).removeprefix("./")


def behind_links(paths: Sequence[str], top: Path, most: int) -> list[str]:
    """The further patterns that these reach through symbolic links. Past `most`, folders above them stand in."""
    spelled, found = _expanded(paths), list[str]()
    claimed = set(map(normalize, _expanded(map(normalize, filter(_is_normalizable, paths)))))
    wide = [each.split("/") for each in claimed if not is_literal(each)]
    pending = [followed(each, top) for each in spelled]
    searched: set[str] = set()
    while pending:
        if not _is_normalizable(pattern := pending.pop(0)) or (pattern := normalize(pattern)) in searched:
            continue
        segments = pattern.split("/")
        if pattern not in claimed:
            if any([] in _rests(each, segments) for each in wide):
                continue
            found.append(pattern)
            wide += [segments] * (not is_literal(pattern))
        searched.add(pattern)
        pending += _through_links(segments, top)
    return _fewer(found, most)


def reaches_into(path: str, folder: str) -> bool:
    """Whether a path or pattern from the root can name something beneath this folder."""
    return any(any(_rests(normalize(each).split("/"), folder.split("/"))) for each in _expanded([path]))


def _expanded(paths: Iterable[str]) -> list[str]:
    valid = filter(_is_normalizable, paths)
    return [each for path in valid for each in (path, *(expansions(path) or ())) if _is_normalizable(each)]


def _through_links(segments: list[str], top: Path) -> Iterator[str]:
    start = list(takewhile(is_literal, segments))
    if start == segments:
        return
    below = f":(literal){'/'.join(start)}" if start else "."
    for name in run_git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", below).split("\0"):
        if _is_link(f"{top}/{name}"):
            is_folder = _is_folder(top / name)
            for rest in _rests(segments, name.split("/")):
                if bool(rest) == is_folder and (target := _inside(top, _real(top / name))):
                    yield followed("/".join([target, *rest]), top)


def _rests(pattern: list[str], start: list[str]) -> list[list[str]]:
    """What can be left of a pattern once it has matched all that `start` does."""
    rests = [pattern]
    for name in start:
        after = []
        for first, *rest in filter(None, rests):
            if first == "**":
                after += [[first, *rest], *(_rests(rest, [name]) if rest else [[]])]
            elif first == name or (name != "**" and first == "*") or (is_literal(name) and takes_in(first, name)):
                after.append(rest)
        rests = [list(each) for each in dict.fromkeys(map(tuple, after))]
    return rests


def _fewer(patterns: list[str], most: int) -> list[str]:
    depth = max((pattern.count("/") for pattern in patterns), default=0)
    while len(patterns) > most and depth >= 0:
        cut = ("/".join([*each.split("/")[:depth], "**"]) if each.count("/") >= depth else each for each in patterns)
        patterns, depth = list(dict.fromkeys(cut)), depth - 1
    return patterns


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not fail on links that lead in a circle."""
    return Path(os.path.realpath(path))


def _inside(top: Path, path: Path) -> str | None:
    path = Path(os.path.normpath(path))
    return _UNTYPABLE.sub("?", path.relative_to(top).as_posix()) if path.is_relative_to(top) else None


def _is_normalizable(path: str) -> bool:
    with suppress(Invalid):
        return bool(normalize(path))
    return False
