"""Commenting, asking and answering, submitting and reviewing."""

import sys
import time
from collections.abc import Callable
from typing import Any

import click

from passdown.cli.commands.evidence.citing import cite, cited
from passdown.cli.commands.leases import under_lease
from passdown.cli.support import options, plans
from passdown.cli.support.context import FAILED, HELD_OR_LOST, CommandContext, command
from passdown.cli.support.conversation import render_question
from passdown.cli.support.inputs import draft_kept, read_text
from passdown.cli.support.layout import listing, local, strong
from passdown.cli.support.local_leases import LocalLeases
from passdown.cli.support.times import DURATION
from passdown.wire.common import PAGE_MAX
from passdown.wire.conversation import Commented, Question
from passdown_domain import ids
from passdown_domain.errors import NotFound
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import LeaseLost
from passdown_domain.text import one_line, printable

_text = options.together(
    click.argument("text", required=False),
    click.option("-f", "--file", metavar="FILE", help="Read the text from a file, or with - from standard input."),
)
_wait = click.option(
    "--wait", type=DURATION, default=0, help="Wait this long for the answer, and keep your lease meanwhile."
)


@command()
@click.argument("thread")
@_text
def comment(context: CommandContext, thread: str, text: str | None, file: str | None) -> None:
    """Comment on a thread. The rubric does not apply, and @name notifies that participant.

    \b
      passdown comment th_3f9c '@bo can you release parse.py?'
    """
    said = _send(context, _read(text, file), lambda body: context.client.comment(thread, body))
    context.show(said, lambda _: _told(f"Commented as {said.id}.", said))


@command()
@click.argument("thread")
@_text
@click.option("--to", metavar="NAME", help="Who is told. Anyone may answer. [default: the thread's author]")
@click.option("-o", "--option", "suggested", metavar="TEXT", multiple=True, help="An answer to suggest.")
@_wait
def ask(
    context: CommandContext,
    thread: str,
    text: str | None,
    file: str | None,
    to: str | None,
    suggested: tuple[str, ...],
    wait: float,
) -> None:
    """Ask a question about a thread. The thread is not offered until it is answered.

    \b
      passdown ask th_3f9c 'Which currency do refunds use?' --to ada -o 'the order' -o EUR --wait 30m

    If the time runs out, the exit status is 1 and the question stays open. `passdown withdraw` takes it back.
    """
    asked = _send(context, _read(text, file), lambda body: context.client.ask(thread, body, to=to, options=suggested))
    if wait:
        context.note(f"Asked as {asked.id}. Waiting for the answer.")
        _await_answer(context, asked.id, asked.thread_id, wait)
    else:
        later = f"\nTo wait for the answer: passdown questions {asked.id} --wait 30m"
        context.show(asked, lambda _: _told(f"Asked as {asked.id}.", asked) + printable(later))


@command()
@click.argument("what", metavar="QUESTION")
@_text
def answer(context: CommandContext, what: str, text: str | None, file: str | None) -> None:
    """Answer a question. A thread's id will do, if just one is open on it.

    \b
      passdown answer qu_7c1e 'The order currency.'
    """
    said = _send(context, _read(text, file), lambda body: context.client.answer(_question_in(context, what), body))
    context.show(said, lambda _: _told(f"Answered as {said.id}.", said) + _standing(context, said))


@command()
@click.argument("what", metavar="[QUESTION|THREAD]", required=False)
@click.option("--to", metavar="NAME", help="Only those that are addressed to this participant.")
@click.option("--closed", is_flag=True, help="List those that are no longer open, the newest first.")
@_wait
@options.as_of
@options.paged
def questions(context: CommandContext, what: str | None, closed: bool, wait: float, **query: Any) -> None:
    """List the open questions, or show one with its answer.

    \b
      passdown questions --to ada
      passdown questions qu_7c1e --wait 30m
    """
    if wait and (not what or query["as_of"]):
        raise click.UsageError("--wait needs a question, and does not go with --as-of.")
    if what and (wait or ids.QUESTION.starts(what)):
        one = context.client.question(_question_in(context, what), as_of=query["as_of"])
        return _await_answer(context, one.id, one.thread_id, wait) if wait else context.show(one, _rendered)
    order = "desc" if closed else "asc"
    page = options.fetch(context, context.client.questions, thread=what, open=not closed, order=order, **query)
    rows = (
        (
            each.id,
            each.author,
            each.to,
            local(each.at)[:-3],
            one_line(each.label, 30),
            one_line(each.body or "(withdrawn)", 60),
        )
        for each in page.items
    )
    headings = ("QUESTION", "FROM", "TO", "ASKED", "THREAD", "TEXT")
    return context.show(page, lambda _: listing(page, headings, rows, "No question matches."))


