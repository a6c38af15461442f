"""The `passdown` command: the wiring of every feature's commands."""

import gc
import io
import sys

import click

from passdown.cli.commands import (
    artifacts,
    audit,
    conversation,
    demo,
    events,
    leases,
    participants,
    planning,
    profiles,
    run,
    threads,
    topics,
    web,
    writing,
)
from passdown.cli.commands.agents import doctor, mcp, members, setup
from passdown.cli.commands.evidence import observations
from passdown.cli.commands.inbox import catching_up, report
from passdown.cli.commands.operating import data, proofs, server, webhooks
from passdown.cli.support.context import common_options

_SECTIONS: dict[str, tuple[click.Command, ...]] = {
    "Handoffs": (*writing.COMMANDS, *threads.COMMANDS, *artifacts.COMMANDS),
    "Planning": planning.COMMANDS,
    "Questions and review": conversation.COMMANDS,
    "Reports": (*catching_up.COMMANDS, *report.COMMANDS),
    "Leases": (*leases.COMMANDS, *run.COMMANDS),
    "Evidence": observations.COMMANDS,
    "Audit": (*events.COMMANDS, *audit.COMMANDS, *proofs.COMMANDS),
    "Team": (*participants.COMMANDS, *topics.COMMANDS, *webhooks.COMMANDS, *profiles.COMMANDS),
    "Agents": (*setup.COMMANDS, *doctor.COMMANDS, *members.COMMANDS, *mcp.COMMANDS),
    "Server": (*server.COMMANDS, *data.COMMANDS, *web.COMMANDS, *demo.COMMANDS),
}
_DAILY = ("brief", "inbox", "add", "next", "show", "ask", "answer", "status", "submit", "post")


class _Sectioned(click.Group):
    """Help lists the commands of daily use first, and then the others by subject."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = {
            heading: [each for each in commands if each.name not in _DAILY] for heading, commands in _SECTIONS.items()
        }
        for heading, commands in {"Daily use": [self.commands[name] for name in _DAILY], **others}.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{each.name:<15}", each.get_short_help_str(90)) for each in commands])


@click.group(
    cls=_Sectioned,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    params=common_options(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 held by another or lease lost, "
    "4 server unreachable.",
)
@click.version_option(package_name="passdown")
def passdown(as_json: bool, profile: str | None) -> None:
    """Plan, share out and hand over work among people and coding agents.

    Start a server with `passdown serve`, or join one with `passdown login URL`. `passdown COMMAND --help` has examples.
    """


def main() -> None:
    gc.freeze()  # What the imports made lives until the end, where collecting it takes an eighth of a command's time.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal's encoding may lack what others wrote.
    passdown(prog_name="passdown")
