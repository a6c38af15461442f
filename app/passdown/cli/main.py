"""The `passdown` command: the wiring of every feature's commands."""

import gc
import io
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from passdown.cli.support.context import common_options

# Under each heading of the help, modules of `passdown.cli.commands` with the commands that they define.
_SECTIONS = {
    "Handoffs": {
        "writing": "post reply check",
        "threads": "list show close reopen withdraw",
        "artifacts": "find resume publish fetch",
    },
    "Planning": {"planning": "add plan ready next"},
    "Questions and review": {"conversation": "comment ask answer questions submit approve request-changes"},
    "Reports": {"inbox.catching_up": "brief inbox", "inbox.report": "report"},
    "Leases": {
        "leases": "claim renew release status offer accept decline revoke leases",
        "run": "run",
        "agents.hook": "hook",
    },
    "Evidence": {
        "evidence.attest": "attest",
        "evidence.observations": "observe observations",
        "evidence.apparatus": "apparatus",
        "evidence.tasks": "task",
    },
    "Audit": {"events": "log watch", "audit": "who", "operating.proofs": "verify proof"},
    "Team": {
        "participants": "login whoami participant",
        "topics": "topic policy",
        "operating.webhooks": "webhook",
        "profiles": "profile completion",
    },
    "Agents": {"agents.setup": "setup", "agents.doctor": "doctor", "agents.members": "agent", "agents.mcp": "mcp"},
    "Server": {
        "operating.server": "serve admin",
        "operating.data": "rebuild export import backup restore",
        "web": "web",
        "demo": "demo",
    },
}
_DAILY = ("brief", "inbox", "add", "next", "show", "ask", "answer", "status", "submit", "post")


def _modules_by_command(section: dict[str, str]) -> dict[str, str]:
    return {name: module for module, names in section.items() for name in names.split()}


class _LazyCommands(Mapping[str, click.Command]):
    """A command's module is imported when it is asked for, so that no command pays for the others."""

    def __init__(self) -> None:
        self._modules = dict(ChainMap(*map(_modules_by_command, _SECTIONS.values())))

    def __getitem__(self, name: str) -> click.Command:
        defined = vars(import_module(f"passdown.cli.commands.{self._modules[name]}")).values()
        [command] = [each for each in defined if isinstance(each, click.Command) and each.name == name]
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


class _Sectioned(click.Group):
    """Help lists the commands of daily use first, and then the others by subject."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = {
            heading: [name for name in _modules_by_command(section) if name not in _DAILY]
            for heading, section in _SECTIONS.items()
        }
        for heading, names in {"Daily use": _DAILY, **others}.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<15}", self.commands[name].get_short_help_str(90)) for name in names])


@click.group(
    cls=_Sectioned,
    commands=_LazyCommands(),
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
