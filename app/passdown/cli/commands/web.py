"""Signing in to the web pages."""

from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from passdown.cli.support.context import CommandContext, command
from passdown.wire.sign_ins import SignInLink
from passdown_domain.identity.sign_ins import LIFE_SECONDS
from passdown_domain.text import printable

if TYPE_CHECKING:
    from passdown.server.eventstore.databases.base import Database


@command()
@click.option("--open", "launch", is_flag=True, help="Open it in your browser too.")
def web(context: CommandContext, launch: bool) -> None:
    """Print a link that signs you in to the web pages. It works once."""
    link, server = context.client.sign_in_link(), context.client.url
    context.show(asdict(link) | {"url": server + link.path}, lambda _: invitation(server, link))
    if launch:
        click.launch(server + link.path)


def operator_invitation(database: "Database", server: str) -> tuple[str, str]:
    """A link for the first admin, for a command that starts a server: its URL, and the lines to print."""
    from passdown.server.features.identity.sign_ins import operator_link

    link = operator_link(database)
    return server + link.path, invitation(server, link)


def invitation(server: str, link: SignInLink) -> str:
    return printable(
        f"Open the board as {link.name}. This link works once, within {LIFE_SECONDS['link'] // 60} minutes:\n"
        f"  {server}{link.path}"
    )
