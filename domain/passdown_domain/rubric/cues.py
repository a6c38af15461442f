"""Finds phrases in a sentence, in time linear in its length.

A lexicon is a text of phrases, separated by commas. Within a phrase:

    a|b    either word               fail~  the word, or it with -s, -ed or -ing
    #      a number                  @      a file, identifier, link or piece of code
    ..     up to four other words    /      the edge of a clause
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

NUMBER, REFERENCE, EDGE = "#", "@", "/"
_GAP_WORDS = 4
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
    "im": ("i", "am"),
    "ive": ("i", "have"),
    "thats": ("that", "is"),
    "let's": ("let", "us"),
    "n/a": ("na",),
    "w/": ("with",),
    "and/or": ("or",),
}

Name = TypeVar("Name")
_Phrase = tuple[frozenset[str] | None, ...]


def tokenize(text: str) -> tuple[list[str], list[str]]:
    """The words as phrases see them, between two edges; and the numbers and references as written."""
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


class Cues(Generic[Name]):
    """Named lexicons, indexed by the first two words of each phrase."""

    def __init__(self, lexicons: Mapping[Name, str]) -> None:
        self._starting_with: dict[str, list[tuple[Name, _Phrase]]] = defaultdict(list)
        self.vocabulary: set[str] = set()
        for name, lexicon in lexicons.items():
            for phrase in filter(str.strip, lexicon.split(",")):
                first, *rest = (None if s == ".." else word_set(s.replace("|", " ")) for s in phrase.split())
                for word in first or ():
                    self._starting_with[word].append((name, tuple(rest)))
                self.vocabulary.update(*filter(None, (first, *rest)))
        self._candidates = lru_cache(CACHED_WORDS)(self._starting)

    def find(self, words: Sequence[str]) -> Iterator[tuple[Name, int]]:
        """Each lexicon that matches, with the position at which it does, from left to right."""
        for position, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=True)):
            if word in self._starting_with:
                for name, rest in self._candidates(word, following if following in self.vocabulary else ""):
                    if not rest or _matches(rest, words, position + 1):
                        yield name, position

    def _starting(self, word: str, following: str) -> tuple[tuple[Name, _Phrase], ...]:
        phrases = self._starting_with[word]
        return tuple((name, rest) for name, rest in phrases if not rest or rest[0] is None or following in rest[0])


def _matches(phrase: _Phrase, words: Sequence[str], position: int) -> bool:
    for index, slot in enumerate(phrase):
        if slot is None:
            rest = phrase[index + 1 :]
            for start in range(position, min(position + _GAP_WORDS + 1, len(words))):
                if (not rest or rest[0] is None or words[start] in rest[0]) and _matches(rest, words, start):
                    return True
                if words[start] == EDGE:
                    break
            return False
        if position >= len(words) or words[position] not in slot:
            return False
        position += 1
    return True
