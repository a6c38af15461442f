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

from passdown import environment
from passdown.cli.commands.web import operator_invitation
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.progress import progress
from passdown.client import profiles
from passdown.environment import DEFAULT_HOST, DEFAULT_PORT
from passdown.server.settings import Settings
from passdown_domain.errors import Malformed, PassdownError
from passdown_domain.text import printable

if TYPE_CHECKING:
    from passdown.server.eventstore.databases.base import Database
    from passdown.server.eventstore.store import EventStore

_FIRST_START = """\
This is the first start. The workspace {workspace} and its participant admin were made.
{saved}

Try these in another terminal{activate}:
  passdown add TITLE              add work to the backlog
  passdown next                   take the most urgent work that is ready
  passdown post                   write a handoff
  passdown setup                  connect the coding agents of a repository
  passdown demo                   look at a day of made-up work
  passdown participant add NAME   make a token for a teammate or an agent"""


@command()
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="Beyond loopback, put a TLS proxy in front.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes, each a node.")
@click.option("--no-link", is_flag=True, help="Print no sign-in link, as where the output goes to a log.")
def serve(context: CommandContext, host: str, port: int, workers: int, no_link: bool) -> None:
    """Run the server, and upgrade its database first.

    The data is in PASSDOWN_HOME, or in PostgreSQL if PASSDOWN_DATABASE_URL says so.

    \b
      passdown serve --port 8000 --workers 2
    """
    from passdown.server.app import create_app
    from passdown.server.features.identity.operator import prepare
    from passdown.server.features.proofs.signing_keys import install
    from passdown.server.features.topics import model_judge
    from passdown.server.http.server import Server, listen
    from passdown.server.http.telemetry import log_to_stderr
    from passdown.server.workers import serve_with_workers
    from passdown.signing import KeyFile

    settings = Settings.from_environment()
    log_to_stderr(settings.log_level)
    model_judge.configured(settings)
    with listen(host, port) as listener, opened(existing=False) as store:
        with progress("Upgrading") as shown:
            first = prepare(store, settings.admin_token, shown)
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
            _point_profiles_at(url, store.database)
        for warning in install(store, KeyFile(settings.signing_key_file)):
            context.note(f"Warning: {warning}")
        started: dict[str, object] = {"url": url, "first_start": first is not None, "sign_in_url": None}
        if not no_link:
            public_url = (settings.public_url or url).rstrip("/")
            started["sign_in_url"], invitation = operator_invitation(store.database, public_url)
            lines.append(invitation)

        def ready() -> None:
            context.show(started, lambda _: "\n\n".join(lines))

        if workers > 1:
            serve_with_workers(listener, workers, ready)
        else:
            Server(create_app(store, settings), ready).serve_until_stopped(listener)


@click.group()
def admin() -> None:
    """Recover an admin token, make a workspace, or rotate the key."""


@command(group=admin)
@click.option("--workspace", help="Its name or id. [default: the first]")
@click.option("--name", help="The admin's name. [default: the longest-standing]")
def recover(context: CommandContext, workspace: str | None, name: str | None) -> None:
    """Replace a lost admin token. This needs access to the database, and is recorded in the log."""
    from passdown.server.features.identity.operator import recover_admin

    with opened() as store:
        recovery = recover_admin(store, workspace, name)
    token = recovery.token
    context.show(
        token,
        lambda _: printable(f"The new token of {token.name} in the workspace {recovery.workspace}:\n{token.token}"),
    )
    updated = profiles.replace_token(recovery.old_token_hash, token.token)
    if not updated:
        url = profiles.valid_url(environment.variable("URL") or f"{DEFAULT_HOST}:{DEFAULT_PORT}")
        updated = [profiles.add(recovery.workspace, profiles.Profile(url, token.token, served=True))]
    context.note(f"It is saved in the profile {', '.join(updated)}.")


@command(group=admin)
@click.argument("name")
def workspace(context: CommandContext, name: str) -> None:
    """Make a workspace for another team, with a log and an admin of its own."""
    context.show(
        context.client.add_workspace(name),
        lambda made: printable(
            f"Made the workspace {made.name}. The token of its admin, shown this once:\n{made.token}"
        ),
    )


@command("rotate-key", group=admin)
@click.option("--lost", is_flag=True, help="Go on without the old key. Every verifier must then accept the new one.")
def rotate_key(context: CommandContext, lost: bool) -> None:
    """Replace the key that signs checkpoints, in every workspace. This needs the database and the key file."""
    from passdown.server.features.proofs.signing_keys import rotate_all
    from passdown.signing import KeyFile

    with opened() as store:
        rotation = rotate_all(store, KeyFile(Settings.from_environment().signing_key_file), lost)
    context.show(rotation, lambda _: printable(f"The new key is in {rotation.key_file}. Copy that file to every node."))
    if rotation.unendorsed:
        context.note(
            f"No old key endorsed it in {', '.join(rotation.unendorsed)}. "
            "Tell those who verify, since they must now run `passdown verify --accept-key`."
        )


@contextmanager
def opened(*, existing: bool = True) -> Iterator["EventStore"]:
    """The event store in the database that the settings name. A fault inside the block is told with its remedy."""
    from passdown.server.app import open_store
    from passdown.server.eventstore.databases.remedies import explained

    store = open_store(Settings.from_environment().database_url, create=not existing)
    with closing(store), explained(store.database):
        try:
            yield store
        except PermissionError as error:
            raise PassdownError(
                f"Cannot use {error.filename}: {error.strerror}. Run this as a user who may, or name another place."
            ) from None


def _save_admin(url: str, token: str, settings: Settings) -> str:
    try:
        name = profiles.add(profiles.DEFAULT, profiles.Profile(url, token, served=True))
    except (OSError, Malformed) as error:
        shown = "the one in PASSDOWN_ADMIN_TOKEN" if settings.admin_token else token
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
