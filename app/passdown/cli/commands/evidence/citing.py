"""This working copy's runs: sending them, and citing the latest."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click
from msgspec.structs import asdict

from passdown import Client
from passdown.cli.commands.evidence.rendering import result
from passdown.cli.support import options
from passdown.cli.support.context import CommandContext
from passdown.cli.support.local_leases import working_copy
from passdown.local.runs.outbox import Outbox, Unsent, place_of
from passdown.local.runs.standing import judged_here
from passdown.wire.evidence.observations import NewRun, Observation
from passdown_domain.errors import Forbidden, Invalid, Malformed, NotFound, PassdownError, Refusal, TooLarge, invalid
from passdown_domain.secrets.scan import SecretDetected
from passdown_domain.text import one_line

LAST = "last"
_FOR_GOOD = (Forbidden, Invalid, Malformed, TooLarge, SecretDetected)

cite = click.option(
    "--cite",
    "cites",
    metavar="ID",
    multiple=True,
    help=f"An observation that supports this, or `{LAST}` for this working copy's latest run.",
)


class LocalRuns:
    def __init__(self, client: Client, note: Callable[[str], None]) -> None:
        self.client, self._note = client, note
        self._outbox, self._place = Outbox(client.url, client._token), place_of(working_copy())

    def record(self, key: str, run: NewRun) -> Observation:
        """Keep a run, and send it after any that wait. If that fails, the error has a note on where it is."""
        unsent = Unsent(key, self._place, run)
        try:
            self._outbox.keep(unsent)
        except OSError as error:
            self._note(f"The run could not be kept on this machine ({error.strerror}), so cite it by its id.")
            return self.client.record_run(**asdict(run), idempotency_key=key)
        try:
            self.send_waiting(but=key)
            return self._send(unsent)
        except PassdownError as error:
            if not isinstance(error, _FOR_GOOD):
                kept = self._outbox.file_of(unsent)
                error.add_note(f"It is kept in {kept}. The next attest, post, reply, status or submit sends it.")
            raise

    def send_waiting(self, but: str | None = None) -> None:
        for unsent in self._outbox.waiting():
            if unsent.key != but:
                try:
                    self._note(f"Sent the run of `{one_line(unsent.run.command, 60)}` as {self._send(unsent).id}.")
                except _FOR_GOOD as refusal:
                    self._note(" ".join([f"An earlier run was refused. {refusal}", *refusal.__notes__]))
                except Refusal as refusal:  # As from a server that is busy, or too old. Other work must go on.
                    self._note(f"An earlier run is still not recorded, and is kept. {refusal}")
                    return

    def resolved(self, cites: Sequence[str], *, finishing: bool = False) -> list[str]:
        """The ids, with that of the latest run for `last`.

        A write that is `finishing` ends the lease, so a warning that the run is outdated would come too late.
        """
        if LAST not in cites:
            return list(cites)
        self.send_waiting()
        latest = self._outbox.latest(self._place)
        if latest is None:
            raise invalid("cites", f"has `{LAST}`, but this working copy has no run. `passdown attest` records one.")
        if latest.id is None:
            raise invalid("cites", f"has `{LAST}`, but the server has not taken this working copy's latest run.")
        if finishing and (run := self.latest()) and run.applies_here is False:
            again = f"Run it again with `passdown attest`, or to cite it all the same give its id, {run.id}."
            raise invalid("cites", f"has `{LAST}`, but that run no longer applies here. {run.summary} {again}")
        return [latest.id if each == LAST else each for each in cites]

    def latest(self) -> Observation | None:
        """The latest run, with its standing here, unless it is withdrawn."""
        latest = self._outbox.latest(self._place)
        if latest and latest.id:
            with suppress(NotFound):
                [found] = judged_here([self.client.observation(latest.id)], Path.cwd(), self.client.observed_files)
                return None if found.withdrawn else found
        return None

    def _send(self, unsent: Unsent) -> Observation:
        try:
            recorded = self.client.record_run(**asdict(unsent.run), idempotency_key=unsent.key)
        except _FOR_GOOD as refusal:
            refusal.add_note(f"It is kept in {self._outbox.set_aside(unsent)}.")
            raise
        with suppress(OSError):  # It is then sent again, to no effect.
            self._outbox.sent(unsent, recorded.id)
        return recorded


def cited(
    context: CommandContext, typed: tuple[str, ...], *, offer: bool = False, finishing: bool = False
) -> list[str]:
    """The ids for a write's `cites`. With `offer`, a person is asked about the latest run, and a program is told."""
    runs = LocalRuns(context.client, context.note)
    runs.send_waiting()
    cites = runs.resolved(options.words(typed), finishing=finishing)
    if cites and (stale := runs.latest()) and stale.id in cites and stale.applies_here is False:
        context.note(_offered(stale))
    if offer and not cites and (latest := runs.latest()):
        if latest.applies_here is False or context.as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
            context.note(_offered(latest))
        elif click.confirm(f"{_described(latest)} Cite it?", default=True, err=True):
            return [latest.id]
    return cites


def _offered(latest: Observation) -> str:
    stale = "It no longer applies, so run it again with `passdown attest`."
    return f"{_described(latest)} {stale if latest.applies_here is False else f'To cite it, add --cite {LAST}.'}"


def _described(latest: Observation) -> str:
    assert latest.run is not None
    told = result(latest.run.exit_status, latest.run.duration_seconds)
    return f"This working copy's latest run is {latest.id}: `{one_line(latest.run.command or '', 60)}` {told}."
