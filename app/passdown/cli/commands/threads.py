"""Reading and tending threads."""

from typing import Any, get_args

import click
from msgspec.structs import replace

from passdown.cli.commands.evidence.observations import here
from passdown.cli.commands.evidence.rendering import render_citations
from passdown.cli.commands.leases import render_lease, render_status
from passdown.cli.support import options, plans
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.conversation import render_comment, render_conversation, render_entry
from passdown.cli.support.layout import faint, listing, local, overriding, quoted, strong
from passdown.cli.support.times import WHEN
from passdown.wire.common import PAGE_DEFAULT, PAGE_MAX, Page
from passdown.wire.conversation import TimelineEntry
from passdown.wire.threads import REPLIES_DEFAULT, Message, Thread, ThreadChanged
from passdown_domain import ids
from passdown_domain.text import one_line, printable
from passdown_domain.threads.state import ThreadState


@command("list")
@click.option("--topic")
@click.option("--state", type=click.Choice([*get_args(ThreadState), "waiting"]), help="Waiting is open and not ready.")
@click.option("--author", metavar="NAME")
@click.option("--holder", metavar="NAME")
@click.option("--ready/--not-ready", default=None, help="Only what `next` would offer, in its order, or the rest.")
@click.option("--in-review", is_flag=True, default=None, help="Only those that await a review.")
@click.option("--parent", metavar="THREAD", help="Only this thread's children.")
@click.option("-k", "--keyword")
@click.option("--since", type=WHEN, help="Only threads that changed from then on.")
@click.option("--source-id", help="The thread that had this id in another tracker.")
@options.as_of
@options.paged
def list_(context: CommandContext, **query: Any) -> None:
    """List threads, the newest first.

    \b
      passdown list --state open
      passdown list --holder bo --as-of 'yesterday 14:05'
    """
    if query["state"] == "waiting":
        if query["ready"]:
            raise click.UsageError("A thread that is waiting is not ready. Give --state waiting or --ready.")
        query |= {"state": "open", "ready": False}
    page = options.fetch(context, context.client.threads, order="asc" if query["ready"] else "desc", **query)
    rows = (
        (
            each.id,
            plans.standing(each),
            each.priority,
            each.holder,
            each.takeovers or None,
            each.author,
            local(each.posted_at)[:-3],
            one_line(each.label, 60),
        )
        for each in page.items
    )
    headings = ("THREAD", "STATE", "PRIORITY", "HOLDER", "TAKEOVERS", "AUTHOR", "POSTED", "TITLE")
    context.show(page, lambda _: listing(page, headings, rows, "No thread matches. `passdown post` starts one."))


@command()
@click.argument("thread")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, PAGE_MAX),
    help=f"How many entries. [default: {PAGE_DEFAULT}; with --json, {REPLIES_DEFAULT} replies and as many comments]",
)
@click.option("--cursor", help="Go on from an earlier page.")
@click.option("--latest", is_flag=True, help="Show the newest first.")
@options.as_of
def show(context: CommandContext, thread: str, latest: bool, limit: int | None, **query: Any) -> None:
    """Show a thread, with its holder and its history.

    \b
      passdown show th_3f9c --latest

    The id of a comment, a question or a submission shows just that.
    """
    if ids.is_comment(thread):
        return context.show(context.client.get_comment(thread), render_comment)
    query |= {
        "order": "desc" if latest else "asc",
        "limit": limit or (REPLIES_DEFAULT if context.as_json else PAGE_DEFAULT),
    }
    served = context.client.thread(thread, **query)
    shown = replace(served, evidence=here(context, served.evidence))
    return context.show(shown, lambda _: render_thread(shown, context.client.timeline(thread, **query)))


