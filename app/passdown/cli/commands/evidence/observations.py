"""Recording and reading observations, and the wiring of the commands of evidence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from passdown.cli.commands.evidence.apparatus import narrowed, of_apparatus, resolve
from passdown.cli.commands.evidence.citing import LocalRuns
from passdown.cli.commands.evidence.rendering import covered, lines_of, standing_of, value_of
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import listing
from passdown.local.git import Repository
from passdown.local.runs.snapshots import take_snapshot
from passdown.local.runs.standing import C, judged_here
from passdown.wire.evidence.observations import Observation
from passdown_domain.text import one_line, printable


# A negative value would otherwise be taken for an option.
@command(context_settings={"ignore_unknown_options": True})
@click.argument("which", metavar="APPARATUS")
@click.argument("quantity")
@click.argument("value")
@click.argument("unit")
@click.option("-m", "--method", required=True, help="How it was measured, so that another can repeat it.")
@click.option("-u", "--uncertainty", metavar="AMOUNT", help="Plus or minus this much, in the same unit.")
@click.option("--version", help="The version that was measured. [default: the apparatus's current one]")
@click.option("--path", "paths", metavar="PATH", multiple=True, help="Tie it to these files, as `attest` does a run.")
def observe(context: CommandContext, which: str, paths: tuple[str, ...], **measured: Any) -> None:
    """Record a measurement that posts and replies can cite.

    APPARATUS is an id or a name.

    \b
      passdown observe billing "p99 latency" 212 ms -u 8 -m "wrk, 60 s, 64 connections"
    """
    files = take_snapshot(Repository.around(Path.cwd()), paths)[0] if paths else None
    made = context.client.observe(resolve(context, which), **measured, files=files)
    told = covered(files) if files and made.standing != "invalidated" else standing_of(made)
    context.show(made, lambda _: printable(f"Recorded {made.id}, {told}. Cite it with --cite {made.id}"))


@command()
@click.argument("observation", required=False)
@of_apparatus
@options.as_of
@options.paged
def observations(context: CommandContext, observation: str | None, apparatus: str | None, **query: Any) -> None:
    """List runs and measurements, and whether they still apply. With an id, show that one.

    \b
      passdown observations --apparatus billing
    """
    LocalRuns(context.client, context.note).send_waiting()
    if observation is not None:
        [found] = here(context, [context.client.observation(observation, as_of=query["as_of"])])
        context.show(found, lambda one: "\n".join(lines_of(one, whole=True)))
        return
    page = options.fetch(
        context, context.client.observations, apparatus=narrowed(context, apparatus), order="desc", **query
    )
    page = replace(page, items=here(context, page.items))
    rows = (
        (each.id, each.standing, each.apparatus_id, one_line(_version(each), 20), one_line(value_of(each), 60))
        for each in page.items
    )
    headings = ("OBSERVATION", "STANDING", "APPARATUS", "VERSION", "VALUE")
    context.show(page, lambda _: listing(page, headings, rows, "There is none. `passdown attest` records one."))


def _version(observation: Observation) -> str:
    return observation.version or ((observation.files and observation.files.commit) or "")[:12]


def here(context: CommandContext, cited: Sequence[C]) -> list[C]:
    """The citations, with their standing in the current folder's working copy."""
    return judged_here(cited, Path.cwd(), context.client.observed_files)
