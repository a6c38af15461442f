"""Reading the log."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import click

from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command, echo, safe_json
from passdown.cli.support.layout import local, table
from passdown.cli.support.times import WHEN
from passdown.wire.audit.events import Event
from passdown.wire.audit.spreadsheet import csv_heading, csv_rows
from passdown.wire.common import PAGE_MAX
from passdown_domain.clock import to_datetime
from passdown_domain.errors import PassdownError
from passdown_domain.planning.plan import PRIORITY_DEFAULT
from passdown_domain.text import one_line, printable

HEADINGS = ("SEQ", "TIME", "ACTOR", "TYPE", "SUBJECT", "DETAIL")
_WIDTHS = (6, 19, 13, 18, 30, 0)

filters = options.together(
    click.option("--type", help="A type, a prefix such as lease., or several with commas."),
    click.option("--actor", metavar="NAME", help="Who caused the event."),
    click.option("--subject", help="An id such as a thread's, or a resource as it was claimed."),
    click.option("--since", type=WHEN, help="A time, such as 14:05 or '2h ago'."),
    click.option("--until", type=WHEN, help="A time. Both ends are included."),
    click.option("--after", type=click.IntRange(0), metavar="SEQ", help="Only events past this position."),
)
formats = click.option(
    "--format", "form", type=click.Choice(["table", "jsonl", "csv"]), help="[default: table, or with --json, JSON]"
)


@command()
@filters
@click.option("--reverse", is_flag=True, help="The newest first.")
@formats
@options.paged
def log(context: CommandContext, reverse: bool, form: str | None, everything: bool, **query: Any) -> None:
    """Show the log of events. In the table, a run of renewals is folded into one line.

    \b
      passdown log --type lease. --actor bo --since yesterday
      passdown log --subject th_3f9c0a1b2d4e5f607182 --reverse
      passdown log --all --format csv > events.csv
    """
    query |= {"order": "desc" if reverse else "asc"} | ({"limit": PAGE_MAX} if everything else {})
    write = _WRITERS[_chosen(context, form)]
    page = context.client.events(**query)
    write(page.items, True)
    while everything and page.next:
        query["cursor"] = page.next
        page = context.client.events(**query)
        write(page.items, False)
    more = f"There is more: add --all, or --cursor {printable(page.next)}" if page.next else None
    if write is _json:
        click.echo(b'],"next":%b}' % safe_json(page.next))
    elif more:
        echo(more, err=write is not _table)


@command()
@filters
@formats
def watch(context: CommandContext, form: str | None, **query: Any) -> None:
    """Show events as they happen. It starts from now unless you give --after or --since, and reconnects by itself.

    \b
      passdown watch --type thread.,lease.expired
      passdown watch --since '10m ago' --format jsonl
    """

    def on_outage(error: PassdownError | None) -> None:
        context.note(f"The feed is lost, and will go on where it stopped. {error}" if error else "The feed is back.")

    form = _chosen(context, form)
    if form == "csv":
        _csv([], True)
    write = {"table": _lines, "json": _jsonl}.get(form) or _WRITERS[form]
    only_new = query["after"] is None and query["since"] is None
    with suppress(KeyboardInterrupt):
        for event in context.client.watch(only_new=only_new, on_outage=on_outage, **query):
            write([event], False)


def _chosen(context: CommandContext, form: str | None) -> str:
    if context.as_json and form in ("table", "csv"):
        raise click.UsageError(f"--json does not go with --format {form}.")
    return form or ("json" if context.as_json else "table")


def _table(events: Sequence[Event], first: bool) -> None:
    lines = table(HEADINGS, folded(events))
    echo(lines.partition("\n")[2] if not first else lines if events else "No event matches.")


def _lines(events: Sequence[Event], first: bool) -> None:
    """Later rows are not known yet, so the columns have the widths that most rows need."""
    for event in events:
        cells = (one_line(str(cell)).ljust(width) for cell, width in zip(row(event), _WIDTHS, strict=True))
        echo("  ".join(cells).rstrip())


def _json(events: Sequence[Event], first: bool) -> None:
    click.echo((b'{"items":[' if first else b",") + b",".join(map(safe_json, events)), nl=False)


def _jsonl(events: Sequence[Event], first: bool) -> None:
    click.echo(b"".join(safe_json(event) + b"\n" for event in events), nl=False)


def _csv(events: Sequence[Event], first: bool) -> None:
    click.echo((csv_heading() if first else b"") + csv_rows(events), nl=False)


# Each is given one page of events, and whether it is the first.
_WRITERS = {"table": _table, "json": _json, "jsonl": _jsonl, "csv": _csv}


def folded(events: Sequence[Event]) -> Iterator[tuple[object, ...]]:
    """Rows for people. Within a stretch of nothing but renewals, each lease gets one."""
    for renewals, stretch in groupby(events, lambda event: event.type == "lease.renewed"):
        runs: dict[object, list[Event]] = {}
        for event in stretch:
            runs.setdefault(event.data["lease_id"] if renewals else event.seq, []).append(event)
        for first, *rest in runs.values():
            seq, at, actor, kind, subject, detail = row(first)
            if rest:
                seq, detail = (
                    f"{seq}-{rest[-1].seq}",
                    f"{len(rest) + 1} renewals through {local(rest[-1].at)}, {detail}",
                )
            yield seq, at, actor, kind, subject, detail


def row(event: Event) -> tuple[object, ...]:
    facts = event.data | (event.content or {})
    holder = [f"holder {facts['holder']}"] if facts.get("holder", event.actor) != event.actor else []
    named = [
        f"{name} {facts[name]}"
        for name in ("fence", "to", "role", "owner", "allowed", "revision", "exit_status")
        if facts.get(name) is not None
    ]
    text = [
        one_line(str(facts[name]), 60) for name in ("state", "decision", "note", "title", "command") if facts.get(name)
    ]
    text += [f"overrides {' and '.join(facts['overrides'])}"] if facts.get("overrides") else []
    body = [one_line(facts["body"], 60)] if facts.get("body") and not facts.get("title") else []
    return (
        event.seq,
        local(event.at),
        event.actor,
        event.type,
        event.subject,
        ", ".join(holder + named + text + body + (_replanned(event) if event.type == "thread.planned" else [])),
    )


def _replanned(event: Event) -> list[str]:
    """Each part of a plan that changed, as it now is."""
    now = {"priority": PRIORITY_DEFAULT} | event.data["plan"] | (event.content or {"keywords": "(hidden)"})

    def spelled(name: str) -> str:
        if (value := now.get(name)) in (None, []):
            return "none"
        if name == "not_before":
            return local(to_datetime(value))
        return one_line(" ".join(value) if isinstance(value, list) else str(value), 60)

    return [f"{name.replace('_', ' ')} {spelled(name)}" for name in event.data["changed"]]
