"""Keyword search: the terms of a text, what a query asks for, and which terms answer which.

Text is tokenized here and never by a database, so every store gives the same results and no query has a
syntax.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from passdown_domain.errors import invalid
from passdown_domain.limits import limit

MAX_QUERY_CHARS = limit("search_query_chars", 1000)
MAX_TERM_CHARS = limit("search_term_chars", 100)
# A shorter term is a typo, or the start, of too many unrelated words.
MIN_LOOSE_CHARS = 4

Kinship = Literal["exact", "form", "typo"]

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose words are not reliably parted by spaces.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U000323af"
)
_RUNS = re.compile(f'([{_UNSPACED}]+)|([^{_UNSPACED}\\s,;"`()<>{{}}|、。「」“”«»\x00\ud800-\udfff]+)')
# The vowel signs of Indic scripts are not \w, yet belong to their words.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u200b-\u200f\ufe0f\ufeff]")
_PLAIN = str.maketrans("øØłŁđĐı’‘‐–—\\", "oOlLdDi''---/") | str.maketrans({"æ": "ae", "Æ": "Ae", "œ": "oe"})
_ENDINGS = (("", "s"), ("s", ""), ("y", "ies"), ("ies", "y"), ("x", "xes"), ("xes", "x"))
_CACHED_WORD_CHARS = 40
_COMMON = "a about an and are as at be by for from i in is it my not of on or our that the this to was we with"
COMMON_WORDS = frozenset(_COMMON.split())


class Query(NamedTuple):
    """Any one group may match. A group of several terms is an identifier's parts, and needs them all."""

    groups: tuple[tuple[str, ...], ...]

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for group in self.groups for term in group))


def terms(text: str, most: int | None = None) -> list[str]:
    """The distinct terms under which a text is found: identifiers and paths count whole and in parts."""
    words = dict.fromkeys(text.split())
    found = [(_cached_terms if len(word) <= _CACHED_WORD_CHARS else _word_terms)(word) for word in words]
    return list(dict.fromkeys(chain.from_iterable(found)))[:most]


def _word_terms(text: str) -> tuple[str, ...]:
    if text.isascii() and text.isalpha() and text[1:].islower():
        return (text.lower()[:MAX_TERM_CHARS],)
    found: list[str] = []
    for unspaced, word in _runs(text):
        if unspaced:
            found += [*unspaced, *_pairs(unspaced)]
        else:
            found += [*_wholes(word), *_WORD.findall(word.casefold()), *_parts(word)]
    return tuple(dict.fromkeys(term[:MAX_TERM_CHARS] for term in found))


_cached_terms = lru_cache(2**15)(_word_terms)


def is_word(term: str) -> bool:
    return term.isalnum() or _WORD.fullmatch(term) is not None


def parse_query(text: str, field: str = "keywords") -> Query:
    """Read any text as a query. Common words count only where there is no other."""
    if len(text) > MAX_QUERY_CHARS:
        raise invalid(field, f"is longer than {MAX_QUERY_CHARS:,} characters. Give a few words.")
    groups: list[list[str]] = []
    for unspaced, word in _runs(text):
        if unspaced:
            groups += [[pair] for pair in _pairs(unspaced) or [unspaced]]
            continue
        word = word.removesuffix("'s")
        groups += [[whole] for whole in _wholes(word)]
        if len(parts := _parts(word)) > 1:
            groups.append(parts)
    cut = [tuple(term[:MAX_TERM_CHARS] for term in group) for group in groups]
    telling = [group for group in cut if not COMMON_WORDS.issuperset(group) and _WORD.search(group[0])]
    return Query(tuple(dict.fromkeys(telling or cut)))


def typos_of(term: str) -> set[str]:
    """What may be a typo apart from the term, by an English letter, a joiner or a letter of the term's own script."""
    if len(term) < MIN_LOOSE_CHARS:
        return set()
    pages = {ord(char) & ~127 for char in term if not char.isascii()}
    script = [char for page in pages for char in map(chr, range(page, page + 128)) if terms(char) == [char]]
    alphabet = ["", *"abcdefghijklmnopqrstuvwxyz-_./'", *filter(is_word, script)]
    splits = [(term[:at], term[at:]) for at in range(len(term) + 1)]
    typos = {start + char + rest for start, end in splits for char in alphabet for rest in (end, end[1:])}
    return typos.union(start + end[1::-1] + end[2:] for start, end in splits) - {term}


def word_forms(term: str) -> set[str]:
    """What may be the English plural or singular of a term."""
    if len(term) < 3 or not (term.isascii() and term.isalpha()):
        return set()
    forms = {term.removesuffix(old) + new for old, new in _ENDINGS if term.endswith(old)}
    return {form for form in forms if len(form) >= 3}


def kinship(wanted: str, found: str) -> Kinship | None:
    """How a document's term answers a query's: as itself, as a longer or inflected form, or by a typo."""
    if wanted == found:
        return "exact"
    if found[:2] == wanted[:2] and (
        (is_open_ended(wanted) and found.startswith(wanted)) or found in word_forms(wanted)
    ):
        return "form"
    if found in COMMON_WORDS:
        # Nearly every text has these, so `chat` as a typo of `that` would find them all.
        return None
    return "typo" if min(len(wanted), len(found)) >= MIN_LOOSE_CHARS and _one_typo_apart(wanted, found) else None


def is_open_ended(term: str) -> bool:
    """PAY-12 is not the start of PAY-123, but seven characters of a commit id do name the commit."""
    return len(term) >= MIN_LOOSE_CHARS and (not term[-1].isdigit() or (len(term) >= 7 and term.isalnum()))


def plain(text: str) -> str:
    """The text without accents or typographic forms. Composing again restores kana and Hangul."""
    if text.isascii():
        return text.replace("\\", "/")
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def _runs(text: str) -> Iterator[tuple[str, str]]:
    for word in text.split():
        yield from _RUNS.findall(plain(word))


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _wholes(word: str) -> list[str]:
    """The word less the punctuation around it (but C++ and C# keep theirs), and a path's file name."""
    folded = word.casefold()
    whole = folded.lstrip("'*_~[.:/#@$!?¿¡=+-").rstrip("'*_~].:/!?=-") or folded
    return [term for term in dict.fromkeys((whole, whole.rpartition("/")[2])) if term]


def _parts(word: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", word).casefold())


def _one_typo_apart(one: str, other: str) -> bool:
    """One character added, dropped or changed, or two swapped. Another number is not a typo."""
    shorter, longer = (one, other) if len(one) <= len(other) else (other, one)
    if len(longer) - len(shorter) > 1:
        return False
    at = next((at for at, char in enumerate(shorter) if char != longer[at]), len(shorter))
    if len(shorter) < len(longer):
        near = shorter[at:] == longer[at + 1 :]
    else:
        swapped = shorter[at : at + 2] == longer[at : at + 2][::-1] and shorter[at + 2 :] == longer[at + 2 :]
        near = swapped or shorter[at + 1 :] == longer[at + 1 :]
    return near and re.sub(r"\D", "", one) == re.sub(r"\D", "", other)
