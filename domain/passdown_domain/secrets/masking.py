"""Hiding secrets in text that nobody can rewrite, such as a command's output."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from passdown_domain.secrets.scan import secrets_in

MASK = "***"

_SHORTEST_VALUE = 8  # A shorter one would also hide ordinary words.
_SECRET_NAME = (
    r"(?:[\w-]*[_-])?(?:[a-z]*password|pass(?:wd|phrase)?|secret|token|(?:api|access|secret|private)[_-]?key)"
)
_VARIABLE = re.compile(rf"(?i){_SECRET_NAME}|\w+_pwd")
_ARGUMENT = re.compile(rf"(?is)(?:{_SECRET_NAME})=(.+)")
_OPTION = re.compile(rf"(?i)--(?!no-){_SECRET_NAME}")
# A rule reads no more of a secret than it needs to know it.
_REST_OF_A_WORD = re.compile(r"[^\s\"'`]*")
_REST_OF_A_KEY = re.compile(r"(?s).*?(?:END [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,7}-*|Private-MAC: \w+|\Z)")


def given_secrets(words: Sequence[str], environment: Mapping[str, str]) -> set[str]:
    """The values that a command is given under a secret's name, as in `--password X` or `API_TOKEN=X`."""
    values = {value for name, value in environment.items() if _VARIABLE.fullmatch(name)}
    values |= {found[1] for word in words if (found := _ARGUMENT.fullmatch(word))}
    values |= {value for word, value in pairwise(words) if _OPTION.fullmatch(word) and value[:1] != "-"}
    return {line for value in values for line in value.splitlines() if len(line.strip()) >= _SHORTEST_VALUE}


def masked(text: str, known: Collection[str] = ()) -> str:
    """The text with `MASK` for each known value, and for all that the scan would refuse."""
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, MASK)
    while (hidden := _masked_once(text)) != text:
        text = hidden
    return text


def _masked_once(text: str) -> str:
    parts, at = list[str](), 0
    for kind, start, end in secrets_in(text):
        if start >= at:
            of_lines = kind == "private key" and not text.startswith("AGE-", start)
            rest = (_REST_OF_A_KEY if of_lines else _REST_OF_A_WORD).match(text, end)
            parts += text[at:start], MASK
            at = rest.end() if rest and kind != "password in a URL" else end
    return "".join([*parts, text[at:]])
