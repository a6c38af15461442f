"""The arguments of a claim, which `claim` and `run` share, and what they mean in this working copy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import click

from passdown import environment
from passdown.cli.support import options
from passdown.cli.support.times import DURATION
from passdown.local import identity, paths, pre_commit
from passdown.local.git import Repository
from passdown_domain import ids
from passdown_domain.leases.repositories import comparable, normalize_repository
from passdown_domain.leases.resources import RESOURCES_MAX

repository = click.option(
    "--repository", help="The repository that paths are in. [default: PASSDOWN_REPOSITORY, or this one]"
)
claiming = options.together(
    options.ttl,
    click.option("--shared", is_flag=True, help="Let other shared leases in, and keep exclusive ones out."),
    click.option("--wait", type=DURATION, default=0, help="Wait this long for it to come free."),
    repository,
)


class Where(TypedDict):
    """A repository's names, as the client's methods take them."""

    repository: str | None
    repository_aliases: list[str]


def where(given: str | None = None, resources: Sequence[str] | None = None) -> Where:
    """The name that `--repository` gave, or else all of this working copy's, unless none of `resources` is a path."""
    names = _named(given) or (_names_here() if resources is None or any(map(_path_in, resources)) else [])
    return Where(repository=next(iter(names), None), repository_aliases=names[1:])


def resource_of(typed: str, repository: str | None = None) -> str:
    """The one resource to ask about. For a symbolic link it is the target, which every claim of the link takes too."""
    here = _copy_for([typed], repository)
    resource = _placed(typed, here)
    return f"path:{paths.followed(path, here.top)}" if here and (path := _path_in(resource)) else resource


def resources_of(
    typed: Sequence[str], repository: str | None = None, *, follow_links: bool = True, most: int = RESOURCES_MAX
) -> list[str]:
    """What to claim. A thread's id stands for the thread, and a path means what it would to git in this folder.

    `repository` is what `--repository` gave. The paths of some other repository start at its root.
    """
    here = _copy_for(typed, repository)
    resources = [_placed(each, here) for each in typed]
    if here and follow_links:
        named = [path for each in resources if (path := _path_in(each))]
        resources += [f"path:{path}" for path in paths.behind_links(named, here.top, most - len(resources))]
    return resources


def claim_arguments(
    resources: Sequence[str], ttl: float, shared: bool, wait: float, repository: str | None
) -> dict[str, Any]:
    named = resources_of(resources, repository)
    return {
        "resource": named[0] if len(named) == 1 else named,
        "ttl_seconds": ttl,
        "mode": "shared" if shared else "exclusive",
        "wait_seconds": wait,
        **where(repository, named),
    }


def check_is_displaced(typed: Sequence[str]) -> bool:
    """Whether paths are being claimed in a working copy whose pre-commit check has stopped running."""
    here = _copy_for(typed, None)
    return here is not None and pre_commit.displaced(here.top)


def _names_here() -> list[str]:
    if named := _named(environment.variable("REPOSITORY")):
        return named
    here = Repository.around(Path.cwd())
    return identity.names(here.top) if here else []


def _named(given: str | None) -> list[str]:
    return [name] if (name := normalize_repository(given or "")) else []


def _copy_for(typed: Sequence[str], repository: str | None) -> Repository | None:
    """This working copy, if there are paths and they are in it."""
    if not any(map(_path_in, typed)) or (repository and comparable(repository) not in map(comparable, _names_here())):
        return None
    return Repository.around(Path.cwd())


def _placed(typed: str, here: Repository | None) -> str:
    path = _path_in(typed)
    if not path:
        return f"thread:{typed}" if ids.THREAD.starts(typed) else typed
    return f"path:{paths.from_the_root(path, here) if here else path.removeprefix(paths.FROM_THE_ROOT) or '.'}"


def _path_in(typed: str) -> str | None:
    kind, _, path = typed.strip().partition(":")
    return path.strip().replace("\\", "/") if kind.lower() == "path" else None
