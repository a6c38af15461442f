"""Writing: `post`, `reply` and `check`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from passdown.cli.commands.artifacts import publish_for, publishable_file
from passdown.cli.commands.evidence.citing import LocalRuns, cite, cited
from passdown.cli.support import options, plans
from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.cli.support.inputs import draft_kept, keep_draft, names_a_file, read_body, read_json, read_text
from passdown.cli.support.layout import strong
from passdown.cli.support.local_leases import LocalLeases
from passdown.client.api.threads import DEFAULT_TOPIC
from passdown.wire.threads import Posted
from passdown_domain.rubric.document import Kind
from passdown_domain.rubric.verdict import Finding, RubricRejected, Verdict
from passdown_domain.text import one_line

_text = options.together(
    click.argument("text", required=False),
    click.option("-f", "--file", metavar="FILE", help="Read the text from a file, or with - from standard input."),
    click.option("--fields", metavar="FILE", help="Write in fields instead: a JSON object, in any language."),
    cite,
)
_heading = options.together(
    click.option("--title"),
    click.option("-k", "--keywords", "--keyword", metavar="WORDS", multiple=True, help="Separate them with commas."),
)


@command()
@_text
@_heading
@click.option("--topic", default=DEFAULT_TOPIC, show_default=True)
@click.option("--supersedes", metavar="THREAD", help="An earlier handoff that this one replaces.")
@click.option("--artifact", metavar="FILE", help="Publish this file as the long form of the post.")
@click.option("--attach", is_flag=True, help="Attach the long note in --file, and post a summary of it.")
@plans.flags
def post(
    context: CommandContext,
    text: str | None,
    file: str | None,
    fields: str | None,
    cites: tuple[str, ...],
    keywords: tuple[str, ...],
    artifact: str | None,
    attach: bool,
    paths: tuple[str, ...],
    repository: str | None,
    **rest: Any,
) -> None:
    """Hand unfinished work over to someone else. With no text, a template opens in your editor.

    \b
      passdown post --file note.md --title "Retry storm in billing" -k billing,retry
      passdown post --file HANDOFF.md --attach

    This starts a new thread. To hand over a thread that you hold, use `passdown reply` and then `passdown release`.

    --attach publishes the whole file, with the commit that you are at. The post is then a summary of the file, unless
    you give your own as TEXT or --fields.
    """
    long_form: bytes | None = None
    if attach:
        if artifact:
            raise click.UsageError("Give --attach or --artifact, not both.")
        draft, long_form, rest["title"] = _attached(context, text, file, fields, keywords, rest["topic"], rest["title"])
    else:
        draft = _draft(text, file, fields, "post")
    drawn = attach and not (fields or (text and file))
    with draft_kept(draft), _advised(drawn):
        content = {**_content(draft, cited(context, cites)), "keywords": options.words(keywords)}
        content |= plans.placed(paths, repository)
        long_form = publishable_file(artifact) if artifact else long_form
        digest = publish_for(context, long_form, content | rest) if long_form else None
        posted = context.client.post(**content, artifact=digest, **rest)
    context.show(posted, lambda _: _posted(f"Posted {posted.id}", posted))
    plans.warn(context, posted.warnings)


@command()
@click.argument("thread")
@_text
@click.option("--lease", metavar="ID", help="Write under this lease. [default: this working copy's on the thread]")
@click.option("--no-lease", is_flag=True, help="Reply as anyone may, under no lease.")
def reply(
    context: CommandContext,
    thread: str,
    text: str | None,
    file: str | None,
    fields: str | None,
    cites: tuple[str, ...],
    lease: str | None,
    no_lease: bool,
) -> None:
    """Reply to a thread with your progress, or with what you lack.

    \b
      passdown reply th_3f9c --file progress.md
    """
    if lease and no_lease:
        raise click.UsageError("Give --lease or --no-lease, not both.")
    draft = _draft(text, file, fields, "reply")
    with draft_kept(draft):
        local_leases = LocalLeases(context.client)
        lease_id = local_leases.choose(lease) if lease else None if no_lease else local_leases.on_thread(thread)
        content = _content(draft, cited(context, cites, offer=True))
        with local_leases.watching(lease_id, "To reply without the lease, add --no-lease."):
            posted = context.client.reply(thread, **content, lease=lease_id)
    context.show(posted, lambda _: _posted(f"Replied as {posted.id}", posted))


@command()
@_text
@_heading
@click.option("--topic", help=f"[default: the thread's, or {DEFAULT_TOPIC}]")
@click.option("--thread", metavar="THREAD", help="Judge it as a reply to this thread.")
@click.option("--parent", metavar="FILE", help="Judge it as a reply to the text in this file.")
@click.option("--attach", is_flag=True, help="Judge the summary that `post --attach` would make of --file.")
def check(
    context: CommandContext,
    text: str | None,
    file: str | None,
    fields: str | None,
    cites: tuple[str, ...],
    keywords: tuple[str, ...],
    parent: str | None,
    attach: bool,
    **rest: Any,
) -> None:
    """Check a draft against the rubric. Nothing is stored. The exit status is 1 if the verdict is to reject it.

    \b
      passdown check --file note.md
      passdown check --file progress.md --thread th_3f9c
    """
    if parent and rest["thread"]:
        raise click.UsageError("Give --thread or --parent, not both.")
    rest["parent_body"] = read_text(parent) if parent else None
    if not attach:
        draft = _draft(text, file, fields, "reply" if parent or rest["thread"] else "post")
    elif parent or rest["thread"]:
        raise click.UsageError("--attach is for a post, so it cannot go with --thread or --parent.")
    else:
        topic = rest["topic"] or DEFAULT_TOPIC
        draft, _, rest["title"] = _attached(context, text, file, fields, keywords, topic, rest["title"])
    from_editor = text is None and file is None and fields is None and sys.stdin.isatty()
    if from_editor:
        context.note(keep_draft(draft))
    content = _content(draft, LocalRuns(context.client, context.note).resolved(options.words(cites)))
    verdict = context.client.check(**content, keywords=options.words(keywords), **rest)
    context.show(verdict, render_verdict)
    sys.exit(FAILED if verdict.outcome == "reject" else 0)


def render_verdict(verdict: Verdict) -> str:
    heading = strong(f"{verdict.outcome.capitalize()}: {_words(verdict)}, judged by {verdict.judge}")
    return "\n".join([heading, *map(_finding, verdict.findings), *_fallback(verdict)])


def _words(verdict: Verdict) -> str:
    return "1 word" if verdict.words == 1 else f"{verdict.words:,} words"


def _fallback(verdict: Verdict) -> list[str]:
    return [one_line(verdict.fallback)] if verdict.fallback else []


def _finding(finding: Finding) -> str:
    rule = "" if finding.rule is None else f"Rule {finding.rule}: "
    fix = f"\n{'':13}{one_line(finding.fix)}" if finding.fix else ""
    return f"  {finding.status:<10} {rule}{one_line(finding.message)}{fix}"


def _posted(done: str, posted: Posted) -> str:
    advice = [_finding(each) for each in posted.verdict.findings if each.fix or each.status != "pass"]
    heading = f"{strong(done)} ({_words(posted.verdict)})."
    return "\n".join([heading, *(["Advice:", *advice] if advice else []), *_fallback(posted.verdict)])


def _attached(
    context: CommandContext,
    text: str | None,
    file: str | None,
    fields: str | None,
    keywords: tuple[str, ...],
    topic: str,
    title: str | None,
) -> tuple[str | dict[str, Any], bytes, str]:
    """The draft, the artifact and the title for `--attach`."""
    from passdown.cli.support.attaching import attachment, short_form

    if not file and text and names_a_file(text):
        text, file = None, text
    if not file:
        raise click.UsageError("--attach needs the note, as --file HANDOFF.md.")
    attached = attachment(file)
    title = title or attached.title
    for warning in attached.warnings:
        context.note(warning)
    if text or fields:
        return _draft(text, None, fields, "post"), attached.artifact, title
    return short_form(context.client, attached.note, topic, [title, *options.words(keywords)]), attached.artifact, title


@contextmanager
def _advised(drawn: bool) -> Iterator[None]:
    """`drawn` says that the post is an excerpt of an attached note."""
    try:
        yield
    except RubricRejected as refusal:
        if drawn:
            refusal.add_note(
                "The post was drawn from the note. Add what is missing to the note, or write the post yourself: "
                "`passdown post SUMMARY.md --file NOTE.md --attach`."
            )
        elif any(each.constraint == "max_words" and each.status == "fail" for each in refusal.verdict.findings):
            refusal.add_note("`passdown post --file NOTE.md --attach` publishes a long note under a short post.")
        raise


def _draft(text: str | None, file: str | None, fields: str | None, kind: Kind) -> str | dict[str, Any]:
    if fields and (text or file):
        raise click.UsageError("Give a text or --fields, not both.")
    return read_json(fields) if fields else read_body(text, file, kind)


def _content(draft: str | dict[str, Any], cites: list[str]) -> dict[str, Any]:
    return {"body" if isinstance(draft, str) else "fields": draft, "cites": cites}
