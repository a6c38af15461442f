"""The files and folders that a user names on the command line."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from passdown.local.git import GitFailed, Repository
from passdown.local.observe import modified
from passdown_domain.artifacts.errors import InputTooLarge, SourceNotFound, SourceUnreadable, UnsafeRoot
from passdown_domain.artifacts.format import FOLDER
from passdown_domain.artifacts.payload import ref_path

STANDARD_INPUT = "-"

_FROM_THE_ROOT = ":/"
_PATH_LIKE = re.compile(r"[/\\]|\.(?:md|markdown|txt|json)\Z", re.IGNORECASE)


def repository_root(given: str | None, artifact: Path | None = None) -> Path:
    """The folder that was given, else the one that stores `artifact`, else the worktree that we are in."""
    if given is not None:
        if not Path(given).is_dir():
            raise UnsafeRoot(f"{given} is not a folder. Give the repository's folder as --target-repo.")
        return Path(given).resolve()
    if artifact and (stored := artifact.absolute()).parts[-len(FOLDER) - 2 : -2] == FOLDER:
        return stored.parents[len(FOLDER) + 1].resolve()
    return checkout(None) or Path.cwd()


def checkout(given: str | None) -> Path | None:
    """The folder that was given, else the worktree that we are in, if any."""
    if given is not None:
        return repository_root(given)
    with suppress(GitFailed):
        if repository := Repository.around(Path.cwd()):
            return repository.top
    return None


def named_file(name: str, target_repo: str | None) -> Path | None:
    """The file that an argument names, from here or from the repository's root. None means keywords."""
    for path in (Path(name), repository_root(target_repo) / name):
        with suppress(OSError):
            if path.exists() and not path.is_dir():
                return path
    return Path(name) if _PATH_LIKE.search(name) else None


def typed_ref(typed: str, root: Path) -> str:
    """A path on the command line as a reference from the root. It starts here, or else at the root, as `:/` does."""
    if typed.startswith(_FROM_THE_ROOT):
        return typed.removeprefix(_FROM_THE_ROOT) or "."
    readings = [ref for ref in (from_here(typed, root), typed) if ref]
    present = modified(root, readings)
    return next((ref for ref in readings if ref_path(ref) in present), readings[0] if readings else typed)


def from_here(path: str, root: Path) -> str | None:
    """The path that starts in the current folder, from the root. None if that changes nothing, or leaves the root."""
    here = Path.cwd()
    in_subfolder = root in here.parents
    if not path.strip() or re.search("://|\0", path) or not (in_subfolder or path.startswith("/")):
        return None
    whole = Path(os.path.normpath(here / path))
    # The root is resolved, and an absolute path may reach it through a link.
    top = next((each for each in (*reversed(whole.parents), whole) if os.path.realpath(each) == str(root)), None)
    return whole.relative_to(top).as_posix() if top else None


def read_input(name: str, most: int) -> tuple[bytes, str]:
    """The bytes of a file or of standard input, and a label for them. No more than the limit is read."""
    if name == STANDARD_INPUT:
        return (_bounded(sys.stdin.buffer, "standard input", most) if sys.stdin else b""), "standard input"
    try:
        with Path(name).open("rb") as file:
            return _bounded(file, name, most), name
    except (FileNotFoundError, NotADirectoryError):
        advice = "Links are never followed; save the text first." if "://" in name else "Check the path."
        raise SourceNotFound(f"There is no file {name}. {advice}") from None
    except OSError as error:
        raise SourceUnreadable(f"{name} cannot be read: {os.strerror(error.errno or 0)}.") from None


def _bounded(file: BinaryIO, label: str, most: int) -> bytes:
    raw = file.read(most + 1)
    if len(raw) > most:
        raise InputTooLarge(f"{label} is over the limit of {most // 1024:,} KiB. Shorten it.")
    return raw
