"""`passdown agent`: the members that you own."""

import click

from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import local, table
from passdown.wire.common import PAGE_MAX, Page
from passdown_domain.errors import PassdownError
from passdown_domain.text import printable


@click.group()
def agent() -> None:
    """Make, list and prune agents: members that you own."""


@command(group=agent)
@click.argument("name")
def add(context: CommandContext, name: str) -> None:
    """Make an agent, and print its token. `passdown setup` does this for a working copy.

    It shares your quotas, and is revoked when you are. You can revoke it with `passdown participant revoke NAME`.

    \b
      passdown agent add nightly-triage
    """
    made = context.client.add_agent(name)
    text = f"The token of {made.name}, an agent of {made.owner}, shown this once:\n{made.token}"
    context.show(made, lambda _: printable(text))


@command("list", group=agent)
def list_(context: CommandContext) -> None:
    """List the workspace's agents that are not revoked, with their owners."""
    everyone = context.client.each(context.client.participants, limit=PAGE_MAX)
    agents = [each for each in everyone if each.owner and not each.revoked_at]
    rows = ((each.name, each.owner, local(each.added_at)) for each in agents)
    text = table(("AGENT", "OWNER", "ADDED"), rows) if agents else "There is no agent. `passdown setup` makes one."
    context.show(Page(items=agents, next=None), lambda _: text)


@command(group=agent)
@click.option("--dry-run", is_flag=True, help="Only list them.")
def prune(context: CommandContext, dry_run: bool) -> None:
    """Revoke the agents of this machine's working copies that are gone, and end their leases.

    A member whose token was handed to `passdown setup` is only forgotten. A clone's member stays while any of its
    worktrees is there.
    """
    from passdown.client import enrolment
    from passdown.setup import members

    items, failure = [], None
    for folder, member in enrolment.gone().items():
        try:
            if not dry_run:
                members.revoke(member, context.profile)
                members.forget(folder)
            items.append({"name": member.name, "working_copy": folder})
        except PassdownError as error:  # Those on other servers can still go.
            context.note(f"{member.name} of {folder} stays for now.")
            failure = error
    if failure:
        context.note(f"Pruned: {', '.join(each['name'] for each in items) or 'none'}.")
        raise failure
    text = table(("WOULD BE PRUNED" if dry_run else "PRUNED", "WORKING COPY"), (list(each.values()) for each in items))
    context.show(Page(items=items, next=None), lambda _: text if items else "There is no member to prune.")


@command(group=agent)
@click.argument("setting", required=False, type=click.Choice(["on", "off"]))
def policy(context: CommandContext, setting: str | None) -> None:
    """Show whether members may make agents, or, as an admin, turn that on or off.

    When it is off, the agents that exist stay, admins can still make theirs, and no new worktree enrols itself.
    """
    if setting:
        context.client.set_agent_policy(allowed=setting == "on")
    context.show(
        context.client.agent_policy(),
        lambda now: "Members may make agents." if now.allowed else "Only admins may make agents.",
    )
