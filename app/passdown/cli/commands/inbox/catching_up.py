"""The inbox and the brief."""

import sys
from collections.abc import Iterator

import click

from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.cli.support.conversation import how_to_decide
from passdown.cli.support.layout import faint, local, quoted, strong
from passdown.cli.support.times import DURATION
from passdown.wire.briefing import Style, brief_text
from passdown.wire.common import PAGE_DEFAULT, PAGE_MAX, Page
from passdown.wire.inbox import Notice
from passdown_domain.text import one_line, printable

_FOR_EVER = "3650d"
_REQUESTS = ("question", "review_requested", "offer")
_ALWAYS_WRITTEN = ("comment", "question", "answer", "reply", "changes_requested", "mention")


@command()
@click.option(
    "--wait",
    type=DURATION,
    default=0,
    is_flag=False,
    flag_value=_FOR_EVER,
    metavar="[DURATION]",
    help="Wait this long for a notice, or until one comes. If none does, exit with 1.",
)
@click.option("--ack", is_flag=True, help="Mark the notices that are shown as read.")
@click.option("--after", type=click.IntRange(0), metavar="SEQ", help="Show those after this event, read or not.")
@click.option("-n", "--limit", type=click.IntRange(1, PAGE_MAX), default=PAGE_DEFAULT, show_default=True)
def inbox(context: CommandContext, wait: float, ack: bool, after: int | None, limit: int) -> None:
    """Show your unread notices. They stay unread until you add --ack.

    \b
      passdown inbox --ack
      passdown inbox --wait 10m --ack
    """
    if ack and after is not None:
        raise click.UsageError("--ack would also mark the notices that --after leaves out. Give one of them.")
    page = context.client.inbox(after=after, wait_seconds=wait, limit=limit)
    context.show(page, lambda _: _render_inbox(page, ack, after))
    if ack and page.items:
        context.client.ack(page.items[-1])
    if wait and not page.items:
        sys.exit(FAILED)


@command()
def brief(context: CommandContext) -> None:
    """Show what you hold, what you lost and what awaits you.

    \b
      passdown brief
    """
    context.show(context.client.brief(), lambda found: brief_text(found, Style(strong, faint, local)))


def _render_inbox(page: Page[Notice], acknowledging: bool, after: int | None) -> str:
    lines = [line for each in page.items for line in _notice(each)]
    if page.next:
        lines.append(f"There is more: {'run this again' if acknowledging else f'add --after {page.items[-1].seq}'}.")
    return "\n".join(lines) or ("Nothing is unread." if after is None else f"There is no notice after #{after}.")


def _notice(notice: Notice) -> Iterator[str]:
    yield f"{faint(f'{local(notice.at)}  #{notice.seq}')}  {printable(notice.summary)}"
    yield quoted(one_line(notice.label))
    if notice.text:
        yield quoted(f"{notice.actor}: {notice.text}")
    elif notice.kind in _ALWAYS_WRITTEN:
        yield faint("  The text was withdrawn.")
        return
    yield from (quoted(f"- {one_line(each)}") for each in notice.options)
    if notice.kind in _REQUESTS and not notice.open:
        yield faint("  It needs no response any more.")
    elif notice.kind == "question":
        yield faint(f"  passdown answer {notice.comment_id} TEXT")
    elif notice.kind == "review_requested":
        yield faint(f"  To see its evidence: passdown resume {notice.thread_id}")
        yield faint(f"  {how_to_decide(notice.comment_id or '')}")
    elif notice.kind == "offer":
        yield faint(f"  passdown accept {notice.lease_id}, or passdown decline {notice.lease_id}")
