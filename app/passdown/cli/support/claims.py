"""The arguments of a claim, which `claim` and `run` share, and what they mean in this working copy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

import click

from passdown import environment
from passdown.cli.support import options
from passdown.cli.support.times import DURATION
from passdown.local import identity, paths, pre_commit, submodules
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


def where(given: str | None = None, typed: Sequence[str] | None = None) -> Where:
    """The name that `--repository` gave, or else all those of the repository that the `typed` paths are in.

    If there are resources and none is a path, there is no name.
    """
    names = _named(given) or (_names_here() if typed is None else _names_of(_located(typed, None)[0], typed))
    return Where(repository=next(iter(names), None), repository_aliases=names[1:])


def resource_of(typed: str, repository: str | None = None) -> str:
    """The one resource to ask about. For a symbolic link it is the target, which every claim of the link takes too."""
    top, (resource,) = _located([typed], repository)
    return f"path:{paths.followed(path, top)}" if top and (path := _path_in(resource)) else resource


def resources_of(
    typed: Sequence[str], repository: str | None = None, *, follow_links: bool = True, most: int = RESOURCES_MAX
) -> list[str]:
    """What to claim. A thread's id stands for the thread, and a path means what it would to git in this folder.

    `repository` is what `--repository` gave. The paths of some other repository start at its root.
    """
    top, resources = _located(typed, repository)
    if top and follow_links:
        resources += [f"path:{path}" for path in paths.behind_links(_paths_in(resources), top, most - len(resources))]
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
        **where(repository, resources),
    }


def gaps(claimed: Sequence[str], typed: Sequence[str] = (), repository: str | None = None) -> list[str]:
    """Warnings of what a lease on `claimed` protects less than its holder would think."""
    here, found = _copy_for(claimed, None), []
    if here and pre_commit.displaced(here.top):
        found.append(
            "The pre-commit check was installed here, but git no longer runs it. "
            "Run `passdown hook install`, or `passdown hook remove` to do without."
        )
    if top := _located(typed, repository)[0]:
        found += [
            f"{folder} is a submodule, and this lease does not keep out those who claim its files from inside it. "
            "Claim them apart from other paths, where it is checked out."
            for folder in submodules.folders(top)
            if any(paths.reaches_into(path, folder) for path in _paths_in(claimed))
        ]
    return found


def submodule_of(typed: str) -> str | None:
    """The name of the submodule's repository, if this is a path into one."""
    here = _copy_for([typed], None)
    return where(None, [typed])["repository"] if here and _located([typed], None)[0] != here.top else None


def _located(typed: Sequence[str], repository: str | None) -> tuple[Path | None, list[str]]:
    """The root that the paths start at, if it is on this machine, and the resources. It may be a submodule's."""
    here = _copy_for(typed, repository)
    resources = [_placed(each, here) for each in typed]
    if here is None or repository or environment.variable("REPOSITORY"):
        return here.top if here else None, resources
    top, inside = submodules.innermost(here.top, _paths_in(resources))
    return top, [f"path:{inside.pop(0)}" if _path_in(each) else each for each in resources]


def _names_here() -> list[str]:
    if named := _named(environment.variable("REPOSITORY")):
        return named
    here = Repository.around(Path.cwd())
    return identity.names(here.top) if here else []


def _names_of(top: Path | None, typed: Sequence[str]) -> list[str]:
    if not _paths_in(typed):
        return []
    return _named(environment.variable("REPOSITORY")) or (identity.names(top) if top else [])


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


def _paths_in(resources: Sequence[str]) -> list[str]:
    return [path for each in resources if (path := _path_in(each))]
