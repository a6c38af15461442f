"""The report, as Markdown that can be pasted into a chat, an issue or a mail."""

import re
from collections.abc import Iterable
from datetime import datetime

import click

from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import overriding, span
from passdown.cli.support.times import WHEN
from passdown.wire.inbox import Finished, Report, Stuck, Takeover, UnderWay
from passdown_domain.text import one_line

# Words, and punctuation that is no markup, link or mention in any dialect of Markdown.
_PLAIN = re.compile(r"""[^\W\d_](?:[^\W_]|[ ,;'"()?!%-]|[.:](?= |$))*""")
_REASONS = {
    "blocked": "blocked by {by}",
    "question": "{by} asked {to}a question",
    "review": "{by} asked {to}for a review",
    "stranded": "waits on work that {by} abandoned or withdrew",
    "lease_lost": "{by} lost the lease, and nobody took over",
}


@command()
@click.option("--since", type=WHEN, default="7d ago", show_default=True, help="Such as monday, yesterday or a date.")
@click.option("--until", type=WHEN, help="The period's end. [default: now]")
def report(context: CommandContext, since: datetime, until: datetime | None) -> None:
    """Write a report of the week's work, in Markdown. It lists what is finished, stuck, under way and taken over.

    \b
      passdown report --since monday
      passdown report --since 2026-03-01 --until 2026-04-01 > march.md
    """
    made = context.client.report(since, until)
    if since > made.until:
        context.note(f"--since is in the future ({_time(since)}), so the report shows only how things stand now.")
    context.show(made, render_report)


def render_report(report: Report) -> str:
    def section(name: str, heading: str, items: Iterable[str], when_empty: str | None = None) -> list[str]:
        lines = [f"- {each}" for each in items]
        if not lines:
            return [f"## {heading}", when_empty] if when_empty else []
        cut = ["This list is cut short."] if name in report.truncated else []
        return [f"## {heading} ({len(lines)})", "\n".join(lines), *cut]

    blocks = [
        f"# Work from {_time(report.since)} to {_time(report.until)} {report.until.astimezone():%Z}",
        *section("done", "Finished", map(_finished, report.done), "Nothing was finished."),
        *section("abandoned", "Abandoned", map(_finished, report.abandoned)),
        *section("stuck", "Stuck", map(_stuck, report.stuck), "Nothing is stuck."),
        *section("under_way", "Under way", map(_under_way, report.under_way), "Nothing is under way."),
        *section("takeovers", "Takeovers", map(_takeover, report.takeovers)),
    ]
    return "\n\n".join(blocks)


def _finished(it: Finished) -> str:
    approved = f", approved by {literal(it.approved_by)}" if it.approved_by else ""
    return f"{_titled(it)}: by {literal(it.by)}{approved}{overriding(it.overrides)}, {_time(it.at)}"


def _stuck(it: Stuck) -> str:
    why = _REASONS.get(it.reason, "{reason}")
    why = why.format(by=literal(it.by), to=f"{literal(it.to)} " if it.to else "", reason=literal(it.reason))
    return f"{_titled(it)}: for {span(it.seconds)}, {why}{_noted(it.note)}"


def _under_way(it: UnderWay) -> str:
    return f"{_titled(it)}: {literal(it.holder)}, for {span(it.seconds)}{_noted(it.note)}"


def _takeover(it: Takeover) -> str:
    ended = "had expired" if it.end_reason == "expired" else "was revoked"
    took = f"{literal(it.by)} took over from {literal(it.previous_holder)}, whose lease {ended}"
    return f"{_titled(it)}: {took}, {_time(it.at)}"


def _titled(it: Finished | Stuck | UnderWay | Takeover) -> str:
    return literal(it.label) + (f" (`{it.thread_id}`)" if it.thread_id else "")


def _noted(note: str | None) -> str:
    return f". Last note: {literal(note)}" if note else ""


def _time(moment: datetime) -> str:
    return f"{moment.astimezone():%a %Y-%m-%d %H:%M}"


def literal(text: str) -> str:
    """A participant's text, in a code span unless it is plain words. A backslash would stop no link or @mention."""
    line = one_line(text)
    if _PLAIN.fullmatch(line):
        return line
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
