"""The arguments of a claim, which `claim` and `run` share, and what they mean in this working copy."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR
from typing import Any

import click

from passdown import environment
from passdown.cli.support import options
from passdown.cli.support.times import DURATION
from passdown.local.git import Repository
from passdown.local.identity import identity
from passdown_domain import ids
from passdown_domain.leases.repositories import normalize_remote

_FROM_THE_ROOT = ":/"

repository = click.option(
    "--repository", help="The repository that paths are in. [default: PASSDOWN_REPOSITORY, or this one]"
)
claiming = options.together(
    options.ttl,
    click.option("--shared", is_flag=True, help="Let other shared leases in, and keep exclusive ones out."),
    click.option("--wait", type=DURATION, default=0, help="Wait this long for it to come free."),
    repository,
)


def resource_of(typed: str, repository: str | None = None) -> str:
    """A thread's id stands for the thread, and a path means what it would to git in this folder.

    `repository` is what `--repository` gave. The paths of some other repository start at its root.
    """
    path = _path_in(typed)
    if not path:
        return f"thread:{typed}" if ids.THREAD.starts(typed) else typed
    here = Repository.around(Path.cwd())
    if here is None or (repository and _named(repository) != repository_here()):
        return f"path:{path.removeprefix(_FROM_THE_ROOT) or '.'}"
    return f"path:{_from_the_root(path, here)}"


def repository_of(resources: Sequence[str], given: str | None) -> str | None:
    """The repository that these resources are in: the one given, or for paths this working copy's."""
    return _named(given) or (repository_here() if any(map(_path_in, resources)) else None)


def repository_here() -> str | None:
    if named := _named(environment.variable("REPOSITORY")):
        return named
    here = Repository.around(Path.cwd())
    return identity(here.top) if here else None


def claim_arguments(
    resources: Sequence[str], ttl: float, shared: bool, wait: float, repository: str | None
) -> dict[str, Any]:
    named = [resource_of(each, repository) for each in resources]
    return {
        "resource": named[0] if len(named) == 1 else named,
        "ttl_seconds": ttl,
        "mode": "shared" if shared else "exclusive",
        "wait_seconds": wait,
        "repository": repository_of(named, repository),
    }


def _named(given: str | None) -> str | None:
    name = (given or "").strip()
    return normalize_remote(name) or name or None


def _path_in(typed: str) -> str | None:
    kind, _, path = typed.strip().partition(":")
    return path.strip().replace("\\", "/") if kind.lower() == "path" else None


def _from_the_root(path: str, here: Repository) -> str:
    if path.startswith(_FROM_THE_ROOT):
        path = path.removeprefix(_FROM_THE_ROOT) or "."
    elif path.startswith(("/", "~/")):
        real = Path(os.path.realpath(Path(path).expanduser()))
        if not real.is_relative_to(here.top):
            return path  # For the server to refuse.
        path = real.relative_to(here.top).as_posix() + "/" * path.endswith("/")
    elif here.folder != here.top:
        path = f"{here.folder.relative_to(here.top).as_posix()}/{path}"
    # Without its slash, a folder's name would be a lease on none of its files.
    with suppress(OSError, ValueError):
        if S_ISDIR((here.top / path).lstat().st_mode):
            return f"{path.rstrip('/')}/"
    return path
