"""Publishing, finding and resuming.

What reads a repository or an artifact is imported late, since every command loads this module.
"""

import hashlib
import sys
from typing import Any

import click

from passdown.cli.support.context import FAILED, CommandContext, command
from passdown.wire.artifacts import Candidate, Discovery
from passdown_domain.artifacts.candidates import DEFAULT_CANDIDATES, MAX_CANDIDATES, digest_named
from passdown_domain.artifacts.encoding import artifact_text
from passdown_domain.artifacts.fence import fence
from passdown_domain.errors import Invalid, PassdownError
from passdown_domain.text import one_line, printable

_WIDTH = 200
_NO_FILES_DIGEST = "0" * 64

_limit = click.option(
    "-n", "--limit", type=click.IntRange(1, MAX_CANDIDATES), default=DEFAULT_CANDIDATES, show_default=True
)


def _digest(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not digest_named(value):
        raise click.BadParameter("A SHA-256 is 64 hexadecimal digits.")
    return value and digest_named(value)


@command()
@click.argument("words", nargs=-1)
@_limit
def find(context: CommandContext, words: tuple[str, ...], limit: int) -> None:
    """Search threads and artifacts. With no words, list the newest.

    \b
      passdown find billing retry
      passdown find src/billing/errors.py --limit 20
    """
    context.show(context.client.discover(words, limit=limit), render_discovery)


@command()
@click.argument("words", metavar="[THREAD | DIGEST | FILE | - | WORDS...]", nargs=-1)
@click.option("--sha256", metavar="DIGEST", callback=_digest, help="Fail unless the artifact has this digest.")
@click.option("--full/--brief", default=None, help="Quote all of a long source, or none of it.")
@click.option("--target-repo", metavar="DIR", help="The repository to check for drift. [default: the one you are in]")
@_limit
def resume(
    context: CommandContext,
    words: tuple[str, ...],
    sha256: str | None,
    full: bool | None,
    target_repo: str | None,
    limit: int,
) -> None:
    """Summarize a handoff, and say what has changed since.

    \b
      passdown resume th_3f9c0a1b2d4e5f607182
      passdown resume HANDOFF.md --brief

    Given keywords, it lists candidates. It claims nothing, runs nothing and follows no link.
    """
    from passdown.cli.spec_handoff.text import orientation_text
    from passdown.cli.support.resuming import resume_published
    from passdown.cli.support.sources import Local, source_named
    from passdown.local import places
    from passdown.local import resume as locally
    from passdown_domain.artifacts.orientation import quoted_chars

    source, found = source_named(words, (), target_repo, sha256), None
    if source is None:
        context.show(context.client.discover(words, limit=limit), render_discovery)
    elif isinstance(source, Local):
        root = places.repository_root(target_repo, source.path)
        found = locally.resume(source.raw, source.label, root, sha256, quoted_chars(full))
        context.show(found, lambda each: printable(orientation_text(each)))
    else:
        resumed = resume_published(context.client, source, places.checkout(target_repo), sha256, full)
        context.show(resumed.as_json(), lambda _: resumed.as_text())
        found = resumed.long_form
    if found and found.drift.digest_matches is False:
        sys.exit(FAILED)


@command()
@click.argument("file")
def publish(context: CommandContext, file: str) -> None:
    """Publish a handoff file with no post. Everyone in the workspace can then read it.

    \b
      passdown publish HANDOFF.md
    """
    context.show(
        context.client.publish(publishable_file(file)),
        lambda done: printable(f"Published as event {done.seq}. To pick it up:\npassdown resume {done.sha256}"),
    )


@command()
@click.argument("digest", callback=_digest)
def fetch(context: CommandContext, digest: str) -> None:
    """Write a published artifact to standard output.

    \b
      passdown fetch DIGEST > HANDOFF.md
    """
    raw = context.client.artifact(digest)
    if hashlib.sha256(raw).hexdigest() != digest:
        raise PassdownError("The bytes that came do not have this digest. They were altered; tell the server's admin.")
    if context.as_json or sys.stdout.isatty():
        context.show({"sha256": digest, "file": raw}, lambda _: fence(artifact_text(raw, "The artifact"), "source"))
    else:
        click.echo(raw, nl=False)


def publish_for(context: CommandContext, raw: bytes, post: dict[str, Any]) -> str:
    """Publish the artifact of the post whose arguments are given, unless it would be refused. Returns its digest."""
    try:
        # The artifact is checked last, so a post with one that cannot exist meets any other refusal first.
        context.client.post(**post, artifact=_NO_FILES_DIGEST)
    except Invalid as refusal:
        if refusal.field != "artifact":
            raise
    return context.client.publish(raw).sha256


def publishable_file(file: str) -> bytes:
    """A file that holds a secret does not leave this machine."""
    from passdown.local.places import read_input
    from passdown_domain.artifacts.format import MAX_ARTIFACT_BYTES
    from passdown_domain.artifacts.orientation import publishable

    raw, label = read_input(file, MAX_ARTIFACT_BYTES)
    publishable(raw, label)
    return raw


def render_discovery(found: Discovery) -> str:
    if not found.candidates:
        return one_line(f"No match in {found.searched}. Try other words, or none to list the newest.")
    listed = "\n\n".join(_candidate(number, each) for number, each in enumerate(found.candidates, 1))
    more = [f"There are more. Add words, or list up to {MAX_CANDIDATES} with --limit."] if found.more else []
    return "\n".join([fence(listed, "metadata"), *more, "Which one do you want? Choose with: passdown resume ID"])


def _candidate(number: int, each: Candidate) -> str:
    state = f"superseded by {each.superseded_by}" if each.superseded_by else each.state or "artifact"
    facts = [state, *([f"held by {each.holder}"] if each.holder else []), f"by {each.author}", each.freshness.summary]
    lines = [f"{number}. {each.title}", each.id, " · ".join(facts), f"Matched: {'; '.join(each.match_reasons)}"]
    return "\n   ".join(one_line(line, _WIDTH) for line in lines)
