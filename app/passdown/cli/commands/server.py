"""Commands that open the database: `serve`, and `admin`. The server is imported only when one of them runs."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from passdown.cli.commands.web import operator_invitation
from passdown.cli.support.context import Shell, command
from passdown.client import profiles
from passdown.collector import collect_seldom
from passdown.server.settings import DEFAULT_HOST, DEFAULT_PORT, Settings
from passdown_domain.errors import Malformed
from passdown_domain.text import printable

if TYPE_CHECKING:
    from passdown.server.eventstore.databases.base import Database

_FIRST_START = """\
This is the first start. The workspace {workspace} and its participant admin were made.
{saved}

Try these in another terminal{activate}:
  passdown post                   write a handoff
  passdown list                   see what is waiting
  passdown next                   take the oldest open thread
  passdown setup                  connect the coding agents of a repository
  passdown demo                   look at a day of made-up work
  passdown participant add NAME   make a token for a teammate or an agent"""


@command()
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="Put a TLS proxy before any other address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes, each a node.")
@click.option("--no-link", is_flag=True, help="Print no sign-in link, as where the output goes to a log.")
def serve(shell: Shell, host: str, port: int, workers: int, no_link: bool) -> None:
    """Run the server, and migrate its database first.

    The data is in PASSDOWN_HOME, or in PostgreSQL if PASSDOWN_DATABASE_URL says so.

    \b
      passdown serve --port 8000 --workers 2
    """
    from passdown.server.features.identity.operator import prepare
    from passdown.server.features.proofs.signing_keys import install
    from passdown.server.features.topics import model_judge
    from passdown.server.http.server import Server, listen
    from passdown.server.http.telemetry import log_to_stderr
    from passdown.server.http.workers import serve_with_workers
    from passdown.server.runtime.node import Node
    from passdown.signing import KeyFile

    settings = Settings()
    log_to_stderr(settings.log_level)
    model_judge.configured(settings)
    with listen(host, port) as listener, opened(existing=False) as database:
        node = Node(database, settings)
        first = prepare(database, settings.get("ADMIN_TOKEN"))
        name = {"0.0.0.0": DEFAULT_HOST, "::": "::1"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        lines = [f"Passdown is serving at {url} (API reference: {url}/schema)"]
        if first:
            lines.append(
                _FIRST_START.format(
                    workspace=first.name, saved=_save_admin(url, first.token, settings), activate=_activation()
                )
            )
        else:
            _point_profiles_at(url, database)
        for warning in install(database, KeyFile(settings)):
            shell.note(f"Warning: {warning}")
        started: dict[str, object] = {"url": url, "first_start": first is not None, "sign_in_url": None}
        if not no_link:
            public_url = (settings.get("PUBLIC_URL") or url).rstrip("/")
            started["sign_in_url"], invitation = operator_invitation(database, public_url)
            lines.append(invitation)

        def ready() -> None:
            shell.show(started, lambda _: "\n\n".join(lines))

        if workers > 1:
            serve_with_workers(listener, workers, ready)
        else:
            Server(node, ready).serve_until_stopped(listener)


@click.group()
def admin() -> None:
    """Recover a lost admin token, make a workspace, or rotate the signing key."""


@command(group=admin)
@click.option("--workspace", help="Its name or id. [default: the first]")
@click.option("--name", help="The admin's name. [default: the longest-standing]")
def recover(shell: Shell, workspace: str | None, name: str | None) -> None:
    """Replace a lost admin token. This needs access to the database, and is recorded in the log."""
    from passdown.server.features.identity.operator import recover_admin

    with opened() as database:
        recovery = recover_admin(database, workspace, name)
    token = recovery.token
    shell.show(
        token,
        lambda _: printable(f"The new token of {token.name} in the workspace {recovery.workspace}:\n{token.token}"),
    )
    updated = profiles.replace_token(recovery.old_token_hash, token.token)
    if not updated:
        url = profiles.valid_url(Settings().get("URL") or f"{DEFAULT_HOST}:{DEFAULT_PORT}")
        updated = [profiles.add(recovery.workspace, profiles.Profile(url, token.token, served=True))]
    shell.note(f"It is saved in the profile {', '.join(updated)}.")


@command(group=admin)
@click.argument("name")
def workspace(shell: Shell, name: str) -> None:
    """Make a workspace for another team, with a log and an admin of its own."""
    shell.show(
        shell.client.add_workspace(name),
        lambda made: printable(
            f"Made the workspace {made.name}. The token of its admin, shown this once:\n{made.token}"
        ),
    )


@command("rotate-key", group=admin)
@click.option("--lost", is_flag=True, help="Go on without the old key. Every verifier must then accept the new one.")
def rotate_key(shell: Shell, lost: bool) -> None:
    """Replace the key that signs checkpoints, in every workspace. This needs the database and the key file."""
    from passdown.server.features.proofs.signing_keys import rotate_all
    from passdown.signing import KeyFile

    with opened() as database:
        rotation = rotate_all(database, KeyFile(Settings()), lost)
    shell.show(rotation, lambda _: printable(f"The new key is in {rotation.key_file}. Copy that file to every node."))
    if rotation.unendorsed:
        shell.note(
            f"No old key endorsed it in {', '.join(rotation.unendorsed)}. "
            "Tell those who verify, since they must now run `passdown verify --accept-key`."
        )


@contextmanager
def opened(*, existing: bool = True) -> Iterator["Database"]:
    """The database that the settings name."""
    from passdown.server.eventstore.databases.base import open_database

    url = Settings().database_url
    with closing(open_database(url, create=not existing)) as database:
        collect_seldom()
        yield database


def _save_admin(url: str, token: str, settings: Settings) -> str:
    try:
        name = profiles.add(profiles.DEFAULT, profiles.Profile(url, token, served=True))
    except (OSError, Malformed) as error:
        shown = "the one in PASSDOWN_ADMIN_TOKEN" if settings.get("ADMIN_TOKEN") else token
        return f"The admin's token could not be saved ({error}). It is {shown}"
    return f"The admin's token is in the profile {name}, in {profiles.path()}."


def _activation() -> str:
    """After `make run`, the command is in a virtual environment that no other terminal has entered."""
    script = Path(sys.executable).with_name("activate")
    return f", after `. {shlex.quote(str(script))}`" if script.exists() and not shutil.which("passdown") else ""


def _point_profiles_at(url: str, database: "Database") -> None:
    """When the server that made a profile moves to a new port, every profile of it follows. Another server's do not."""
    from passdown.server.features.identity.operator import knows_token

    try:
        ours = {name: each for name, each in profiles.load().profiles.items() if knows_token(database, each.token)}
        if old := {each.url for each in ours.values() if each.served} - {url}:
            with profiles.changing() as saved:
                saved.profiles |= {name: replace(each, url=url) for name, each in ours.items() if each.url in old}
    except (OSError, Malformed) as error:
        click.echo(f"The client's profile was not updated: {error}", err=True)


COMMANDS = (serve, admin)
