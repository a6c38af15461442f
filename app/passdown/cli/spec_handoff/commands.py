"""The `spec-handoff` command, which needs no server."""

import io
import json
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
import msgspec

from passdown.cli.spec_handoff.text import discovery_text, orientation_text, receipt_text
from passdown.cli.support.sources import Local, is_piped, source_named
from passdown.local.create import create, input_fields
from passdown.local.discover import discover
from passdown.local.places import STANDARD_INPUT, checkout, read_input, repository_root, typed_ref
from passdown.local.resume import resume
from passdown_domain.artifacts.candidates import DEFAULT_CANDIDATES, MAX_CANDIDATES
from passdown_domain.artifacts.errors import reason_code
from passdown_domain.artifacts.orientation import Orientation, expected_digest, quoted_chars
from passdown_domain.artifacts.payload import MAX_INPUT_BYTES
from passdown_domain.errors import Invalid, PassdownError, Refusal
from passdown_domain.text import one_line, printable

Result = TypeVar("Result")

_target_repo = click.option("--target-repo", metavar="DIR", help="The repository. [default: the one you are in]")
_workspace = click.option("--workspace-slug", metavar="NAME", help="[default: the repository folder's name]")
_json = click.option("--json", "as_json", is_flag=True, help="Answer in JSON.")
_keywords = click.option("--keywords", metavar="WORDS", multiple=True, help="Any of them may match.")
_limit = click.option(
    "--limit",
    type=int,
    default=DEFAULT_CANDIDATES,
    metavar="N",
    help=f"How many candidates to list; {DEFAULT_CANDIDATES} by default, never over {MAX_CANDIDATES}.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="passdown")
def command() -> None:
    """Leave unfinished work in a file, find it again and resume from it safely.

    \b
      spec-handoff create notes.md
      spec-handoff discover billing retry
      spec-handoff resume FILE
    """


@command.command("create")
@click.argument("file", required=False)
@click.option("--input", "input_file", metavar="FILE", help="The same as FILE.")
@click.option("--title", help="[default: a note's first heading]")
@click.option("--summary", help="[default: a note's objective or first paragraph]")
@click.option("--keywords", "--keyword", metavar="A,B", multiple=True, help="[default: the title's words]")
@click.option("--focus", "--resume-focus", "resume_focus", help="What to do first. [default: a note's next step]")
@click.option("--ref", "--source-ref", "source_refs", metavar="PATH", multiple=True, help="A source; repeatable.")
@click.option("--freshness", multiple=True, help="What was true, and when; repeatable.")
@click.option("--limitation", "limitations", multiple=True, help="What was not checked; repeatable.")
@_target_repo
@_workspace
@_json
def create_command(
    file: str | None,
    input_file: str | None,
    target_repo: str | None,
    workspace_slug: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Write one new handoff from a Markdown note or JSON.

    \b
      spec-handoff create notes.md --keywords billing,retry --ref src/retry.py
      spec-handoff write --input handoff.json --target-repo . --json

    FILE may be - for standard input. Nothing is committed, pushed, stashed or published.
    """
    if file and input_file:
        raise click.UsageError("Give FILE or --input, not both.")
    if not (file or input_file or is_piped()):
        raise click.UsageError("Give a Markdown note or a JSON file, or pipe one in.")
    root = repository_root(target_repo)
    raw, label = read_input(file or input_file or STANDARD_INPUT, MAX_INPUT_BYTES)
    flags["keywords"] = [word.strip() for word in ",".join(flags["keywords"]).split(",") if word.strip()]
    flags["source_refs"] = [typed_ref(each, root) for each in flags["source_refs"]]
    fields = input_fields(raw, label, root) | {name: value for name, value in flags.items() if value}
    _show(create(fields, root, workspace_slug, _now()), receipt_text, as_json)


command.add_command(
    click.Command("write", callback=create_command.callback, params=create_command.params, help="The same as create.")
)


@command.command("discover")
@click.argument("words", nargs=-1)
@_keywords
@_limit
@_target_repo
@_workspace
@_json
def discover_command(
    words: Sequence[str],
    keywords: Sequence[str],
    limit: int,
    target_repo: str | None,
    workspace_slug: str | None,
    as_json: bool,
) -> None:
    """List the handoffs that match WORDS, or the newest.

    \b
      spec-handoff discover billing retry

    Only headers are read, and the choice is yours.
    """
    found = discover(repository_root(target_repo), workspace_slug, " ".join([*words, *keywords]), limit, _now())
    _show(found, discovery_text, as_json)


def _digest(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    try:
        return None if value is None else expected_digest(value)
    except Invalid as error:
        raise click.BadParameter(error.detail) from None


@command.command("resume")
@click.argument("words", metavar="[FILE | - | THREAD | DIGEST | WORDS...]", nargs=-1)
@click.option("--sha256", metavar="DIGEST", callback=_digest, help="Fail unless the source has this digest.")
@click.option("--full/--brief", default=None, help="Quote all of a long source, or none of it.")
@_keywords
@_limit
@_target_repo
@_workspace
@_json
@click.pass_context
def resume_command(
    context: click.Context, /, words: Sequence[str], sha256: str | None, full: bool | None, **options: Any
) -> None:
    """Summarize a handoff, and say what has changed since.

    \b
      spec-handoff resume notes.md
      spec-handoff resume th_3f9c0a1b2d4e5f607182

    Takes any Markdown file or standard input, or from a Passdown server a thread's id or a published digest.
    Given keywords, it only discovers. It runs nothing, follows no link and writes nothing.
    """
    target_repo, as_json = options["target_repo"], options["as_json"]
    source, found = source_named(words, options["keywords"], target_repo, sha256), None
    if source is None:
        context.invoke(discover_command, words=words, **options)
    elif isinstance(source, Local):
        found = resume(source.raw, source.label, repository_root(target_repo, source.path), sha256, quoted_chars(full))
        _show(found, orientation_text, as_json)
    else:
        found = _resume_published(source, target_repo, sha256, full, as_json)
    if found and found.drift.digest_matches is False:
        context.exit(1)


def _resume_published(
    name: str, target_repo: str | None, sha256: str | None, full: bool | None, as_json: bool
) -> Orientation | None:
    # Imported late, so that nothing else pays for a client.
    from passdown import Client
    from passdown.cli.support.context import UNREACHABLE
    from passdown.cli.support.prefixes import expanded
    from passdown.cli.support.resuming import resume_published
    from passdown.client.operations import Unreachable

    try:
        with Client(retry_seconds=5) as client:
            name = expanded({"thread": name}, lambda: client)["thread"]
            resumed = resume_published(client, name, checkout(target_repo), sha256, full)
    except Unreachable as error:
        _reject("server-unreachable", [str(error)], as_json)
        raise click.exceptions.Exit(UNREACHABLE) from None
    _show(resumed.as_json(), lambda _: resumed.as_text(), as_json)
    return resumed.long_form


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 0 done, 1 refused or failed, 2 wrong usage, 4 no server."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments))
        if sys.stdout:
            sys.stdout.flush()
        return status
    except OSError:
        # The output itself is closed or full. Python would try it again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _run(arguments: list[str]) -> int:
    as_json = "--json" in arguments
    try:
        return command.main(arguments, "spec-handoff", standalone_mode=False) or 0
    except click.UsageError as error:
        if as_json:
            _reject("invalid-arguments", [error.format_message()], as_json)
        else:
            error.show()
        return 2
    except Refusal as refusal:
        return _reject(reason_code(refusal), refusal.facts.get("errors") or [refusal.detail], as_json)
    except PassdownError as error:
        return _reject("handoff-artifact-error", [str(error)], as_json)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        return _reject("handoff-artifact-error", [f"{error.strerror or error}{place}."], as_json)
    except click.Abort:
        return 1


def _reject(code: str, errors: list[str], as_json: bool) -> int:
    if as_json:
        click.echo(_as_json({"status": "rejected", "reason_code": code, "errors": errors}))
    else:
        click.echo("\n".join(f"spec-handoff: {one_line(error)}" for error in errors), err=True)
    return 1


def _show(result: Result, as_text: Callable[[Result], str], as_json: bool) -> None:
    click.echo(_as_json(result) if as_json else printable(as_text(result)))


def _as_json(result: object) -> str:
    """JSON that is safe on a terminal too: what `printable` would spell out is written as an escape."""
    text = json.dumps(msgspec.to_builtins(result), ensure_ascii=False, indent=2)
    return re.sub("[^\n -~]", lambda c: c[0] if printable(c[0]) == c[0] else f"\\u{ord(c[0]):04x}", text)


def _now() -> int:
    return time.time_ns() // 1000
