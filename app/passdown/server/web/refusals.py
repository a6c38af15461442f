"""Refusals are worded for callers of the API. Here they are put for a person at a page."""

import re
from collections.abc import Mapping
from datetime import datetime

from markupsafe import Markup, escape

from passdown.server.web import wording
from passdown_domain.errors import Refusal
from passdown_domain.ids import THREAD
from passdown_domain.text import printable

_LABELS = {"body": "The text", "to": "The name", "add_after": "After", "parent": "Part of", "ttl_seconds": "The length"}
_REWORDINGS = {
    r"is wrong: expected `str` of length <= (\d+)": r"is too long. It may have \1 characters",
    r"is wrong: expected `array` of length <= (\d+)": r"has too many entries. It may have \1",
    r"is wrong: expected [^.]* <= (\d+)(?:\.0)?": r"must be at most \1",
    r"is wrong: expected [^.]* >= (\d+)(?:\.0)?": r"must be at least \1",
    r"is wrong: expected (?:`int[^`]*`|a number), got `str`": "must be a number",
    r"is missing, and is required": "must be filled in",
    r"List the threads to find its id, which starts with th_": "Search for it by its title",
}
# What to do at a page, in place of the commands that the refusal names.
_REMEDIES = {
    "lease_held": "A comment with @ and their name reaches them.",
    "review_required": "Its holder submits it for review, and someone else approves it.",
    "evidence_required": "Record one in a working copy with `passdown attest -- COMMAND`, and cite its id.",
    "stale_submission": "Read the new submission, and decide on that.",
}
_FIELD = re.compile(r"^`(\w+)(\[\d+\])?`")
_COMMAND = re.compile(r"(?:`|: )passdown ")
_SPECIAL = re.compile(
    rf"`(?P<code>[^`]*)`|(?P<time>\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\dZ)|(?:[Tt]hread[ :])?(?P<id>{THREAD.pattern})"
)


def explained(refusal: Refusal, titles: Mapping[str, str] | None = None) -> Markup:
    """With times that a script puts in the viewer's zone, and the `titles` of threads in place of their ids."""
    text = _FIELD.sub(_label, refusal.detail)
    for pattern, plain in _REWORDINGS.items():
        text = re.sub(pattern, plain, text)
    if remedy := _REMEDIES.get(refusal.code):
        text = " ".join([*(each for each in re.split(r"(?<=\.) ", text) if not _COMMAND.search(each)), remedy])
    return marked_up(text, titles)


def marked_up(text: str, titles: Mapping[str, str] | None = None) -> Markup:
    """One of the server's own sentences."""
    text, parts, done = printable(text), [], 0
    for found in _SPECIAL.finditer(text):
        parts += [escape(text[done : found.start()]), _special(found, titles or {})]
        done = found.end()
    return Markup().join([*parts, text[done:]])


def _label(field: re.Match[str]) -> str:
    label = _LABELS.get(field[1], wording.words(field[1]))
    return f"One of the {label.lower()}" if field[2] and field[1] not in _LABELS else label


def _special(found: re.Match[str], titles: Mapping[str, str]) -> Markup:
    if found["code"] is not None:
        return Markup("<code>{}</code>").format(found["code"])
    if title := titles.get(found["id"]):
        return Markup('<a href="{}"><bdi>{}</bdi></a>').format(wording.url("threads", found["id"]), printable(title))
    try:
        return wording.when(datetime.fromisoformat(found["time"] or ""), "second")
    except ValueError:  # An id that names nothing, or what someone typed for a time.
        return escape(found[0])
