"""Logging in, and managing participants."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from passdown import Client, environment
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.inputs import read_text
from passdown.cli.support.layout import listing, local
from passdown.client import profiles
from passdown.environment import DEFAULT_HOST, DEFAULT_PORT
from passdown.wire.participants import Identity, Token
from passdown_domain.access import Role
from passdown_domain.identity.participants import hash_token
from passdown_domain.text import printable


@command()
@click.argument("url", required=False)
@click.option("--url", "url_option", hidden=True)
@click.option(
    "--token",
    help="Without this, it is asked for or read from standard input, which keeps it out of the history.",
)
def login(context: CommandContext, url: str | None, url_option: str | None, token: str | None) -> None:
    """Sign in to a server. The token is checked, saved as a profile, and used from now on.

    The profile is named after the participant unless --profile names it.

    \b
      passdown login https://passdown.example.org
    """
    saved = profiles.load()
    current = saved.profiles.get(saved.current)
    url = (
        url
        or url_option
        or environment.variable("URL")
        or (current.url if current else f"{DEFAULT_HOST}:{DEFAULT_PORT}")
    )
    if token is None:
        token = click.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else read_text("-").strip()
    if not token and not environment.variable("TOKEN"):
        raise click.UsageError("There is no token. Give it on standard input or with --token.")
    with Client(url, token, retry_seconds=0) as client:
        identity = client.whoami()
    served = current is not None and current.served and current.url == client.url
    profile = profiles.Profile(client.url, client._token, served, identity.role)
    same = (name for name, each in saved.profiles.items() if (each.url, each.token) == (profile.url, profile.token))
    name = context.profile or next(same, None)
    if name:
        profiles.save(name, profile)
    else:
        name = profiles.add(identity.name, profile)
    context.show(identity, lambda _: f"{_identity(identity)} Saved as the profile {printable(name)}.")
    if any(Path.cwd().is_relative_to(folder) for folder in saved.working_copies):
        context.note(f"This working copy has a member of its own, so here you must add --profile {name}.")


@command()
def whoami(context: CommandContext) -> None:
    """Say who you are, and on which server."""
    context.show(context.client.whoami(), lambda identity: f"{_identity(identity)} The server is {context.client.url}.")


@click.group()
def participant() -> None:
    """Add, list and revoke participants, and rotate tokens."""


@command(group=participant)
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), default="member", show_default=True)
def add(context: CommandContext, name: str, role: Role) -> None:
    """Add a person or an agent, and print their token.

    \b
      passdown participant add dee --role auditor
    """
    context.show(context.client.add_participant(name, role), _token)


@command("list", group=participant)
@options.paged
def list_(context: CommandContext, **paging: Any) -> None:
    """List the participants."""
    page = options.fetch(context, context.client.participants, **paging)
    rows = ((p.name, p.role, p.owner, local(p.added_at), p.revoked_at and local(p.revoked_at)) for p in page.items)
    context.show(
        page, lambda _: listing(page, ("NAME", "ROLE", "OWNER", "ADDED", "REVOKED"), rows, "There are no more.")
    )


@command(group=participant)
@click.argument("name", required=False)
def rotate(context: CommandContext, name: str | None) -> None:
    """Replace a token, by default your own. The old one stops at once, and its agents stay valid.

    \b
      passdown participant rotate bo
    """
    me = context.client.whoami().name
    rotated = context.client.rotate_token(name or me)
    context.show(rotated, _token)
    if rotated.name == me and (updated := profiles.replace_token(hash_token(context.client._token), rotated.token)):
        context.note(f"It is saved in the profile {', '.join(updated)}.")


@command(group=participant)
@click.argument("name")
def revoke(context: CommandContext, name: str) -> None:
    """Revoke a participant and their agents for good, and end their leases.

    An admin may revoke anyone, and a member their own agents.
    """
    context.show(context.client.revoke_participant(name), lambda _: printable(f"Revoked {name}."))


def _role(who: Identity | Token) -> str:
    return f"{who.role}, an agent of {who.owner}" if who.owner else who.role


def _identity(identity: Identity) -> str:
    return printable(f"You are {identity.name} ({_role(identity)}) in the workspace {identity.workspace}.")


def _token(made: Token) -> str:
    return printable(f"The token of {made.name} ({_role(made)}), shown this once:\n{made.token}")
