"""Times and lengths of time as people type them. A time without an offset is in the local zone."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import click

from passdown_domain.clock import read_time

_UNITS = {
    name: size
    for size, names in (
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86400, "d day days"),
        (604800, "w week weeks"),
    )
    for name in names.split()
}
_PART = r"(\d{1,9}(?:\.\d+)?|an?\b) ?([a-z]+) ?"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = re.compile(rf"\b(?:today|yesterday|tomorrow|{'|'.join(_WEEKDAYS)}|\d{{4}}[-/]\d\d?[-/]\d\d?)\b,?")
_CLOCK = re.compile(r"(?:at )?(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt|[-+][\d:]+)?")
_NAMED_TIMES = {"": "0:00", "midnight": "0:00", "noon": "12:00"}


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `90s`, `1h30m` or `2 hours`."""
    text = " ".join(text.lower().split())
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
        return float(text)
    parts = re.findall(_PART, text)
    if not re.fullmatch(f"(?:{_PART})+", text) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("is not a length of time. Write it as 90s, 10m, 1h30m or 2d")
    return sum((1 if count.startswith("a") else float(count)) * _UNITS[unit] for count, unit in parts)


def parse_when(text: str, now: datetime, ahead: bool = False) -> datetime:
    """An instant, from `14:05`, `yesterday 2pm`, `2h ago`, `in 2h` or a date.

    What recurs means its latest occurrence, or with `ahead` its next one.
    """
    text = " ".join(text.lower().split()).strip("\"'")
    if text == "now":
        return now
    if text.endswith(" ago"):
        return now.astimezone(UTC) - timedelta(seconds=parse_duration(text.removesuffix(" ago")))
    if text.startswith("in ") or (ahead and re.fullmatch(r"(\d+ ?[smhdw])+", text)):
        return now.astimezone(UTC) + timedelta(seconds=parse_duration(text.removeprefix("in ")))
    day, rest = _DAY.search(text), _DAY.sub("", text, 1).strip()
    clock = _CLOCK.fullmatch(_NAMED_TIMES.get(rest.removeprefix("at "), rest))
    if text and clock and (clock[2] or clock[4]):
        of_day = _time_of_day(*clock.groups(""))
        days = _days(day[0].rstrip(",") if day else None, now.astimezone(of_day.tzinfo).date())
        meant = [datetime.combine(each, of_day) for each in days]
    else:
        meant = [read_time(text)]
    instants = sorted(each for moment in meant for each in _occurrences(moment))
    if ahead:
        return min((each for each in instants if each > now), default=instants[-1])
    return max((each for each in instants if each <= now), default=instants[0])


def instant(moment: datetime) -> str:
    """A local time with its offset, which can be typed again and leaves no doubt."""
    return moment.astimezone().isoformat(" ", "seconds")


def _time_of_day(hour: str, minute: str, second: str, half: str, zone: str) -> time:
    if half and not 1 <= int(hour) <= 12:
        raise ValueError("has an hour that does not go with am or pm")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    return read_time(f"2000-01-01 {hours}:{minute or '00'}:{second or '00'}{zone}").timetz()


def _days(day: str | None, today: date) -> list[date]:
    if day and day[0].isdigit():
        return [read_time(day).date()]
    if day in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(day)) % 7
        return [today - timedelta(back + weeks * 7) for weeks in (-1, 0, 1)]
    ahead = {"yesterday": [-1], "today": [0], "tomorrow": [1], None: [-1, 0, 1]}[day]
    return [today + timedelta(days) for days in ahead]


def _occurrences(moment: datetime) -> list[datetime]:
    """When the clocks go back a time occurs twice. One that they skipped is read as if they had not yet moved."""
    if moment.tzinfo:
        return [moment]
    first, second = (datetime.fromtimestamp(moment.replace(fold=fold).timestamp(), UTC) for fold in (0, 1))
    return [first, second] if first < second else [first]


class _Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(str(value))
        except ValueError as error:
            self.fail(f"{value!r} {error}.", param, ctx)


class _When(click.ParamType[datetime | int]):
    name = "time"

    def __init__(self, or_seq: bool, echoed: bool = True, ahead: bool = False) -> None:
        self._or_seq, self._echoed, self._ahead = or_seq, echoed, ahead

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime | int:
        if self._or_seq and re.fullmatch(r"[0-9]{1,18}", value):
            return int(value)
        try:
            moment = parse_when(value, datetime.now(UTC), self._ahead)
            understood = instant(moment)
        except (ValueError, OverflowError):
            relative = "'tomorrow 14:05', 'in 2h'" if self._ahead else "'yesterday 14:05', '2h ago'"
            self.fail(
                f"{value!r} is not a time. Write it as 14:05, {relative} or '2026-03-01 14:05', with the year first.",
                param,
                ctx,
            )
        if param and self._echoed:
            click.echo(f"{param.opts[0]} is {understood}.", err=True)
        return moment


DURATION, WHEN, AS_OF = _Duration(), _When(or_seq=False), _When(or_seq=True)
AT = _When(or_seq=True, echoed=False)  # For a command whose answer states the instant.
AHEAD = _When(or_seq=False, ahead=True)
