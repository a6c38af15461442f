"""Running a command under a lease."""

import os
import re
import shutil
import sys
from typing import Any

import click

from passdown.cli.support import claims
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.local_leases import LocalLeases
from passdown.cli.support.stopping import unwinding_on_signals
from passdown.client.holding import CLOCK, HeldLease
from passdown.client.operations import stays
from passdown_domain.client_limits import GRACE_MAX
from passdown_domain.leases.rules import LeaseLost

_CANNOT_RUN, _NOT_FOUND = 126, 127  # As in a shell.
_SHELL_SYNTAX = re.compile(r"[\s|&;<>]")


class WithCommand(click.Command):
    """Click drops the `--`, and with it the line between the resources and the command."""

    example = "passdown run name:staging -- ./deploy.sh"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        if not args[at + 1 :] and not ctx.resilient_parsing:
            raise click.UsageError(f"Put the command after --, as in: {self.example}", ctx)
        ctx.params["words"] = args[at + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@command(cls=WithCommand)
@click.argument("resources", metavar="RESOURCE...", nargs=-1, required=True)
@claims.claiming
@click.option("-q", "--quiet", is_flag=True, help="Do not say what was claimed.")
def run(context: CommandContext, words: list[str], quiet: bool, **arguments: Any) -> None:
    """Run a command under a lease, and stop it if the lease is lost.

    \b
      passdown run name:staging --ttl 2m --wait 10m -- ./deploy.sh

    The command gets PASSDOWN_LEASE_ID and PASSDOWN_FENCE. The lease is renewed while it runs, and then released.
    The exit status is the command's, or 3 if the resource is held or the lease is lost.
    """
    if os.name != "posix":
        raise click.UsageError("`passdown run` needs process groups. On Windows, use WSL or Python's `client.lease`.")
    local_leases = LocalLeases(context.client)
    held = None
    try:
        with unwinding_on_signals(), context.client.lease(**claims.claim_arguments(**arguments)) as held:
            local_leases.add(lease := held.lease)
            if not quiet:
                where = f" in {lease.repository}" if lease.repository else ""
                context.note(f"Holding {', '.join(lease.resources)}{where}. Lease {held.id}, fence {held.fence}.")
            for warning in claims.gaps(lease.resources, arguments["resources"], arguments["repository"]):
                context.note(warning)
            status = _supervised(context, words, held)
    except (KeyboardInterrupt, SystemExit):
        if held and held._left_behind:
            context.note(f"The release was interrupted. {stays(held.lease)}")
        raise
    finally:
        if held and not held._left_behind:
            local_leases.forget(held.id)
    sys.exit(status)


def suggest_a_shell(context: CommandContext, program: str, status: int) -> None:
    """A quoted command line is taken for the name of one program, which is then not found."""
    if status == _NOT_FOUND and _SHELL_SYNTAX.search(program) and not shutil.which(program):
        context.note("No shell reads the command. For a pipeline or a quoted command line, write: -- sh -c 'COMMAND'")


def _supervised(context: CommandContext, words: list[str], held: HeldLease) -> int:
    from passdown.local.supervision import Deadline, supervise  # Only here, since it cannot be imported on Windows.

    def deadline() -> Deadline:
        return Deadline(held._stop_at, min(held._margin / 2, GRACE_MAX))

    lease = {"PASSDOWN_LEASE_ID": held.id, "PASSDOWN_FENCE": str(held.fence)}
    profile = {"PASSDOWN_PROFILE": context.profile} if context.profile else {}
    try:
        status = supervise(words, os.environ | lease | profile, "PASSDOWN_LEASE_ID", deadline, CLOCK or 0)
    except OSError as error:
        context.note(f"Could not run {words[0]}: {error.strerror}.")
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN
        suggest_a_shell(context, words[0], status)
        return status
    if status is None:
        lost: LeaseLost = held._error or held._ran_out()
        lost.add_note("Nothing of the command is left running.")
        raise lost
    return status