@command()
@click.argument("lease", required=False)
@click.option("--to", metavar="NAME", help="Who is told. Anyone else may decide. [default: the thread's author]")
@click.option("-m", "--note", help="What the reviewer should know, such as the branch.")
@cite
def submit(
    context: CommandContext, lease: str | None, to: str | None, note: str | None, cites: tuple[str, ...]
) -> None:
    """Submit your thread for review. The lease ends, and the thread waits for a decision.

    \b
      passdown submit --to ada -m 'It is on the branch refunds.'

    LEASE is its id or its thread, and by default the one that this working copy took.
    """
    shown = cited(context, cites, offer=True, finishing=True)
    ended = under_lease(context, lease, lambda held: context.client.submit(held, note, to=to, cites=shown))
    if not (to or context.as_json or "@" in (note or "")):
        thread = context.client.thread(threads_of(ended.resources)[0], limit=1)
        if thread.author == ended.holder:
            context.note(f"Nobody is told, since the thread is your own: passdown comment {thread.id} '@NAME TEXT'")


@command()
@click.argument("what", metavar="SUBMISSION")
@click.argument("text", required=False)
def approve(context: CommandContext, what: str, text: str | None) -> None:
    """Approve a submission, which makes its thread done.

    \b
      passdown approve su_4d0b LGTM

    Name the submission that you read, and it is refused if the work has moved on. A thread's id stands for whichever
    submission awaits a decision now.
    """
    said = context.client.approve(what, text)
    plans.warn(context, said.warnings)
    context.show(said, lambda _: _decided(context, "Approved", said))


@command("request-changes")
@click.argument("what", metavar="SUBMISSION")
@_text
def request_changes(context: CommandContext, what: str, text: str | None, file: str | None) -> None:
    """Send a submission back. Whoever takes the thread next is shown why.

    \b
      passdown request-changes su_4d0b 'A refund of zero still divides by zero.'
    """
    said = _send(context, _read(text, file), lambda body: context.client.request_changes(what, body))
    context.show(said, lambda _: _decided(context, "Sent back", said))


def _read(text: str | None, file: str | None) -> str:
    """Unlike a post, a remark may well be just the name of a file, so an argument is never taken for one."""
    if text is not None and file is not None:
        raise click.UsageError("Give the text or --file, not both.")
    if text is None and file is None and sys.stdin.isatty():
        raise click.UsageError("There is no text. Give it as an argument, with --file, or on standard input.")
    return read_text(file or "-") if text in (None, "-") else text or ""


def _send(context: CommandContext, body: str, write: Callable[[str], Commented]) -> Commented:
    if not body.strip():
        raise click.UsageError("The text is empty.")
    with draft_kept(body):
        said = write(body)
    plans.warn(context, said.warnings)
    return said


def _told(done: str, said: Commented) -> str:
    return strong(done) + (printable(f" It mentions {', '.join(said.mentions)}.") if said.mentions else "")


def _decided(context: CommandContext, did: str, said: Commented) -> str:
    """One who named only the thread learns here which submission it was."""
    assert said.about is not None
    submission = context.client.get_comment(said.about)
    which = f"{did} {submission.id}, which {submission.author} submitted at {local(submission.at)}."
    return _told(printable(which), said) + _standing(context, said)


def _standing(context: CommandContext, said: Commented) -> str:
    thread = context.client.thread(said.thread_id, limit=1)
    state = "ready" if thread.ready else f"held by {thread.holder}" if thread.holder else plans.standing(thread)
    return printable(f" Thread {thread.id} is {state}.")


def _question_in(context: CommandContext, typed: str) -> str:
    if not ids.THREAD.starts(typed.removeprefix("thread:")):
        return typed
    found = context.client.questions(thread=typed, open=True).items
    if not found:
        raise NotFound(f"No question is open on {typed}. To say something there, use `passdown comment`.")
    if found[1:]:
        listed = "".join(f"\n  {each.id}  {one_line(each.body or '', 70)}" for each in found)
        raise click.UsageError(printable(f"Several questions are open on it. Name one:{listed}"))
    return found[0].id


def _await_answer(context: CommandContext, question_id: str, thread_id: str, seconds: float) -> None:
    """Keeps the caller's lease on the thread, and this working copy's others. Losing one does not end the wait."""
    until, lost = time.monotonic() + seconds, False
    while True:
        try:
            left = max(until - time.monotonic(), 0)
            question = context.client.wait_for_answer(question_id, left, keep=_kept(context, thread_id))
            break
        except LeaseLost as error:
            context.note(f"{error} The wait goes on.")
            lost = True
    context.show(question, _rendered)
    if question.answer is None:
        again = f"There is no answer yet. To go on waiting: passdown questions {question.id} --wait 30m"
        context.note(again if question.open else "No answer will come: it was withdrawn, or its thread is finished.")
    sys.exit(HELD_OR_LOST if lost else 0 if question.answer else FAILED)


def _kept(context: CommandContext, thread_id: str) -> list[str]:
    client = context.client
    here, mine = LocalLeases(client).ids(), client.each(client.leases, holder=client.whoami().name, limit=PAGE_MAX)
    return [lease.id for lease in mine if lease.id in here or f"thread:{thread_id}" in lease.resources]


def _rendered(question: Question) -> str:
    return "\n".join([one_line(f"On {question.thread_id}: {question.label}"), *render_question(question)])
