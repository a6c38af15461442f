"""Names of participants and workspaces, which must not be mistaken for one another."""

import re
import unicodedata
from collections.abc import Mapping

from passdown_domain.errors import Conflict, invalid
from passdown_domain.limits import limit

NAME_MAX = limit("name_max_characters", 64)

# Letters and marks that draw nothing: the grapheme joiner, variation selectors and Hangul fillers.
_INVISIBLE = ("GRAPHEME JOINER", "VARIATION SELECTOR", "FILLER", "VOWEL INHERENT")
_L_AMONG_CAPITALS = re.compile(r"(?<=[A-Z]{2})l|l(?=[A-Z]{2})")


class NameTaken(Conflict):
    """The name, or one that looks like it, is in use."""

    code = "name_taken"


def valid_name(typed: str, field: str = "name") -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.replace("’", "'").split()))
    if not 1 <= len(name) <= NAME_MAX:
        raise invalid(field, f"must have 1 to {NAME_MAX} characters.")
    if not name[0].isalnum() or not all(map(_allowed, name)):
        raise invalid(field, "must start with a letter or digit, and hold only those, spaces and . _ - @ + '")
    return name


def _allowed(character: str) -> bool:
    if any(part in unicodedata.name(character, "") for part in _INVISIBLE):
        return False
    return character in " ._-@+'" or unicodedata.category(character)[0] in "LMN"


def fold(text: str) -> str:
    """One spelling for all that differ only in case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", " ".join(text.split())).casefold())


def appearances(name: str, look_alikes: Mapping[int, str]) -> tuple[str, ...]:
    """The ways in which a name can be read. Two names that share one cannot both be taken.

    A capital can resemble another letter than its small form does, so there are several. An l among capitals passes
    for I, but names that differ in a small i and l stay distinct.
    """
    written = unicodedata.normalize("NFKC", name)
    readings = (written, fold(written), _L_AMONG_CAPITALS.sub("i", written).lower())
    return tuple(sorted({fold(each.translate(look_alikes)).replace("rn", "m") for each in readings}))
