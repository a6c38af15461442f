"""Figures as Markdown tables, and ratios held against their targets."""

import statistics
import sys
from typing import NamedTuple


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def spread(values):
    """The median, with the lowest and the highest."""
    values = list(values)
    extent = f" ({figure(min(values))} to {figure(max(values))})" if len(values) > 1 else ""
    return figure(statistics.median(values)) + extent


def table(title, heading, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (heading, *rows)]
    print(f"\n{title}\n", lines[0], "|---" * len(heading) + "|", *lines[1:], sep="\n", flush=True)


def progress(text):
    print(text, file=sys.stderr, flush=True)


def ratios(ours, theirs, figure="rate"):
    """Round by round, since the machine's speed drifts and a round's runs share most of that."""
    return [getattr(one, figure) / getattr(other, figure) for one, other in zip(ours, theirs, strict=True)]


class Target(NamedTuple):
    """The median of `ratios` must reach `least` and not pass `most`."""

    measure: str
    ratios: list
    least: float | None = None
    most: float | None = None

    @property
    def met(self):
        return (self.least or 0) <= statistics.median(self.ratios) <= (self.most or float("inf"))

    @property
    def row(self):
        bound = f"at least {self.least:g}" if self.least else f"at most {self.most:g}"
        middle = statistics.median(self.ratios)
        narrowly = f" ({middle:.4f})" if figure(middle) == figure(self.least or self.most) else ""
        return self.measure, spread(self.ratios), bound, "met" if self.met else f"MISSED{narrowly}"
