"""`passdown setup`. Its work is in `setting_up`, which other commands need not import."""

import click

from passdown.cli.support.context import CommandContext, command


@command()
@click.argument("agents", nargs=-1, type=click.Choice(["claude", "codex", "cursor", "agents"]), metavar="[AGENT]...")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing. Without a terminal, nothing is asked either.")
@click.option("--hook/--no-hook", default=None, help="Add the pre-commit check for others' leases. [default: ask]")
@click.option(
    "--agent-hooks/--no-agent-hooks",
    default=None,
    help="Have the agents run `passdown-hook`, which briefs them, renews their leases and keeps them off others' "
    "files. [default: as last time, or else yes]",
)
@click.option("--name", help="The new member's name. [default: made from the folder's]")
@click.option("--token", help="Use a member that an admin added for you. With -, it is read from standard input.")
@click.option("--undo", is_flag=True, help="Restore the files, and revoke the member.")
@click.option("--no-revoke", is_flag=True, help="With --undo: do not contact the server.")
def setup(
    context: CommandContext,
    agents: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    hook: bool | None,
    agent_hooks: bool | None,
    name: str | None,
    token: str | None,
    undo: bool,
    no_revoke: bool,
) -> None:
    """Connect the coding agents in this git clone. They get a member of their own.

    AGENT is claude, codex, cursor, or agents for any other that reads AGENTS.md. By default, those that are found.
    It writes an MCP entry, hooks, a few lines of instructions and a skill. They hold no token, and can be committed.
    Run it once in each clone. The clone's worktrees get members of their own at their first use.

    \b
      passdown setup
      passdown setup claude codex --hook
      passdown setup --undo
    """
    from passdown.cli.support.setting_up import Run

    if undo and (agents or name or token or hook is not None or agent_hooks is not None):
        raise click.UsageError("--undo takes back the whole setup. It takes no AGENT, --name, --token or hook.")
    if no_revoke and not undo:
        raise click.UsageError("--no-revoke goes with --undo.")
    if name and token is not None:
        raise click.UsageError("Give --name for a new member, or --token for one that exists.")
    run = Run(context, dry_run, yes)
    if undo:
        run.undo(revoke=not no_revoke)
    else:
        run.set_up(agents, hook, agent_hooks, name, token)
