"""The check, before a commit, that no staged file is under another's lease."""

import os
import sys
from pathlib import Path

import click
from msgspec import Struct

from passdown import Client
from passdown.cli.support import claims
from passdown.cli.support.context import HELD_OR_LOST, CommandContext, command, echo
from passdown.cli.support.layout import local, span
from passdown.cli.support.local_leases import LocalLeases
from passdown.client.operations import Unreachable
from passdown.local import pre_commit
from passdown.local.git import Repository
from passdown.local.staged import staged
from passdown.wire.common import PAGE_MAX
from passdown.wire.leases import Lease
from passdown_domain.errors import PassdownError, TooManyRequests, Unavailable
from passdown_domain.leases.files import resource_around, under_others
from passdown_domain.text import one_line, printable

_ASKED_SINGLY_MAX = 20
_FILES_SHOWN = 10
# Someone is waiting for their commit. A server that hangs gets two tries of this length.
_OFFLINE_AFTER_SECONDS, _UNREACHABLE_AFTER_SECONDS = 2, 10
_BYPASS = "`git commit --no-verify` skips this check."

_allow_offline = click.option(
    "--allow-offline", is_flag=True, help="If the server is unreachable, warn and let the commit through."
)


class Collision(Struct, frozen=True):
    lease: Lease
    files: list[str]


@click.group()
def hook() -> None:
    """Keep commits off files that others have leased."""


@command(group=hook)
@_allow_offline
@claims.repository
def check(context: CommandContext, allow_offline: bool, repository: str | None) -> None:
    """Fail if a staged file is under a path lease that this working copy did not take.

    It also fails if the server is unreachable, unless --allow-offline is given.
    """
    files = staged(_top())
    try:
        found: list[Collision] | None = []
        if files:
            timeout = _OFFLINE_AFTER_SECONDS if allow_offline else _UNREACHABLE_AFTER_SECONDS
            client = context.connect(timeout=timeout, retry_seconds=timeout / 2)
            found = collisions(client, files, claims.where(repository))
    except PassdownError as error:
        if not (allow_offline and isinstance(error, Unreachable | Unavailable | TooManyRequests)):
            error.add_note(f"The staged files could not be checked for leases, so the commit is refused. {_BYPASS}")
            raise
        context.note(f"{error}\nThe staged files were not checked for leases, and the commit goes ahead.")
        found = None
    if context.as_json:
        context.show({"checked": found is not None, "collisions": found or []}, str)
    elif found:
        echo(_render(found), err=True)
    if found:
        sys.exit(HELD_OR_LOST)


@command(group=hook)
@_allow_offline
def install(context: CommandContext, allow_offline: bool) -> None:
    """Add the check to this repository's pre-commit hook, and keep what that already does."""
    options = ["--allow-offline"] * allow_offline + (["--profile", context.profile] if context.profile else [])
    path = printable(str(pre_commit.install(_top(), options)))
    context.show({"hook": path}, lambda _: f"{path} now checks the staged files for leases.")


@command(group=hook)
def remove(context: CommandContext) -> None:
    """Take the check out of the pre-commit hook."""
    found = pre_commit.remove(top := _top())
    path = printable(str(found)) if found else None
    said = [f"Removed the check from {path}."] if path else []
    if pre_commit.installed(top):
        said.append("A step that was added by hand, to the hook or to .pre-commit-config.yaml, still runs the check.")
    context.show({"hook": path}, lambda _: "\n".join(said) or "The check was not installed.")


def collisions(client: Client, files: list[str], where: claims.Where) -> list[Collision]:
    """The leases on these files, except on those that a lease of this working copy covers, alone or shared."""
    leases = {lease.id: lease for lease in _nearby(client, files, where)}
    ours = LocalLeases(client).ids_with_superprojects() if leases else set()
    return [
        Collision(leases[lease_id], sorted(os.fsencode(file).decode(errors="backslashreplace") for file in theirs))
        for lease_id, theirs in under_others({each.id: each.resources for each in leases.values()}, ours, files).items()
    ]


def _nearby(client: Client, files: list[str], where: claims.Where) -> list[Lease]:
    """At least the leases that cover these files. One request does, unless the repository has over a page of them."""
    page = client.leases(limit=PAGE_MAX, **where)
    if page.next is None:
        return list(page.items)
    if len(files) > _ASKED_SINGLY_MAX:
        return [*page.items, *client.each(client.leases, limit=PAGE_MAX, cursor=page.next, **where)]
    return [
        lease
        for resource in set(map(resource_around, files))
        for lease in client.each(client.leases, resource=resource, limit=PAGE_MAX, **where)
    ]


def _render(found: list[Collision]) -> str:
    lines = ["These staged files are under leases that this working copy did not take."]
    for each in found:
        lease, more = each.lease, len(each.files) - _FILES_SHOWN
        lines.append(
            f"{lease.holder} holds {', '.join(lease.resources)} until {local(lease.expires_at)} "
            f"({span(lease.remaining_seconds)}), lease {lease.id}:"
        )
        lines += [f"  {one_line(file, 400)}" for file in each.files[:_FILES_SHOWN]]
        lines += [f"  and {more} more"] if more > 0 else []
    lines.append(f"Unstage them, wait, or ask the holder to release the lease or offer it to you. {_BYPASS}")
    return printable("\n".join(lines))


def _top() -> Path:
    here = Repository.around(Path.cwd())
    if here is None:
        raise click.UsageError("This folder is not in a git working copy.")
    return here.top
