"""Who held something, now or at a past moment."""

from datetime import datetime, timedelta

import click

from passdown.cli.commands.leases import render_status
from passdown.cli.support import claims
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.layout import faint, local, quoted, strong
from passdown.cli.support.times import AT, instant
from passdown.wire.audit.holders import Holding, with_kind
from passdown.wire.leases import Lease
from passdown.wire.threads import Message, Thread
from passdown_domain.text import one_line, printable

_CLOCKS_DIFFER = timedelta(seconds=5)


@command()
@click.argument("resource")
@click.option("--at", type=AT, help="A time such as 14:05, 'yesterday 14:05' or '2h ago', or a seq. [default: now]")
@claims.repository
def who(context: CommandContext, resource: str, at: datetime | int | None, repository: str | None) -> None:
    """Show who held a file, a thread or a name at a given time.

    \b
      passdown who src/billing/retry.py --at 14:05
      passdown who th_3f9c0a1b2d4e5f607182 --at 'yesterday 14:05'
      passdown who name:staging --at '2h ago'
    """
    named = claims.resource_of(with_kind(resource), repository)
    where = claims.where(repository, [with_kind(resource)])
    holding = context.client.who(named, at, order="desc", **where)
    context.show(holding, _render)
    if isinstance(at, datetime) and at > holding.at + _CLOCKS_DIFFER:
        context.note(f"{instant(at)} has not come yet, so this is how it stands now.")
    if (scope := where["repository"]) and not repository and not holding.leases:
        # A program that claims through the API may name the repository in another way.
        for lease in context.client.who(named, at).leases:
            context.note(f"Outside {scope}, {lease.holder} held {_what(lease)}.")


def _render(holding: Holding) -> str:
    holders = ", ".join(dict.fromkeys(lease.holder for lease in holding.leases)) or "nobody"
    whole = "all of " if holding.overlapping and not holding.leases else ""
    lines = [strong(f"At {instant(holding.at)} (seq {holding.seq}), {holders} held {whole}{holding.resource}.")]
    for lease in holding.leases:
        lines += _lease(lease)
    if holding.overlapping:
        lines += ["", f"Read as a pattern, it overlaps {holding.overlapping_count} more:"]
        lines += [printable(f"  {lease.holder} held {_what(lease)}") for lease in holding.overlapping]
        lines += ["  and others"] if holding.overlapping_count > len(holding.overlapping) else []
    if holding.at_time:
        lines += _record(holding.at_claim, holding.at_time, holding.seq)
    elif holding.resource.startswith("thread:"):
        lines.append("The thread had not been posted yet.")
    return "\n".join(lines)


def _what(lease: Lease) -> str:
    return ", ".join(lease.resources) + (f" in {lease.repository}" if lease.repository else "")


def _lease(lease: Lease) -> list[str]:
    return [
        printable(f"{lease.holder}: {lease.mode} lease {lease.id} on {_what(lease)}, fence {lease.fence}."),
        f"Taken at {local(lease.granted_at)}, and then due to expire at {local(lease.expires_at)}.",
        *render_status(lease.status),
    ]


def _record(at_claim: Thread | None, at_time: Thread, seq: int) -> list[str]:
    """The thread as its holder found it, and then only what was added."""
    first = at_claim or at_time
    lines = ["", strong("On record when it was claimed" if at_claim else f"On record then ({at_time.state})")]
    lines += [one_line(first.label)] if first.title else []
    lines += _message(first.post, "posted") + _replies(first, first.reply_count, seq)
    if not at_claim:
        return lines + render_status(at_time.status)
    lines += render_status(at_claim.status)
    added = _replies(at_time, at_time.reply_count - at_claim.reply_count, seq)
    return [*lines, "", strong(f"Added by that time ({at_time.state})"), *(added or ["No reply."])]


def _replies(thread: Thread, count: int, seq: int) -> list[str]:
    """The last `count` replies, as far as the answer holds them. It holds the newest first."""
    shown = thread.replies.items[:count]
    left_out = printable(f"{count - len(shown)} earlier replies: passdown show {thread.id} --as-of {seq}")
    lines = [left_out] if count > len(shown) else []
    return lines + [line for reply in reversed(shown) for line in _message(reply, "replied")]


def _message(message: Message, verb: str) -> list[str]:
    heading = faint(f"{message.author} {verb} at {local(message.at)}")
    return [heading + (" [since withdrawn]" if message.withdrawn else ""), *filter(None, [quoted(message.body or "")])]
