"""`passdown add --from`: bringing in another tracker's backlog, and saying how it went."""

import functools
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from passdown.cli.support.context import FAILED, CommandContext
from passdown.cli.support.layout import strong
from passdown.cli.support.progress import progress
from passdown_domain.errors import PassdownError
from passdown_domain.text import one_line

if TYPE_CHECKING:
    from passdown.importing.writing import Report

_HEADINGS = {"note": "Notes", "parked": "Parked, and not offered by `next`", "left_out": "Left out"}
_NAMED_IN_A_LINE = 8
_GO_ON = "Run the same command again to go on. Nothing is added twice."


def instead(add: Callable[..., None]) -> Callable[..., None]:
    """Give `add` the options that take the place of a title."""

    @click.option(
        "--from",
        "source",
        type=click.Path(exists=True, allow_dash=True),
        help="Bring in a beads export, a Backlog.md folder, or the output of `gh issue list --json`.",
    )
    @click.option("--dry-run", is_flag=True, help="With --from: report, and add nothing.")
    @click.option("--id-prefix", metavar="TEXT", default="", help="With --from: put this before each source id.")
    @functools.wraps(add)
    def run(context: CommandContext, source: str | None, dry_run: bool, id_prefix: str, **given: Any) -> None:
        if source is not None:
            if any(value not in (None, ()) for value in given.values()):
                raise click.UsageError("With --from, each item brings its own title, text, keywords and plan.")
            _move_in(context, source, id_prefix.strip(), dry_run)
        elif dry_run or id_prefix:
            raise click.UsageError("--dry-run and --id-prefix go with --from.")
        elif given["title"] is None:
            raise click.UsageError("Give a TITLE, or --from with another tracker's backlog.")
        else:
            add(context, **given)

    return run


def _move_in(context: CommandContext, source: str, id_prefix: str, dry_run: bool) -> None:
    from passdown.importing import sources, writing  # Only here, to keep the start of other commands short.

    move = writing.Move(context.client, sources.read(source, id_prefix))
    with progress("Checking", "items") as show:
        move.survey(show)
    if not dry_run:
        try:
            with progress("Adding", "steps") as show:
                move.write(show)
        except PassdownError as error:
            error.add_note(_GO_ON)
            raise
        except KeyboardInterrupt:
            context.note(_GO_ON)
            raise
    report = move.report()
    context.show(report, _render)
    if any(notice.kind != "note" for notice in report.notices):
        sys.exit(FAILED)


def _render(report: "Report") -> str:
    """What needs a remedy comes last, where a long report still shows it."""
    total = sum(report.added.values())
    states = ", ".join(f"{count:,} {state}" for state, count in report.added.items() if count)
    added = f"{'Would add' if report.dry_run else 'Added'} {total:,} item{'s' * (total != 1)} from {report.tracker}"
    lines = [strong(added) + (f": {states}." if states else ".")]
    lines += [f"Here already: {report.known:,}."] if report.known else []
    for kind, heading in _HEADINGS.items():
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for notice in report.notices:
            if notice.kind == kind:
                alike[notice.detail].append(notice.about)
        lines += ["", strong(f"{heading}:")] if alike else []
        for detail, names in alike.items():
            rows = (names[start : start + _NAMED_IN_A_LINE] for start in range(0, len(names), _NAMED_IN_A_LINE))
            lines += [*(f"  {one_line(', '.join(row))}" for row in rows), f"    {one_line(detail)}"]
    return "\n".join(lines)
