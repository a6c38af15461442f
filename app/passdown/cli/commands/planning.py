"""Planning work, and taking what is ready."""

import click

from passdown.cli.commands.leases import show_taken
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command


@command("next")
@click.option("--topic")
@click.option(
    "-k",
    "--keywords",
    "--keyword",
    metavar="WORDS",
    multiple=True,
    help="Only posts with one of these keywords.",
)
@options.ttl
def next_(context: CommandContext, topic: str | None, keywords: tuple[str, ...], ttl: float) -> None:
    """Take the oldest open thread. The exit status is 1 if there is none.

    \b
      passdown next -k billing --ttl 1h
    """
    show_taken(
        context, lambda: context.client.claim_next(topic=topic, keywords=options.words(keywords), ttl_seconds=ttl)
    )


COMMANDS = (next_,)
