"""Showing how far a long command has come, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from passdown.wire.audit.archive import Progress

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 5.0


@contextmanager
def progress(doing: str, unit: str = "events") -> Iterator["Progress"]:
    """A terminal gets one line that is redrawn, and anything else a line every few seconds."""
    terminal = sys.stderr.isatty()
    pause, redraw = (_TERMINAL_SECONDS, "\r\x1b[K") if terminal else (_LOG_SECONDS, "")
    due = time.monotonic() + pause

    def show(done: int, total: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + pause
            click.echo(f"{redraw}{doing}: {done:,} of {total:,} {unit}", err=True, nl=not terminal)

    try:
        yield show
    finally:
        click.echo(redraw, err=True, nl=False)
