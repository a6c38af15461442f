"""Values as a page shows them."""

import json
from datetime import datetime
from itertools import pairwise
from urllib.parse import parse_qsl, quote, urlencode

from markupsafe import Markup

from passdown_domain.leases.resources import thread_of

# times.js has the same units, for the spans that it keeps up to date.
_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def span(seconds: float) -> str:
    """The largest unit, and the next too where the first alone would be rough."""
    left = max(0, int(seconds))
    for (unit, size), (finer, finer_size) in pairwise(_UNITS):
        if left >= size:
            rest = left % size // finer_size
            return f"{left // size}{unit} {rest}{finer}" if rest and left < 10 * size else f"{left // size}{unit}"
    return f"{left}s"


def instant(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ").zfill(27)


def when(moment: datetime, style: str = "minute") -> Markup:
    """In UTC, until a script puts it in the viewer's zone."""
    text = moment.strftime("%Y-%m-%d %H:%M UTC" if style == "minute" else "%Y-%m-%d %H:%M:%S UTC")
    return _time(moment, style, text)


def ago(moment: datetime, now: datetime) -> Markup:
    return _time(moment, "ago", f"{span((now - moment).total_seconds())} ago")


def left(moment: datetime, now: datetime) -> Markup:
    return _time(moment, "left", f"{span((moment - now).total_seconds())} left")


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def words(name: str) -> str:
    """A name from the API as a label."""
    return name.replace("_", " ").capitalize()


def pretty(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def url(*segments: str, **query: object) -> str:
    """A page's address. Parameters without a value are left out."""
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def at_moment(address: str, seq: int | None) -> str:
    """The same page with the same filters, after another event or now. A cursor holds only for its own moment."""
    path, _, query = address.partition("?")
    kept = [(name, value) for name, value in parse_qsl(query) if name not in ("as_of", "cursor")]
    return f"{path}?{urlencode(kept if seq is None else [*kept, ('as_of', seq)])}".removesuffix("?")


def page_of(subject: str) -> str | None:
    """The page of an event's subject or a lease's resource, if it has one."""
    kind, _, name = subject.partition(":")
    if thread_id := thread_of(subject):
        return url("threads", thread_id)
    return url("evidence", name) if kind == "apparatus" else None


def _time(moment: datetime, style: str, text: str) -> Markup:
    # HTML allows a time no finer than milliseconds.
    return Markup('<time datetime="{}Z" data-as="{}">{}</time>').format(instant(moment)[:-4], style, text)
