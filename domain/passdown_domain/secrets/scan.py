"""Finding secrets in text before it enters a history that cannot be erased.

The rules are our own because the maintained scanners cost too much for every string of every request. On a
20-character string these rules took 1.5 µs. detect-secrets 1.5 took 32 µs, and quadratic time on some hostile
strings. Kingfisher 1.5 is linear, and faster than these rules on long texts, but took 23 µs, adds 35 MB of
native code, and spent 6 s compiling its rules at first start.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

import msgspec

from passdown_domain.errors import Refusal
from passdown_domain.secrets.rules import RULES, Rule
from passdown_domain.text import normal_text, one_line

# No rule but that for URLs matches anything shorter than `pwd=` and twelve characters.
_SHORTEST_CHARACTERS = 16
_SHOWN_PLACE_CHARACTERS = 200
_WINDOW_CHARACTERS, _LONGEST_MATCH = 800, 400
_JWT_START = re.compile("eyJ")

# A place is its last step and the place before it, so that only a refusal pays for spelling it out.
_Place = tuple[str, "_Place"] | None


class Found(NamedTuple):
    """The kind of a secret and where it starts. Lines and columns count from 1."""

    kind: str
    line: int
    column: int


class SecretDetected(Refusal):
    """The request holds what looks like a secret. The refusal says where, and never repeats it."""

    code = "secret_detected"
    status = 422
    field: str
    kind: str
    line: int
    column: int


def find_secret(text: str) -> Found | None:
    """The first secret in the text, found in time linear in its length."""
    if len(text) < _SHORTEST_CHARACTERS and "@" not in text:
        return None
    for kind, start, _ in secrets_in(text):
        before = normal_text(text[:start])
        return Found(kind, before.count("\n") + 1, len(before) - before.rfind("\n"))
    return None


def secrets_in(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind of each secret, its start, and the end of as much of it as its rule reads."""
    scanner, rule_of_group = _scanner()
    at = 0
    while match := _search(scanner, text, at):
        group = match.lastindex or 0
        rule, value = rule_of_group[group], match[group]
        if rule.confirm(match, value):
            yield rule.kind, *match.span(group if value else 0)
        # A real secret may start inside the match that was turned down.
        at = match.start() + 1


def _search(scanner: re.Pattern[str], text: str, at: int) -> re.Match[str] | None:
    """A search holds the GIL, so a long text is taken in windows. Each is followed by room for the longest match.

    Only a JSON Web Token may be longer, and is tried wherever one could start.
    """
    while (end := at + _WINDOW_CHARACTERS) + _LONGEST_MATCH < len(text):
        matches = [scanner.search(text, at, end + _LONGEST_MATCH)]
        matches += [scanner.match(text, each.start()) for each in _JWT_START.finditer(text, at, end + 2)]
        if found := [match for match in matches if match and match.start() < end]:
            return min(found, key=re.Match.start)
        at = end
    return scanner.search(text, at)


def refuse_secrets(value: object, field: str = "") -> None:
    """Raise `SecretDetected` for the first secret in a string, or anywhere in a collection or struct.

    `field` names the value itself. A dict's keys are scanned too, and each counts as its value's name.
    """
    if isinstance(value, str) and not find_secret(value):
        return
    # A stack of our own, because the sender chooses the depth.
    pending: list[tuple[object, str | None, _Place]] = [(value, None, None)]
    while pending:
        item, key, place = pending.pop()
        if not isinstance(item, str):
            pending += reversed(_parts(item, place))
        elif found := find_secret(item) or (key is not None and _find_by_name(key, item)):
            raise _refusal(found, field, place)


@cache
def _scanner() -> tuple[re.Pattern[str], dict[int, Rule]]:
    """All rules as one expression. It is compiled on first use, since clients import only the refusal."""
    branches = sorted(((start, rule) for rule in RULES for start in rule.starts), key=lambda pair: pair[0])
    pattern = re.compile(_trie([(start, rule.rest) for start, rule in branches]), re.ASCII)
    return pattern, {group: rule for group, (_, rule) in enumerate(branches, start=1)}


def _trie(branches: list[tuple[str, str]]) -> str:
    """Sorted literal starts and what follows each, joined so that a shared prefix is tested once."""
    choices: list[str] = []
    for first, sharing in groupby(branches, key=lambda branch: branch[0][:1]):
        tails = [(start[1:], rest) for start, rest in sharing]
        choices += [re.escape(first) + _trie(tails)] if first else [rest for _, rest in tails]
    return f"(?:{'|'.join(choices)})"


def _find_by_name(key: str, text: str) -> Found | None:
    """A text that only its key shows to be a secret, as in `{"password": ...}`."""
    named = find_secret(f'{key}="{text}')
    return named and Found(named.kind, 1, 1)


def _parts(whole: object, place: _Place) -> list[tuple[object, str | None, _Place]]:
    """Each part, its key if it is a dict's value, and its place."""
    parts: list[tuple[object, str | None, _Place]] = []
    if isinstance(whole, dict):
        for key, item in whole.items():
            # The key comes first and under the dict's own name, so a secret key is never part of a place.
            parts += (key, None, place), (item, str(key), (f".{key}", place))
    elif isinstance(whole, msgspec.Struct):
        for attribute, name in zip(whole.__struct_fields__, whole.__struct_encode_fields__, strict=True):
            parts.append((getattr(whole, attribute), None, (f".{name}", place)))
    elif isinstance(whole, (list, tuple, set, frozenset)):
        parts += ((item, None, (f"[{index}]", place)) for index, item in enumerate(whole))
    return parts


def _refusal(found: Found, field: str, place: _Place) -> SecretDetected:
    steps = []
    while place:
        step, place = place
        steps.append(step)
    field = one_line("".join([field, *reversed(steps)]).removeprefix("."), _SHOWN_PLACE_CHARACTERS)
    subject = f"`{field}`" if field else "The request"
    return SecretDetected(
        f"{subject} holds what looks like a secret ({found.kind}) at line {found.line}, "
        f"column {found.column}. History cannot be erased, so nothing was stored. Say where the secret is "
        "kept, or write a placeholder such as <token>, and send it again.",
        field=field,
        **found._asdict(),
    )
