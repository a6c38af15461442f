"""Topics and the policy."""

from typing import Any, get_args

import click
from msgspec import UNSET
from msgspec.structs import replace

from passdown.cli.support import options
from passdown.cli.support.context import CommandContext, command
from passdown.cli.support.inputs import read_json
from passdown.cli.support.layout import faint, listing, strong, table
from passdown.client.api.threads import DEFAULT_TOPIC
from passdown.wire.topics import Topic
from passdown_domain.rubric.document import Requirement, Rule
from passdown_domain.text import one_line, printable


@click.group()
def topic() -> None:
    """List, show and change topics: the rules for posts and replies."""


@command("list", group=topic)
@options.paged
def list_(context: CommandContext, **paging: Any) -> None:
    """List the topics."""
    page = options.fetch(context, context.client.topics, **paging)
    rows = (
        (
            each.topic,
            each.revision,
            "enforces" if each.enforces else "advises",
            ", ".join(each.done_requires),
            each.tagline,
        )
        for each in page.items
    )
    context.show(
        page,
        lambda _: listing(
            page, ("TOPIC", "REVISION", "RUBRIC", "DONE REQUIRES", "TAGLINE"), rows, "There are no more."
        ),
    )


@command(group=topic)
@click.argument("name", default=DEFAULT_TOPIC)
@click.option("--revision", type=int, help="An earlier revision.")
def show(context: CommandContext, name: str, revision: int | None) -> None:
    """Show a topic's rules. With --json, print the whole document, ready to edit and load."""
    document = context.client.topic(name, revision=revision, with_done_requires=True)
    context.show(replace(document, done_requires=document.done_requires or UNSET), _topic)


@command(group=topic)
@click.argument("file")
@click.option("--name", help="Load it as this topic. [default: the document's `topic`]")
def load(context: CommandContext, file: str, name: str | None) -> None:
    """Make a topic or its next revision from a JSON document, as an admin.

    \b
      passdown topic show --json > handoffs.json
      passdown topic load handoffs.json
    """
    document = read_json(file)
    name = name or document.get("topic")
    if not isinstance(name, str):
        raise click.UsageError("The document has no `topic`. Add one, or give --name.")
    if "revision" in document:
        _drop_digests(document)
    context.show(context.client.put_topic(name, document | {"topic": name}), _topic)


@command(group=topic)
@click.argument("name")
@click.argument("required", metavar="evidence|review|nothing...", nargs=-1, required=True)
def require(context: CommandContext, name: str, required: tuple[str, ...]) -> None:
    """Set what a topic's threads need before they are done. For admins.

    \b
      passdown topic require backlog evidence review
      passdown topic require backlog nothing

    With evidence, done and submit need a cited run that passed. With review, only an approval finishes a thread.
    """
    named = {word.lower() for word in options.words(required)}
    chosen = tuple(each for each in get_args(Requirement) if each in named)
    if named != (set(chosen) or {"nothing"}):
        raise click.UsageError("Give evidence, review or both, or else nothing.")
    defined = context.client.put_topic(name, replace(context.client.topic(name), done_requires=chosen))
    context.show(defined, lambda it: printable(f"On {it.topic}, done requires {' and '.join(chosen) or 'nothing'}."))


@command()
def policy(context: CommandContext) -> None:
    """Show the limits, and the rules that all topics share."""
    context.show(
        context.client.policy(),
        lambda it: "\n".join(
            [
                strong(f"Policy {it.version}"),
                *map(printable, it.posts),
                "",
                table(("LIMIT", "VALUE"), it.limits.items()),
            ]
        ),
    )


def _drop_digests(document: dict[str, Any]) -> None:
    """In what `show` printed, the digests are of the rules before they were edited. The server makes new ones."""
    for part in (document, document.get("replies")):
        if isinstance(part, dict) and isinstance(examples := part.get("calibration_examples"), dict):
            examples.pop("rules_sha256", None)


def _topic(document: Topic) -> str:
    rubric = "enforces" if document.enforces else "only advises"
    lines = [strong(f"{document.topic}, revision {document.revision} ({rubric})")]
    lines += [one_line(document.tagline)] if document.tagline else []
    lines += [f"Done requires {' and '.join(document.done_requires)}."] if document.done_requires else []
    for kind in ("post", "reply"):
        most = document.max_words_for(kind)
        lines += ["", f"A {kind}{f' (at most {most} words)' if most else ''}:"]
        lines += [_rule(rule, document.checks_for(kind, rule)) for rule in document.rules_for(kind)] or ["  (no rules)"]
        if kind == "post" and document.constraints and document.constraints.requires_citations:
            lines.append("  It needs a citation.")
    return "\n".join(lines)


def _rule(rule: Rule, checks: tuple[str, ...]) -> str:
    tested = f"checks: {', '.join(checks)}" if checks else "no check: only a model judge can decide it"
    return f"  {rule.id}. {one_line(rule.clause)} {faint(f'[{tested}]')}"
