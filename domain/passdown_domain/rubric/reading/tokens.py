"""Splits a sentence into words, with a mark for each number (#), reference (@) and edge of a clause (/)."""

import re
from collections.abc import Sequence
from functools import lru_cache

NUMBER, REFERENCE, EDGE = "#", "@", "/"
# Most of any text is a few thousand short words, so what is worked out for one is kept.
CACHED_WORDS, CACHED_CHARACTERS = 4096, 40

_TOKEN = re.compile(
    r"`[^`\n]{1,200}`|->|=>|[,;:()=<>≤≥→—–|?]|(?<!\S)--?(?!\S)|(?:--|[/~.$€£#@])?\w(?:[\w'/.+^@-]|[,:](?=[\d/:]))*"
)
_NUMERIC = re.compile(r"[~$€£.]?\d[\d.,:/-]*[a-zµ]{0,4}")
_PLAIN = re.compile(r"[^\W\d_²³]+(?:['-][^\W\d_]+)*")
_CAMEL_CASE = re.compile("[a-z]{2}[A-Z]")
_MARKS = {
    **dict.fromkeys([*",;:()—–|-", "--"], (EDGE,)),
    **dict.fromkeys(["->", "=>", "→"], ("->",)),
    **dict.fromkeys("<>≤≥", ("<",)),
    "=": ("=",),
    "?": ("?",),
}
_ENDINGS = {"ll": "will", "ve": "have", "re": "are", "m": "am", "d": "would"}
_NEGATABLE = "do does did is are was were has have had could would should"
_SPELLED_OUT = {
    **_MARKS,
    **{verb + ending: (verb, "not") for verb in _NEGATABLE.split() for ending in ("n't", "nt")},
    **{f"{word}'s": (word, "is") for word in ("it", "that", "there", "here", "what", "he", "she")},
    **dict.fromkeys(["can't", "cant", "cannot"], ("can", "not")),
    **dict.fromkeys(["won't", "wont"], ("will", "not")),
    **dict.fromkeys(["e.g", "i.e"], (EDGE,)),
    "n/a": ("na",),
}


def tokenize(text: str) -> tuple[list[str], list[str]]:
    """The words and marks, between two edges; and the numbers and references as written."""
    words, specifics = [EDGE], []
    for written in _TOKEN.findall(text.replace("’", "'")):
        meant, specific = (_known_token if len(written) <= CACHED_CHARACTERS else _token)(written)
        words += meant
        if specific is not None:
            specifics.append(specific)
    words.append(EDGE)
    return words, specifics


def _token(written: str) -> tuple[Sequence[str], str | None]:
    token = written.lower().rstrip(".'") if len(written) > 1 else written.lower()
    if token in _SPELLED_OUT:
        return _SPELLED_OUT[token], None
    if _PLAIN.fullmatch(token) and not _CAMEL_CASE.search(written):
        word, _, ending = token.partition("'")
        words = (word.replace("-", "", 1) if word.startswith("re-") else word).split("-")
        return (*words, _ENDINGS[ending]) if ending in _ENDINGS else tuple(words), None
    return (NUMBER if _NUMERIC.fullmatch(token) else REFERENCE,), token.strip("`")


_known_token = lru_cache(CACHED_WORDS)(_token)


def word_set(text: str) -> frozenset[str]:
    """The words of a text, with each `word~` inflected."""
    return frozenset(form for word in text.split() for form in _forms(word))


def _forms(word: str) -> tuple[str, ...]:
    if not word.endswith("~"):
        return (word,)
    base = word[:-1]
    stem, doubled = base.removesuffix("e"), base + base[-1]
    if base.endswith("y"):
        return base, base + "s", base + "ed", base + "ing", base[:-1] + "ies", base[:-1] + "ied"
    return base, base + "s", stem + "es", stem + "ed", stem + "ing", doubled + "ed", doubled + "ing"
