"""Switching between saved servers and tokens, and setting up the shell."""

from contextlib import suppress

import click
from click.shell_completion import get_completion_class

from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import table
from passdown.client import profiles, working_copies
from passdown_domain.errors import NotFound, PassdownError
from passdown_domain.text import printable

_name = click.argument(
    "name",
    shell_complete=lambda _context, _parameter, typed: [
        each for each in profiles.load().profiles if each.startswith(typed)
    ],
)


@click.group()
def profile() -> None:
    """List, choose and remove saved servers and tokens."""


@command("list", group=profile)
def list_(context: CommandContext) -> None:
    """List the profiles. `passdown login` adds one."""
    saved = profiles.load()
    items = [{"name": name, "url": each.url, "current": name == saved.current} for name, each in saved.profiles.items()]
    rows = ((each["name"], each["url"], "yes" if each["current"] else "") for each in items)
    context.show(
        {"items": items, "next": None},
        lambda _: (
            table(("PROFILE", "SERVER", "CURRENT"), rows) if items else "None is saved. `passdown login` saves one."
        ),
    )


@command(group=profile)
@_name
def use(context: CommandContext, name: str) -> None:
    """Use a profile from now on.

    \b
      passdown profile use staging
    """
    with profiles.changing() as saved:
        _require(name, saved)
        saved.current = name
    context.show({"name": name}, lambda _: printable(f"The current profile is {name}."))
    with suppress(PassdownError):
        member = working_copies.member_here(saved.working_copies)
        if isinstance(member, working_copies.Member) and member.profile != name:
            context.note(f"This working copy still acts as {member.name}. Here, add --profile {name}.")


@command(group=profile)
@_name
def remove(context: CommandContext, name: str) -> None:
    """Forget a profile. Its token stays valid until it is rotated or revoked."""
    with profiles.changing() as saved:
        _require(name, saved)
        del saved.profiles[name]
    context.show({"name": name}, lambda _: printable(f"Removed the profile {name}."))


@command()
@click.argument("kind", metavar="SHELL", type=click.Choice(["bash", "zsh", "fish"]))
def completion(context: CommandContext, kind: str) -> None:
    """Print a completion script for bash, zsh or fish.

    \b
      eval "$(passdown completion bash)"
      passdown completion fish > ~/.config/fish/completions/passdown.fish
    """
    completer = get_completion_class(kind)
    assert completer is not None
    script = completer(click.get_current_context().find_root().command, {}, "passdown", "_PASSDOWN_COMPLETE").source()
    context.show({"script": script}, lambda _: script)


def _require(name: str, saved: profiles.Profiles) -> None:
    if name not in saved.profiles:
        raise NotFound(f"There is no profile {name!r}. These are saved: {', '.join(saved.profiles) or 'none'}.")
