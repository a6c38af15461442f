"""What every `passdown` command shares: `--json`, the client, and how a failure becomes an exit status."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click
import msgspec

from passdown import Client
from passdown.cli.support.prefixes import expanded
from passdown.client import profiles, working_copies
from passdown.client.operations import Unreachable
from passdown.client.working_copies import Member
from passdown.wire.problems import to_problem
from passdown_domain.errors import Forbidden, PassdownError, Refusal, Unauthenticated
from passdown_domain.leases.rules import LeaseHeld, LeaseLost
from passdown_domain.text import printable

T = TypeVar("T")

FAILED, HELD_OR_LOST, UNREACHABLE = 1, 3, 4
RETRY_SECONDS = 5

_MEMBERS_REMEDIES: dict[type[Exception], str] = {
    Forbidden: "A person acts as themselves with `--profile NAME`.",
    Unauthenticated: "A person gives it a new one with `passdown setup`.",
}


class CommandContext:
    """One run of a command."""

    def __init__(self, as_json: bool, profile: str | None) -> None:
        self.as_json, self.profile = as_json, profile
        self.connected: Client | None = None

    @functools.cached_property
    def client(self) -> Client:
        return self.connect(retry_seconds=RETRY_SECONDS)

    def connect(self, **patience: float) -> Client:
        """A client with a `timeout` or `retry_seconds` of its own, which is closed when the command ends."""
        client = click.get_current_context().with_resource(Client(None, None, profile=self.profile, **patience))
        self.connected = client
        return client

    def show(self, answer: T, render: Callable[[T], str]) -> None:
        """Print an answer as JSON, or for people. `render` makes other people's text printable."""
        if self.as_json:
            print_json(answer)
        else:
            echo(render(answer))

    def note(self, text: str) -> None:
        """Say something beside the answer, on standard error."""
        echo(printable(text), err=True)


def command(
    name: str | None = None, *, group: click.Group | None = None, **settings: Any
) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command whose first parameter is a `CommandContext`."""

    def declare(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, profile: str | None, **arguments: Any) -> None:
            outer = click.get_current_context().find_root().params
            context = CommandContext(as_json or outer.get("as_json", False), profile or outer.get("profile"))
            try:
                function(context, **expanded(arguments, lambda: context.client))
            except BrokenPipeError:
                raise  # Click ends quietly when a reader such as `head` has had enough.
            except (PassdownError, OSError) as error:
                _say_who_was_refused(context, error)
                sys.exit(report(context, error))

        made: click.Command = click.command(name, **settings)(run)
        made.params += common_options()
        if group:
            group.add_command(made)
        return made

    return declare


def _say_who_was_refused(context: CommandContext, error: Exception) -> None:
    """In a working copy that was set up, people forget that the command does not act as them."""
    remedy = _MEMBERS_REMEDIES.get(type(error))
    client = context.connected
    if not remedy or not client or context.profile:
        return
    with suppress(PassdownError):
        saved = profiles.load()
        member = working_copies.member_here(saved.working_copies)
        if isinstance(member, Member) and (own := saved.profiles.get(member.profile)) and own.token == client._token:
            error.add_note(f"Here the command acts as {member.name}, this working copy's member. {remedy}")


def common_options() -> list[click.Parameter]:
    return [
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, whose shape is stable."),
        click.Option(["--profile"], metavar="NAME", help="Use a saved server and token."),
    ]


def report(context: CommandContext, error: PassdownError | OSError) -> int:
    """Print a failure with its notes, and return its exit status."""
    notes = getattr(error, "__notes__", [])
    detail = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else str(error)
    detail = f"{detail} ({cause})" if (cause := getattr(error, "cause", None)) else detail
    if context.as_json:
        code = "unreachable" if isinstance(error, Unreachable) else "failed"
        problem = to_problem(error) if isinstance(error, Refusal) else {"code": code, "detail": detail}
        print_json(problem | ({"notes": notes} if notes else {}))
    else:
        echo(click.style("Error: ", fg="red") + printable("\n".join([detail, *notes])), err=True)
    if isinstance(error, Unreachable):
        return UNREACHABLE
    return HELD_OR_LOST if isinstance(error, LeaseHeld | LeaseLost) else FAILED


def print_json(value: object) -> None:
    click.echo(safe_json(value))


def safe_json(value: object) -> bytes:
    """JSON in UTF-8, with no raw control character. JSON itself lets through some that a terminal obeys."""
    text = msgspec.json.encode(value).decode()
    if printable(text) != text:
        text = "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in text)
    return text.encode()


def echo(text: str, *, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)
