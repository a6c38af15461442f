"""Managing webhooks."""

import sys
from typing import get_args

import click

from passdown.cli.support import options
from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.cli.support.inputs import read_text
from passdown.cli.support.layout import local, span, table
from passdown.wire.common import Page
from passdown.wire.webhooks import AddedWebhook, Webhook
from passdown_domain import ids
from passdown_domain.text import printable
from passdown_domain.webhooks.subscriptions import WEBHOOKS_MAX, Format

_HEADINGS = ("ID", "NAME", "FORMAT", "FOR", "KINDS", "STATE", "PENDING", "LAG", "LAST DELIVERY")


@click.group()
def webhook() -> None:
    """Send notices to Slack, Discord or a program of your own."""


@command(group=webhook)
@click.argument("url", default="-")
@click.option("--format", "form", type=click.Choice(get_args(Format)), help="[default: by the URL's host]")
@click.option("--kind", "--kinds", "kinds", multiple=True, help="Only this kind of notice; repeatable.")
@click.option("--participant", metavar="NAME", help="Only what comes to this participant's inbox.")
@click.option("--name", help="What to call it in the list, which never shows the URL.")
def add(
    context: CommandContext,
    url: str,
    form: Format | None,
    kinds: tuple[str, ...],
    participant: str | None,
    name: str | None,
) -> None:
    """Send later notices to a URL.

    Without one, it is asked for or read from standard input, which keeps it out of the shell's history.

    \b
      passdown webhook add --name "#agents" --kind question,blocked
      passdown webhook add https://ci.example.org/passdown --participant ada
    """
    if url == "-":
        url = click.prompt("URL", hide_input=True, err=True) if sys.stdin.isatty() else read_text("-")
    added = context.client.add_webhook(url, format=form, kinds=options.words(kinds), participant=participant, name=name)
    context.show(added, _added)


@command("list", group=webhook)
def list_(context: CommandContext) -> None:
    """List the webhooks, with how far each lags and its last error."""
    context.show(context.client.webhooks(limit=WEBHOOKS_MAX), _listed)


@command("test", group=webhook)
@click.argument("typed", metavar="WEBHOOK")
def test_(context: CommandContext, typed: str) -> None:
    """Send a test message now. If it arrives, a failing or stopped webhook goes on at once.

    \b
      passdown webhook test "#agents"
    """
    outcome = context.client.test_webhook(_id_of(context, typed))
    context.show(outcome, lambda _: "Delivered." if outcome.delivered else printable(f"Not delivered. {outcome.error}"))
    if not outcome.delivered:
        sys.exit(FAILED)


@command(group=webhook)
@click.argument("typed", metavar="WEBHOOK")
def remove(context: CommandContext, typed: str) -> None:
    """Remove a webhook, by its name, its id or the start of that. Messages that wait are not sent."""
    webhook_id = _id_of(context, typed)
    context.show(context.client.remove_webhook(webhook_id), lambda _: printable(f"Removed {webhook_id}."))


def _id_of(context: CommandContext, typed: str) -> str:
    """What fits no webhook is left for the server to refuse."""
    found = [
        each.id
        for each in context.client.webhooks(limit=WEBHOOKS_MAX).items
        if (each.id.startswith(typed) if ids.WEBHOOK.matches(typed) else each.name == typed)
    ]
    if len(found) > 1:
        raise click.UsageError(f"That fits several webhooks. Type one id: {', '.join(found)}")
    return found[0] if found else typed


def _added(added: AddedWebhook) -> str:
    said = f"Added {added.id}, in the {added.format} format. Try it with `passdown webhook test {added.id}`."
    secret = f"\nThe secret that signs its messages, shown this once:\n{added.secret}"
    return printable(said + (secret if added.format == "standard" else ""))


def _listed(page: Page[Webhook]) -> str:
    if not page.items:
        return "There are no webhooks. `passdown webhook add` makes one."
    return "\n".join(
        [table(_HEADINGS, map(_row, page.items)), *map(printable, filter(None, map(_trouble, page.items)))]
    )


def _row(it: Webhook) -> tuple[object, ...]:
    wants = it.participant or "(workspace)", ",".join(it.kinds) or "(all)"
    last = local(it.delivered_at) if it.delivered_at else "never"
    return it.id, it.name, it.format, *wants, it.state, it.pending, span(it.lag_seconds), last


def _trouble(it: Webhook) -> str | None:
    if it.state == "disconnected":
        return f"{it.id}: a restore or an import left its address behind. Remove it, and add it again."
    if it.last_error_at is None:
        return None
    retry = f" The next try is at {local(it.retry_at)}." if it.retry_at else ""
    return f"{it.id} last failed at {local(it.last_error_at)}: {it.last_error}{retry}"
