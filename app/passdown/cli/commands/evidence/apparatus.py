"""Registering, changing and reading apparatus."""

import re
from typing import Any

import click

from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import listing, local, strong
from passdown.wire.common import PAGE_MAX
from passdown.wire.evidence.observations import Apparatus, ApparatusWritten
from passdown_domain.errors import NotFound, invalid
from passdown_domain.evidence.contracts import Contract
from passdown_domain.identity.names import fold
from passdown_domain.text import one_line, printable

_ID = re.compile("ap_[0-9a-f]+")

of_apparatus = click.option("--apparatus", "-a", "apparatus", metavar="APPARATUS", help="Only this one, by id or name.")
_version = click.option("--version", "certified_version", help="The certified version, such as a commit or a digest.")
_coefficient = click.option("--coefficient", metavar="K", help="The hidden coefficient, from -0.25 to 0.25.")


@click.group()
def apparatus() -> None:
    """Register the things that you measure, and their versions."""


@command(group=apparatus)
@click.argument("name", required=False)
@_version
@click.option("--uncertified", is_flag=True, help="It can change without notice, so it has no certified version.")
@click.option("--simulated", is_flag=True, help="It is for tasks, and has a hidden coefficient. For admins.")
@_coefficient
@click.option("--resolution", metavar="METRES", help="What a calibration is rounded to. [default: 0.001]")
def add(context: CommandContext, uncertified: bool, simulated: bool, **settings: Any) -> None:
    """Register an apparatus.

    \b
      passdown apparatus add billing --version "$(git rev-parse HEAD)"
    """
    if not simulated and uncertified == (settings["certified_version"] is not None):
        raise click.UsageError("Give either --version, with the version that runs now, or --uncertified.")
    if settings["name"] and (taken := _named(context, settings["name"])):
        # Neither could be called by its name again, and an apparatus cannot be removed.
        raise invalid("name", f"is that of {taken[0]}. Choose another, or record a version with `apparatus change`.")
    contract: Contract = "NO_CONTINUITY_CERTIFICATE" if uncertified else "CERTIFIED_VERSION"
    made = context.client.register_apparatus(contract, kind="simulated" if simulated else "external", **settings)
    context.show(made, lambda _: _written("Registered", made))


@command(group=apparatus)
@click.argument("which", metavar="APPARATUS")
@_version
@_coefficient
@click.option("--redraw", is_flag=True, help="Draw a new hidden coefficient.")
@click.option("--cancel-tasks", is_flag=True, help="Cancel the tasks that are open on it.")
def change(context: CommandContext, which: str, **settings: Any) -> None:
    """Record a new version. Observations of any other are invalidated.

    \b
      passdown apparatus change billing --version "$(git rev-parse HEAD)"
    """
    if settings["certified_version"] is None and settings["coefficient"] is None and not settings["redraw"]:
        raise click.UsageError("Give --version, or for a simulated apparatus --coefficient or --redraw.")
    changed = context.client.change_apparatus(resolve(context, which), **settings)
    context.show(changed, lambda _: _written("Changed", changed))


@command("list", group=apparatus)
@options.as_of
@options.paged
def list_(context: CommandContext, **query: Any) -> None:
    """List the apparatus."""
    page = options.fetch(context, context.client.all_apparatus, **query)
    rows = ((a.id, a.name, a.kind, a.certified_version or "(uncertified)", local(a.changed_at)) for a in page.items)
    headings = ("APPARATUS", "NAME", "KIND", "VERSION", "CHANGED")
    context.show(
        page, lambda _: listing(page, headings, rows, "There is none. `passdown apparatus add` registers one.")
    )


@command(group=apparatus)
@click.argument("which", metavar="APPARATUS")
@options.as_of
def show(context: CommandContext, which: str, **query: Any) -> None:
    """Show an apparatus."""
    context.show(context.client.apparatus(resolve(context, which), **query), _render)


@command(group=apparatus)
@click.argument("which", metavar="APPARATUS")
@options.paged
def history(context: CommandContext, which: str, **paging: Any) -> None:
    """List an apparatus's changes, the newest first."""
    page = options.fetch(
        context, context.client.apparatus_changes, apparatus=resolve(context, which), order="desc", **paging
    )
    rows = ((each.seq, local(each.at), each.by, each.certified_version) for each in page.items)
    context.show(page, lambda _: listing(page, ("SEQ", "AT", "BY", "VERSION"), rows, "There are no more."))


@command(group=apparatus)
@of_apparatus
@click.option("--unfinished", is_flag=True, help="Leave out threads that are done, abandoned or superseded.")
@options.paged
def invalidated(context: CommandContext, apparatus: str | None, **query: Any) -> None:
    """List the threads that rest on invalidated evidence.

    \b
      passdown apparatus invalidated --apparatus billing --unfinished
    """
    page = options.fetch(context, context.client.invalidated_threads, apparatus=narrowed(context, apparatus), **query)
    rows = ((each.id, each.state, each.holder, each.author, one_line(each.label, 60)) for each in page.items)
    headings = ("THREAD", "STATE", "HOLDER", "AUTHOR", "TITLE")
    context.show(page, lambda _: listing(page, headings, rows, "No thread rests on invalidated evidence."))


def resolve(context: CommandContext, typed: str) -> str:
    """The id of the apparatus that is meant by an id or a name."""
    if _ID.fullmatch(typed.strip()):
        return typed.strip()
    named = _named(context, typed)
    if not named:
        raise NotFound(f"No apparatus is named {typed!r}. `passdown apparatus list` shows them.")
    if len(named) > 1:
        raise invalid("apparatus", f"is the name of several. Give one of their ids: {', '.join(named[:20])}.")
    return named[0]


def narrowed(context: CommandContext, typed: str | None) -> str | None:
    return None if typed is None else resolve(context, typed)


def _named(context: CommandContext, name: str) -> list[str]:
    every = context.client.each(context.client.all_apparatus, limit=PAGE_MAX)
    return [each.id for each in every if each.name and fold(each.name) == fold(" ".join(name.split()))]


def _written(verb: str, made: ApparatusWritten) -> str:
    version = f"at version {made.certified_version}" if made.certified_version else "with no certificate"
    cancelled = f" Tasks cancelled: {made.cancelled_tasks}." if made.cancelled_tasks else ""
    return printable(f"{verb} {made.id}, {version}.{cancelled}")


def _render(shown: Apparatus) -> str:
    facts = {
        "Contract": shown.contract,
        "Version": shown.certified_version,
        "Resolution": shown.resolution and f"{shown.resolution} m",
        "Coefficient": shown.coefficient,
        "Registered": f"{local(shown.registered_at)} by {shown.registered_by}",
        "Changed": local(shown.changed_at),
    }
    heading = strong(" · ".join(filter(None, (shown.name, shown.id, shown.kind))))
    return "\n".join([heading, *(one_line(f"{label}: {value}") for label, value in facts.items() if value)])
