"""Options that several commands take."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click

from passdown.cli.support.context import CommandContext
from passdown.cli.support.times import AS_OF, DURATION
from passdown.wire.common import PAGE_DEFAULT, PAGE_MAX, Page
from passdown_domain.leases.rules import TTL_DEFAULT

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda function: functools.reduce(lambda made, option: option(made), reversed(options), function)


paged = together(
    click.option("-n", "--limit", type=click.IntRange(1, PAGE_MAX), default=PAGE_DEFAULT, show_default=True),
    click.option("--cursor", help="Go on from an earlier page."),
    click.option("--all", "everything", is_flag=True, help="Fetch every page."),
)
as_of = click.option("--as-of", type=AS_OF, help="Show how it stood at a time, or after an event's seq.")
ttl = click.option(
    "--ttl",
    type=DURATION,
    default=TTL_DEFAULT,
    help="The lease's length, such as 90s, 10m or 2h. [default: 30m]",
)


def fetch(
    context: CommandContext, listing: Callable[..., Page[T]], everything: bool, limit: int, **query: Any
) -> Page[T]:
    """One page of a list, or with `--all` the whole of it."""
    if everything:
        return Page(items=list(context.client.each(listing, limit=PAGE_MAX, **query)), next=None)
    return listing(limit=limit, **query)


def words(values: tuple[str, ...]) -> list[str]:
    """The values of an option that may be repeated, or given once with commas."""
    return [word.strip() for value in values for word in value.split(",") if word.strip()]
