import os
import time
from datetime import datetime

import click
import pytest

from passdown.cli.support.times import WHEN, instant, parse_duration, parse_when

WEDNESDAY = "2026-03-04 15:00+01:00"


@pytest.fixture
def zone():
    def use(name):
        os.environ["TZ"] = name
        time.tzset()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        use("Europe/Berlin")
        yield use
    time.tzset()


def understood(typed, now=WEDNESDAY):
    return instant(parse_when(typed, datetime.fromisoformat(now)))


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            ["14:05", " 14.05 ", "2:05pm", "2:05 P.M.", "at 14:05", "today 14:05", "13:05Z", "13:05 UTC", "55m ago"],
            "2026-03-04 14:05:00",
        ),
        (["08:05-05:00", "18:35 +0530", "2026-03-04T13:05:00Z", "2026/3/4 2:05pm", "'14:05'"], "2026-03-04 14:05:00"),
        (["2026-03-04T14:05", "2026-03-04 14:05:00+01:00", "2026-03-04 13:05:00.250 UTC"], "2026-03-04 14:05:00"),
        (["yesterday 14:05", "Yesterday at 2:05pm", "14:05 yesterday", "Tuesday, 14:05"], "2026-03-03 14:05:00"),
        (["16:00", "4pm", "23h ago"], "2026-03-03 16:00:00"),
        (["today 16:00"], "2026-03-04 16:00:00"),
        (["wednesday 16:00"], "2026-02-25 16:00:00"),
        (["today", "midnight", "12am", "2026-03-04"], "2026-03-04 00:00:00"),
        (["noon", "12pm", "3 hours ago", "2h 60m ago"], "2026-03-04 12:00:00"),
        (["an hour ago"], "2026-03-04 14:00:00"),
        (["now"], "2026-03-04 15:00:00"),
    ],
)
def test_times_are_read_as_people_type_them(zone, spellings, expected):
    assert {typed: understood(typed) for typed in spellings} == dict.fromkeys(spellings, f"{expected}+01:00")


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "14",
        "25:00",
        "14:60",
        "13pm",
        "03/04/2026",
        "2026-02-30",
        "today today",
        "ago",
        "2 moons ago",
        "999999999 weeks ago",
    ],
)
def test_what_is_no_time_or_could_be_two_is_refused(zone, typed):
    with pytest.raises(click.BadParameter, match="is not a time"):
        WHEN.convert(typed, None, None)


@pytest.mark.parametrize(
    ("typed", "now", "expected"),
    [
        ("yesterday 14:05", "2026-03-29 15:00+02:00", "2026-03-28 14:05:00+01:00"),
        ("1d ago", "2026-03-29 15:00+02:00", "2026-03-28 14:00:00+01:00"),
        ("02:30", "2026-03-29 15:00+02:00", "2026-03-29 03:30:00+02:00"),
        ("02:30", "2026-10-25 15:00+01:00", "2026-10-25 02:30:00+01:00"),
        ("02:30", "2026-10-25 02:45+02:00", "2026-10-25 02:30:00+02:00"),
        ("02:30", "2026-10-25 02:15+01:00", "2026-10-25 02:30:00+02:00"),
        ("2026-07-01 14:05", "2026-12-01 12:00+01:00", "2026-07-01 14:05:00+02:00"),
    ],
)
def test_a_change_of_the_clocks_is_taken_into_account(zone, typed, now, expected):
    assert understood(typed, now) == expected


def test_a_day_is_the_local_one(zone):
    zone("Pacific/Kiritimati")
    assert understood("today 01:00") == "2026-03-05 01:00:00+14:00"
    zone("America/St_Johns")
    assert understood("yesterday") == "2026-03-03 00:00:00-03:30"


def test_lengths_of_time():
    assert {parse_duration(each) for each in ("5400", "90m", "1h30m", "1.5 Hours", "1h 30min")} == {5400}
    for typed in ("", "-5m", "5 parsecs", "nan", "1h30"):
        with pytest.raises(ValueError, match="not a length of time"):
            parse_duration(typed)
