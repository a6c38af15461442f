"""Recording and reading observations, and the wiring of the commands of evidence."""

from collections.abc import Sequence
from typing import Any

import click

from passdown.cli.commands.evidence.apparatus import apparatus, narrowed, of_apparatus, resolve
from passdown.cli.commands.evidence.tasks import task
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import faint, listing, local, quoted, strong
from passdown.wire.evidence import Citation, Observation, Observed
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
def observe(context: CommandContext, which: str, **measured: Any) -> None:
    """Record a measurement that posts and replies can cite.

    APPARATUS is an id or a name.

    \b
      passdown observe billing "p99 latency" 212 ms -u 8 -m "wrk, 60 s, 64 connections"
    """
    made = context.client.observe(resolve(context, which), **measured)
    context.show(made, lambda _: printable(f"Recorded {made.id}, {_standing(made)}. Cite it with --cite {made.id}"))


@command()
@click.argument("observation", required=False)
@of_apparatus
@options.as_of
@options.paged
def observations(context: CommandContext, observation: str | None, apparatus: str | None, **query: Any) -> None:
    """List observations with their standing, the newest first, or show one.

    \b
      passdown observations --apparatus billing
    """
    if observation is not None:
        context.show(context.client.observation(observation, as_of=query["as_of"]), lambda one: "\n".join(_lines(one)))
        return
    page = options.fetch(
        context, context.client.observations, apparatus=narrowed(context, apparatus), order="desc", **query
    )
    rows = (
        (each.id, each.standing, each.apparatus_id, one_line(each.version or "", 20), one_line(_value(each), 60))
        for each in page.items
    )
    headings = ("OBSERVATION", "STANDING", "APPARATUS", "VERSION", "VALUE")
    context.show(page, lambda _: listing(page, headings, rows, "There is none. `passdown observe` records one."))


def render_citations(citations: Sequence[Citation]) -> list[str]:
    return ["", faint("Evidence"), *(line for each in citations for line in _lines(each))] if citations else []


def _lines(cited: Citation) -> list[str]:
    heading = one_line(f"{cited.id} is {_standing(cited)}")
    how = "reported" if cited.kind == "reported" else "calibrated"
    origin = f"{cited.apparatus_id}, {how} by {cited.author} at {local(cited.observed_at)}"
    return [
        strong(heading) if cited.standing == "invalidated" else heading,
        faint(f"  {origin}{' [withdrawn]' if cited.withdrawn else ''}"),
        quoted(_value(cited)),
        *([quoted(f"Method: {cited.measurement.method}")] if cited.measurement else []),
    ]


def _standing(of: Citation | Observed) -> str:
    return {
        "certified": f"certified: it was measured at {of.version}, the current version",
        "invalidated": f"invalidated: it was measured at {of.version}, and the version is now {of.current_version}",
        "uncertified": "uncertified: nothing vouches that it still holds",
    }[of.standing]


def _value(cited: Citation) -> str:
    if what := cited.measurement:
        return f"{what.quantity}: {what.value}{f' ± {what.uncertainty}' if what.uncertainty else ''} {what.unit}"
    if isinstance(cited, Observation) and cited.endpoints:
        return f"calibration: from {cited.endpoints.before} m to {cited.endpoints.after} m"
    return "(withdrawn)" if cited.withdrawn else "(calibration)"


COMMANDS = (observe, observations, apparatus, task)
