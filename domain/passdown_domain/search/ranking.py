"""Ranking: `search` for documents held in memory and `look_up` for those of an index, both by the one `rank`."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import filterfalse, islice
from operator import and_
from typing import NamedTuple, TypeAlias

from passdown_domain.limits import limit
from passdown_domain.search.bitsets import bitset, highest_first
from passdown_domain.search.query import (
    MIN_LOOSE_CHARS,
    Kinship,
    Query,
    is_open_ended,
    kinship,
    plain,
    terms,
    typos_of,
    word_forms,
)

MAX_TYPOS_TRIED = limit("search_typos_tried", 6000)

# The documents that hold a term in a field, as a bitset.
Holders: TypeAlias = dict[tuple[str, str], int]
_WEIGHTS: dict[Kinship, float] = {"exact": 1.0, "form": 0.7, "typo": 0.6}
_PROMINENCE = {"title": 0.2, "keywords": 0.15}


class Hit(NamedTuple):
    """A query's term `wanted`, met as the term `found` in one field of a document."""

    wanted: str
    found: str
    kinship: Kinship
    field: str


class Match(NamedTuple):
    position: int
    score: float
    reasons: list[str]


def search(query: Query, documents: Sequence[Mapping[str, str]], most: int) -> list[Match]:
    """Rank documents, each a text by field name. Of equal matches the earlier document comes first."""
    # An identifier's short parts, such as `src` and `py`, are everywhere. They are sought only in the
    # documents that hold the longest part.
    longest = {max(group, key=len) for group in query.groups}
    hits = _scan(longest, enumerate(documents))
    for position, more in _scan(set(query.terms) - longest, ((at, documents[at]) for at in hits)).items():
        hits[position] += more
    last = len(documents) - 1
    numbers: defaultdict[Hit, list[int]] = defaultdict(list)
    for position, own in hits.items():
        for hit in own:
            numbers[hit].append(last - position)
    ranked = rank(query, {hit: bitset(own) for hit, own in numbers.items()}, len(documents))
    return [match._replace(position=last - match.position) for match in islice(ranked, most)]


def look_up(
    query: Query, holders: Callable[[Collection[str], Collection[str]], Holders], total: int
) -> Iterator[Match]:
    """Rank an index, whose `holders` finds some terms, and the terms that have some starts."""
    wanted = query.terms

    def hits_among(found: Holders) -> dict[Hit, int]:
        return {
            Hit(term, other, how, field): members
            for (other, field), members in found.items()
            for term in wanted
            if (how := kinship(term, other))
        }

    hits = hits_among(holders(set(wanted).union(*map(word_forms, wanted)), list(filter(is_open_ended, wanted))))
    spelled = _spelled(query, hits)
    typos: set[str] = set()
    # The shorter first, since the parts of a long identifier can stand in for it.
    for term in sorted((term for term in wanted if term not in spelled), key=len):
        if len(typos) < MAX_TYPOS_TRIED:
            typos |= typos_of(term)
    return rank(query, hits | hits_among(holders(typos, ())) if typos else hits, total)


def rank(query: Query, hits: Mapping[Hit, int], total: int) -> Iterator[Match]:
    """Matches among `total` documents, given the bitset of each hit. More and rarer come first, then later.

    A term that some matching document holds exactly is taken to be spelled right, and matches no typo.
    """
    spelled = _spelled(query, hits)
    counted = _complete(
        query, {hit: own for hit, own in hits.items() if hit.kinship != "typo" or hit.wanted not in spelled}
    )
    met = _by_term(counted)
    by_worth: defaultdict[tuple[int, str], int] = defaultdict(int)
    rarity = {term: 1 + math.log(max(1, total / own.bit_count())) for term, own in met.items()}
    for hit, own in counted.items():
        worth = rarity[hit.wanted] * _WEIGHTS[hit.kinship] + _PROMINENCE.get(hit.field, 0)
        by_worth[round(1000 * worth), hit.wanted] |= own
    # Each term counts once in a document, at its best.
    worths = []
    for (thousandths, term), own in sorted(by_worth.items(), reverse=True):
        worths.append((own & met[term], thousandths))
        met[term] &= ~own
    for number, thousandths in highest_first(worths):
        bit = 1 << number
        yield Match(number, thousandths / 1000, _reasons(query, [hit for hit, own in counted.items() if own & bit]))


def _scan(wanted: set[str], documents: Iterable[tuple[int, Mapping[str, str]]]) -> dict[int, list[Hit]]:
    if not wanted:
        return {}
    hint = re.compile("|".join(pattern for term in wanted for pattern in _telltales(term))).search

    @cache
    def kin(found: str) -> list[tuple[str, Kinship]]:
        return [(term, how) for term in wanted if (how := kinship(term, found))] if hint(found) else []

    @cache
    def hits_in(word: str, field: str) -> list[Hit]:
        return [Hit(term, found, how, field) for found in terms(word) for term, how in kin(found)]

    # Documents repeat their words, so each distinct word is judged once, and most by the hint alone.
    hinted: set[str] = set()
    misses: set[str] = set()
    hits: defaultdict[int, list[Hit]] = defaultdict(list)
    for position, document in documents:
        for field, text in document.items():
            for word in filterfalse(misses.__contains__, text.split()):
                if (word in hinted or hint(plain(word).casefold())) and (met := hits_in(word, field)):
                    hinted.add(word)
                    hits[position] += met
                else:
                    misses.add(word)
    return hits


def _by_term(hits: Mapping[Hit, int]) -> dict[str, int]:
    met: defaultdict[str, int] = defaultdict(int)
    for hit, own in hits.items():
        met[hit.wanted] |= own
    return met


def _complete(query: Query, hits: Mapping[Hit, int]) -> dict[Hit, int]:
    """The hits in those documents that hold the rest of a group too."""
    met = _by_term(hits)
    complete: defaultdict[str, int] = defaultdict(int)
    for group in query.groups:
        with_all = reduce(and_, (met[term] for term in group))
        for term in group:
            complete[term] |= with_all
    return {hit: kept for hit, own in hits.items() if (kept := own & complete[hit.wanted])}


def _spelled(query: Query, hits: Mapping[Hit, int]) -> set[str]:
    return {hit.wanted for hit in _complete(query, hits) if hit.kinship == "exact"}


def _reasons(query: Query, hits: list[Hit]) -> list[str]:
    reasons = []
    for term in query.terms:
        if own := [hit for hit in hits if hit.wanted == term]:
            best = min(own, key=lambda hit: (-_WEIGHTS[hit.kinship], len(hit.found), hit.found))
            fields = ", ".join(sorted({hit.field for hit in own if hit.found == best.found}))
            how = {"exact": "", "form": f' as "{best.found}"', "typo": f' as a typo of "{best.found}"'}
            reasons.append(f'"{term}"{how[best.kinship]} in {fields}')
    return reasons


def _telltales(term: str) -> list[str]:
    """Patterns of which every kin of the term holds one. They are quick to try, and rule out most words."""
    whole = [re.escape(each) for each in (term, *word_forms(term))]
    if len(term) < MIN_LOOSE_CHARS:
        return whole
    if len(term) > 2 * MIN_LOOSE_CHARS:
        # One typo cannot spoil both halves.
        middle = len(term) // 2
        return [*whole, re.escape(term[:middle]), re.escape(term[middle + 1 :])]
    # One typo spoils at most two neighbouring characters.
    spoiled = (f"{re.escape(term[:at])}.{{1,3}}{re.escape(term[at + 2 :])}" for at in range(1, len(term) - 1))
    return [*whole, re.escape(term[1:]), re.escape(term[0] + term[2:]), *spoiled]
