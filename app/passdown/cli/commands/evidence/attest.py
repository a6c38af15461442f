"""Running a command, and recording what it did."""

import os
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import click
from msgspec.structs import replace

from passdown.cli.commands.evidence.citing import LocalRuns
from passdown.cli.commands.evidence.rendering import covered, result
from passdown.cli.commands.run import WithCommand, suggest_a_shell
from passdown.cli.support.context import CommandContext, command, print_json
from passdown.client.operations import new_key
from passdown.local.git import GitFailed, Repository
from passdown.local.runs.manifests import spelled, working_files
from passdown.local.runs.snapshots import take_snapshot
from passdown.wire.evidence.observations import NewRun
from passdown_domain.artifacts.drift import counted
from passdown_domain.errors import PassdownError
from passdown_domain.evidence.snapshots import NAME_MAX, NAMED_MAX, Manifest, differing
from passdown_domain.evidence.transcripts import assignments, command_line, output_tail
from passdown_domain.secrets.masking import given_secrets, masked
from passdown_domain.text import one_line

_STDOUT, _STDERR = 1, 2
_NAMED_IN_A_NOTE = 5
_MARK = "PASSDOWN_RUN"
# The shell reads none of the words. It runs a script without #!, and gives 126 or 127 for what cannot be run.
_SHELL = ("/bin/sh", "-c", 'exec "$@"', "passdown")


class _Attest(WithCommand):
    example = "passdown attest --path src -- pytest"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = "--" not in args  # The error is then about the missing `--`.
        return super().parse_args(ctx, args)


@command(cls=_Attest)
@click.option(
    "--path",
    "paths",
    metavar="PATH",
    multiple=True,
    help="A file, folder or pattern that the result depends on. [default: all that git does not ignore]",
)
def attest(context: CommandContext, words: list[str], paths: tuple[str, ...]) -> None:
    """Run a command, and record its result as evidence. The record names the files that it ran on.

    \b
      passdown attest --path src/billing --path tests/billing -- pytest tests/billing

    The exit status is the command's. With --json, its output goes to standard error.
    """
    if os.name != "posix":
        raise click.UsageError("`passdown attest` needs process groups. On Windows, use WSL.")
    if len(assignments(words)) == len(words):
        raise click.UsageError("There are only variables after --. Add the command to run.")
    runs, here, key = LocalRuns(context.client, context.note), Repository.around(Path.cwd()), new_key()
    files, before = take_snapshot(here, paths) if here or paths else (None, {})
    run = _carry_out(words, key, _STDERR if context.as_json else _STDOUT)
    if here and files:
        folder = None if here.folder == here.top else _sendable(spelled(here.folder.relative_to(here.top).as_posix()))
        run = replace(run, files=files, folder=folder, changed=_changed(context, here, files.paths, before))
    try:
        _record(context, runs, key, run)
        suggest_a_shell(context, words[len(assignments(words))], run.exit_status)
    except BrokenPipeError:  # Nobody reads on, and the status is still the command's.
        os._exit(run.exit_status)
    sys.exit(run.exit_status)


def _carry_out(words: list[str], key: str, stdout: int) -> NewRun:
    from passdown.local.runs.capture import Capture  # Only here, since these cannot be imported on Windows.
    from passdown.local.supervision import run_to_the_end

    variables = assignments(words)
    environment = os.environ | dict(each.split("=", 1) for each in variables) | {_MARK: key}
    capture = Capture(stdout, _STDERR)
    with capture.copying():
        started_at, began = datetime.now(UTC), time.monotonic()
        status = run_to_the_end([*_SHELL, *words[len(variables) :]], environment, _MARK, capture.outputs)
        duration = time.monotonic() - began
    known = given_secrets(words, os.environ)
    return NewRun(
        command=command_line(words, known),
        exit_status=status,
        started_at=started_at.isoformat(timespec="microseconds"),
        duration_seconds=round(duration, 3),
        output=output_tail(bytes(capture.tail), capture.truncated, known),
    )


def _changed(context: CommandContext, here: Repository, paths: tuple[str, ...], before: Manifest) -> tuple[str, ...]:
    try:
        with working_files(here.top, paths) as after:
            names = differing(before, after.manifest)
    except (GitFailed, OSError) as failure:
        context.note(f"Could not tell whether files changed during the run. {failure}")
        return ()
    return tuple(map(_sendable, names[:NAMED_MAX]))


def _sendable(name: str) -> str:
    return masked(name[:NAME_MAX])[:NAME_MAX]


def _record(context: CommandContext, runs: LocalRuns, key: str, run: NewRun) -> None:
    recorded, told = None, f"It {result(run.exit_status, run.duration_seconds)}, {covered(run.files)}."
    try:
        recorded = runs.record(key, run)
        context.note(f"Recorded {recorded.id}. {told} Cite it with --cite last.")
    except PassdownError as failure:
        context.note("\n".join([f"The run is not recorded. {told}", str(failure), *getattr(failure, "__notes__", ())]))
    if run.changed:
        shown = ", ".join(one_line(name) for name in run.changed[:_NAMED_IN_A_NOTE])
        count = counted(len(run.changed), "file") + " or more" * (len(run.changed) == NAMED_MAX)
        context.note(
            f"{count} changed during the run ({shown}{', …' * (len(run.changed) > _NAMED_IN_A_NOTE)}), so it does not "
            "apply to the files as they are now. Run it again, narrow --path, or have git ignore what it writes."
        )
    if context.as_json:
        print_json(recorded or {"id": None, "unsent": run})