@command()
@click.argument("thread")
@click.option("--abandoned", is_flag=True, help="It is not worth pursuing, rather than done.")
@click.option("-m", "--note")
def close(context: CommandContext, thread: str, abandoned: bool, note: str | None) -> None:
    """Close a thread that nobody holds. For its author and admins.

    \b
      passdown close th_3f9c --abandoned --note 'The vendor fixed it.'
    """
    closed = context.client.close_thread(thread, "abandoned" if abandoned else "done", note)
    context.show(closed, _changed)
    plans.warn_of_parts_left(context, closed.id)


@command()
@click.argument("thread")
@click.option("-m", "--note")
def reopen(context: CommandContext, thread: str, note: str | None) -> None:
    """Reopen a blocked, done or abandoned thread. For its author, admins and whoever blocked it.

    \b
      passdown reopen th_3f9c
    """
    context.show(context.client.reopen_thread(thread, note), _changed)


@command()
@click.argument("what", metavar="ID|SEQ")
@click.option("--reason", help="Only auditors and admins see it.")
def withdraw(context: CommandContext, what: str, reason: str | None) -> None:
    """Hide a post, a reply, a comment, a run or an event's text. Auditors and admins still see it.

    \b
      passdown withdraw re_81d2 --reason 'It names a customer.'
      passdown withdraw qu_7c1e

    A question that is withdrawn is no longer open.
    """
    context.show(
        context.client.withdraw(int(what) if what.isascii() and what.isdecimal() and len(what) < 19 else what, reason),
        lambda _: "Withdrawn. The text stays in the database, so rotate any secret that it held.",
    )


def render_thread(thread: Thread, timeline: Page[TimelineEntry] | None = None) -> str:
    """Without a timeline, it shows the thread's page of replies."""
    post = thread.post
    lines = [strong(f"SUPERSEDED: go on with {thread.superseded_by}")] if thread.superseded_by else []
    facts = [thread.id, thread.state, f"topic {thread.topic}"]
    facts += [f"takeovers: {thread.takeovers}"] if thread.takeovers else []
    facts += [f"supersedes {thread.supersedes}"] if thread.supersedes else []
    facts += [one_line(f"from {thread.source_id}")] if thread.source_id else []
    lines += [strong(one_line(thread.label)), printable(" · ".join(facts))]
    lines += [render_lease(thread.lease)] if thread.lease else []
    submission = thread.conversation and thread.conversation.submission
    shown_elsewhere = (thread.lease and thread.lease.status) or (submission and submission.outcome == "approved")
    lines += [] if shown_elsewhere else render_status(thread.status)
    lines += render_conversation(thread.conversation)
    lines += plans.render_place(thread.plan)
    lines += _message(post, "posted")
    lines += [one_line(f"Keywords: {', '.join(thread.keywords)}")] if thread.keywords else []
    lines += [printable(f"Artifact: passdown resume {post.artifact}")] if post.artifact else []
    lines += _replies(thread) if timeline is None else _timeline(timeline)
    return "\n".join(lines + render_citations(thread.evidence))


def _timeline(page: Page[TimelineEntry]) -> list[str]:
    lines = [line for entry in page.items for line in ("", *render_entry(entry))]
    return lines + (["", printable(f"There is more: add --cursor {page.next}")] if page.next else [])


def _replies(thread: Thread) -> list[str]:
    lines = []
    for reply in thread.replies.items:
        lines += _message(reply, f"replied ({reply.id}{f', fence {reply.fence}' if reply.fence else ''})")
    if thread.replies.next:
        shown = f"{len(thread.replies.items)} of {thread.reply_count} replies are shown"
        lines += ["", printable(f"{shown}. For more, add --cursor {thread.replies.next}")]
    return lines


def _message(message: Message, verb: str) -> list[str]:
    heading = f"{message.author} {verb} at {local(message.at)}{' [withdrawn]' if message.withdrawn else ''}"
    return ["", faint(heading), *([] if message.body is None else [quoted(message.body)])]


def _changed(thread: ThreadChanged) -> str:
    return printable(f"Thread {thread.id} is {thread.state}{overriding(thread.overrides)}.")
