"""Planning work, and taking what is ready."""

import sys
from collections.abc import Callable
from typing import Any

import click

from passdown.cli.commands.leases import show_taken
from passdown.cli.support import moving_in, options, plans
from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.cli.support.inputs import read_text
from passdown.cli.support.layout import listing, local, strong
from passdown.cli.support.times import DURATION
from passdown.wire.leases import Lease
from passdown_domain.text import one_line

_FOR_EVER = "3650d"


def _keywords(help_text: str) -> Callable[[options.F], options.F]:
    return click.option("-k", "--keywords", "--keyword", metavar="WORDS", multiple=True, help=help_text)


_under = click.option("--parent", metavar="THREAD", help="Only work under this thread.")


@command()
@click.argument("title", required=False)
@click.option("-m", "--body", help="The description.")
@click.option("-f", "--file", metavar="FILE", help="Read the body from a file, or with - from standard input.")
@_keywords("Separate them with commas.")
@plans.flags
@moving_in.instead
def add(
    context: CommandContext,
    title: str,
    body: str | None,
    file: str | None,
    keywords: tuple[str, ...],
    paths: tuple[str, ...],
    repository: str | None,
    **plan: Any,
) -> None:
    """Add work to the backlog. A title is enough.

    \b
      passdown add "Store carts in the database" --path src/carts/ --priority 1
      passdown add "Show the saved cart" --after th_3f9c
      passdown add --from .beads/issues.jsonl --dry-run
    """
    if body and file:
        raise click.UsageError("Give --body or --file, not both.")
    text = read_text(file) if file else body
    added = context.client.add(title, text, keywords=options.words(keywords), **plans.placed(paths, repository), **plan)
    context.show(added, lambda _: f"{strong(f'Added {added.id}')}.")
    plans.warn(context, added.warnings)


@command()
@click.argument("thread")
@plans.flags
@_keywords("These replace its keywords.")
@click.option("--not-after", "--remove-after", "not_after", metavar="THREAD", multiple=True, help="Undo --after.")
@click.option("--no-parent", is_flag=True, help="Undo --parent.")
@click.option("--no-not-before", "--no-date", is_flag=True, help="Undo --not-before.")
@click.option("--no-paths", "--no-path", is_flag=True, help="Undo --path.")
@click.option("--no-keywords", is_flag=True, help="Undo --keywords.")
def plan(
    context: CommandContext, thread: str, after: tuple[str, ...], not_after: tuple[str, ...], **given: Any
) -> None:
    """Show a thread's plan as a tree, and why it is not ready. With options, change it.

    \b
      passdown plan th_3f9c
      passdown plan th_3f9c --priority 0 --after th_81d2 --not-after th_07aa

    --after adds to what it comes after. --path replaces all of its paths.
    """
    given |= plans.placed(given["paths"], given["repository"]) | {"keywords": options.words(given["keywords"])}
    changes = {name: given[name] for name in ("priority", "repository") if given[name] is not None}
    if given["repository_aliases"]:
        changes["repository_aliases"] = given["repository_aliases"]
    for name in ("parent", "not_before", "paths", "keywords"):
        if given[name] and given[f"no_{name}"]:
            raise click.UsageError(f"--no-{name.replace('_', '-')} undoes another of these options. Give one of them.")
        if given[name] or given[f"no_{name}"]:
            changes[name] = given[name] or None
    if changes or after or not_after:
        planned = context.client.plan(thread, add_after=after, remove_after=not_after, **changes)
        context.show(planned, lambda _: plans.render_tree(context.client.plan_tree(thread)))
        plans.warn(context, planned.warnings)
    else:
        context.show(context.client.plan_tree(thread), plans.render_tree)


@command()
@click.option("--topic")
@click.option("-k", "--keyword", help="Only work with this keyword.")
@_under
@options.as_of
@options.paged
def ready(context: CommandContext, **query: Any) -> None:
    """List what `next` would offer, in its order.

    \b
      passdown ready --parent th_3f9c
    """
    page = options.fetch(context, context.client.threads, ready=True, **query)
    rows = (
        (it.id, it.priority, local(it.posted_at)[:-3], one_line(it.label, 60), one_line(" ".join(it.paths), 40))
        for it in page.items
    )

    def why_none() -> str:
        if query["as_of"] is not None or query["cursor"]:
            return "Nothing was ready."
        outlook = context.client.outlook(topic=query["topic"], keywords=query["keyword"], parent=query["parent"])
        return plans.render_outlook(outlook, context.client)

    headings = ("THREAD", "PRIORITY", "POSTED", "TITLE", "PATHS")
    context.show(page, lambda _: listing(page, headings, rows, "") or why_none())


@command("next")
@click.option("--topic")
@_keywords("Only work with one of these keywords.")
@_under
@options.ttl
@click.option(
    "--wait",
    type=DURATION,
    default=0,
    is_flag=False,
    flag_value=_FOR_EVER,
    metavar="[DURATION]",
    help="Wait this long for work to become ready, or until some is.",
)
def next_(context: CommandContext, keywords: tuple[str, ...], ttl: float, wait: float, **wanted: Any) -> None:
    """Take the most urgent ready work, with its paths. If there is none, say why and exit with 1.

    \b
      passdown next --wait 10m
      passdown next -k billing --ttl 1h
    """
    wanted["keywords"] = options.words(keywords)

    def take() -> Lease:
        lease = context.client.claim_next(ttl_seconds=ttl, wait_seconds=wait, **wanted)
        if lease is None:
            context.show(None, lambda _: plans.render_outlook(context.client.outlook(**wanted), context.client))
            sys.exit(FAILED)
        return lease

    show_taken(context, take)
