"""`passdown doctor`. Its checks are in `passdown.setup.doctor`, which other commands need not import."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.client.working_copies import named_folder
from passdown.local.git import Repository
from passdown_domain.text import one_line

if TYPE_CHECKING:
    from passdown.setup.doctor import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@command()
def doctor(context: CommandContext) -> None:
    """Check the connection and the setup, and suggest fixes.

    The exit status is 1 if there is a fault. A warning does not count as one.
    """
    from passdown.setup.doctor import examine

    here = Repository.around(named_folder() or Path.cwd())
    findings = examine(here.top if here else None, context.profile)
    healthy = all(each.status != "fault" for each in findings)
    context.show({"ok": healthy, "findings": findings}, lambda _: "\n".join(map(_line, findings)))
    sys.exit(0 if healthy else FAILED)


def _line(finding: "Finding") -> str:
    status = click.style(f"{finding.status:<8}", fg=_COLOURS.get(finding.status))
    remedy = f"\n{'':23}{one_line(finding.remedy)}" if finding.remedy else ""
    return f"{status} {finding.check:<13} {one_line(finding.detail)}{remedy}"
