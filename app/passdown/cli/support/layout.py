"""Laying text out for a terminal."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import click
from rich.cells import cell_len

from passdown.wire.common import Page
from passdown_domain.text import one_line, printable
from passdown_domain.text import quoted as quoted
from passdown_domain.text import span as span


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. Each cell becomes one printable line."""
    cells = [list(headings), *([one_line("" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(headings))]
    lines = [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]
    return "\n".join([faint(lines[0]), *lines[1:]])


def listing(page: Page[Any], headings: Sequence[str], rows: Iterable[Sequence[object]], when_empty: str) -> str:
    """A page as a table, which says so if there is more."""
    more = f"\nThere is more: add --all, or --cursor {printable(page.next)}" if page.next else ""
    return table(headings, rows) + more if page.items else when_empty


def strong(text: str) -> str:
    return click.style(printable(text), bold=True)


def faint(text: str) -> str:
    return click.style(printable(text), dim=True)


def local(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def overriding(required: Sequence[str]) -> str:
    """What follows the news that an admin closed a thread, if its topic required more."""
    return f", as an admin's override of the required {' and '.join(required)}" if required else ""
