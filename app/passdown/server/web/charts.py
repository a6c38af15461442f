"""The geometry of drawings. Places are percentages, so that a drawing fits any width and its text keeps its size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from passdown.server.features.threads.timelines import Tenure, Timeline
from passdown.wire.evidence.observations import Boundary, Observation

_BAR_LEAST = 1.5
_LABEL_ROOM = 11  # Where versions crowd closer than this, the list under the plot names them.
_TICKS = 4
_TICK_CHARACTERS = 14
_DAY = 86400
_BAR_SECONDS = (3600, _DAY, 2 * _DAY, 7 * _DAY)
_BARS_MAX = 24


class Scale:
    """Spreads values between two places. If they are all alike, they fall in the middle."""

    def __init__(self, values: Iterable[Fraction], start: float, end: float) -> None:
        values = list(values)
        self._least, self._range, self._start, self._end = min(values), max(values) - min(values), start, end

    def __call__(self, value: Fraction) -> float:
        share = float((value - self._least) / self._range) if self._range else 0.5
        return round(self._start + share * (self._end - self._start), 2)


class Lane(NamedTuple):
    """A lease ran from `start` to `end`, which is now if it is still valid."""

    tenure: Tenure
    start: float
    end: float


class Point(NamedTuple):
    observation: Observation
    value: str
    x: float
    y: float
    low: float
    high: float


class Line(NamedTuple):
    place: float
    label: str | None


class Plot(NamedTuple):
    quantity: str
    unit: str
    first: datetime
    last: datetime
    points: list[Point]
    ticks: list[Line]
    boundaries: list[Line]


class Interval(NamedTuple):
    low: float
    high: float
    threshold: float


class Bar(NamedTuple):
    x: float
    width: float
    height: float
    total: int


class Histogram(NamedTuple):
    """Each bar stands for so many `seconds`, and the last ends with the period."""

    seconds: int
    bars: list[Bar]


def histogram(moments: Iterable[datetime], since: datetime, until: datetime) -> Histogram:
    length = round((until - since).total_seconds())
    step = next((each for each in _BAR_SECONDS if length <= each * _BARS_MAX), None)
    step = step or ceil(length / _BARS_MAX / _DAY) * _DAY
    places = max(ceil(length / step), 1)
    counts = Counter(max(places - 1 - int((until - moment).total_seconds() // step), 0) for moment in moments)
    room, most = 100 / places, max(counts.values(), default=1)
    bars = [Bar((place + 0.15) * room, 0.7 * room, 86 * counts[place] / most, counts[place]) for place in range(places)]
    return Histogram(step, bars)


def lanes(timeline: Timeline) -> list[Lane]:
    leases = [tenure.lease for tenure in timeline.tenures]
    if not leases:
        return []
    first, last = leases[0].granted_at, leases[-1].ended_at or leases[-1].expires_at
    if leases[-1].active and len(leases) > 1 and timeline.at > first:
        # The time still to come gets a fifth of the width at most, or a week's lease would squeeze out the history.
        last = min(last, timeline.at + (timeline.at - first) / 4)
    x = Scale(map(_seconds, (first, last)), 0, 100)

    def place(moment: datetime) -> float:
        return min(max(x(_seconds(moment)), 0), 100)

    drawn = []
    for tenure, lease in zip(timeline.tenures, leases, strict=True):
        start = min(place(lease.granted_at), 100 - _BAR_LEAST)
        drawn.append(Lane(tenure, start, max(place(lease.ended_at or timeline.at), start + _BAR_LEAST)))
    return drawn


def plots(observed: Sequence[Observation], changes: Sequence[Boundary], latest: bool) -> list[Plot]:
    """One for each quantity and unit. Both lists are the oldest first; only the `latest` page shows later changes."""
    series: defaultdict[tuple[str, str], list[tuple[Observation, str, str]]] = defaultdict(list)
    for each in observed:
        if measured := each.measurement:
            series[measured.quantity, measured.unit].append((each, measured.value, measured.uncertainty or "0"))
        elif ends := each.endpoints:
            share = f"{float(Fraction(ends.after) / Fraction(ends.before)):.6f}"
            series["Separation after a calibration", "share of that before"].append((each, share, "0"))
    if not series:
        return []
    first, last = observed[0], observed[-1]
    before = [each for each in changes if each.seq < first.seq][-1:]
    within = [each for each in changes if each.seq > first.seq and (latest or each.seq < last.seq)]
    times = [*(each.observed_at for each in observed), *(each.at for each in within)]
    x = Scale(map(_seconds, times), 4, 88 if within and within[-1].seq > last.seq else 96)
    places = [0.0 for _ in before] + [x(_seconds(each.at)) for each in within]
    boundaries = [
        Line(place, each.certified_version if following - place >= _LABEL_ROOM else None)
        for place, following, each in zip(places, [*places[1:], 100], before + within, strict=False)
    ]
    return [
        Plot(*name, min(times), max(times), *_placed(values, x), boundaries) for name, values in sorted(series.items())
    ]


def against(interval: tuple[str, str], threshold: str) -> Interval:
    low, high, limit = map(Fraction, (*interval, threshold))
    x = Scale((low, high, limit), 15, 85)
    return Interval(x(low), x(high), x(limit))


def _placed(values: list[tuple[Observation, str, str]], x: Scale) -> tuple[list[Point], list[Line]]:
    reach = [Decimal(value) + sign * Decimal(margin) for _, value, margin in values for sign in (-1, 1)]
    ticks = _round_numbers(min(reach), max(reach))
    y = Scale(map(Fraction, ticks), 94, 14)
    points = [
        Point(
            each, value, x(_seconds(each.observed_at)), *(y(Fraction(value) + s * Fraction(margin)) for s in (0, -1, 1))
        )
        for each, value, margin in values
    ]
    return points, [Line(y(Fraction(tick)), _short(tick)) for tick in ticks]


def _round_numbers(least: Decimal, most: Decimal) -> list[Decimal]:
    """A few, evenly spaced, from at or below `least` to at or above `most`."""
    if least == most:
        return [least]
    rough = (most - least) / _TICKS
    step = next(each for times in (1, 2, 5, 10) if (each := Decimal(times).scaleb(rough.adjusted())) >= rough)
    first, last = (least / step).to_integral_value(ROUND_FLOOR), (most / step).to_integral_value(ROUND_CEILING)
    return [number * step for number in range(int(first), int(last) + 1)]


def _short(number: Decimal) -> str:
    """With every digit that counts, so that no two ticks read alike."""
    text = f"{number:,f}"
    return text if len(text) <= _TICK_CHARACTERS else min(text, f"{number.normalize():e}", key=len)


def _seconds(moment: datetime) -> Fraction:
    return Fraction(moment.timestamp())
