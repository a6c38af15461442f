"""Options that several commands take."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import click

from passdown.cli.support.context import CommandContext
from passdown.cli.support.times import AS_OF, DURATION
from passdown.wire.common import PAGE_DEFAULT, PAGE_MAX, Page
from passdown_domain.identity.names import fold
from passdown_domain.leases.rules import TTL_DEFAULT

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_NAME_FILTERS = ("to", "author", "holder", "offered_to")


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
        page = Page(items=list(context.client.each(listing, limit=PAGE_MAX, **query)), next=None)
    else:
        page = listing(limit=limit, **query)
    if not page.items:
        _warn_of_unknown_names(context, [query[field] for field in _NAME_FILTERS if query.get(field)])
    return page


def _warn_of_unknown_names(context: CommandContext, names: list[str]) -> None:
    """Without this, a misspelt name looks like a participant who has nothing."""
    if not names:
        return
    known = {fold(each.name) for each in context.client.each(context.client.participants, limit=PAGE_MAX)}
    for name in names:
        if fold(name) not in known:
            context.note(f"No participant is named {name}. `passdown participant list` shows the names.")


def words(values: tuple[str, ...]) -> list[str]:
    """The values of an option that may be repeated, or given once with commas."""
    return [word.strip() for value in values for word in value.split(",") if word.strip()]
