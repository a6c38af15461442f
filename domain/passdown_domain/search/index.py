"""The layout of a stored search index.

Each post, reply, comment and artifact is a numbered document, written as one row. The latest are scanned by every
query. Once there are enough of them they are sealed into a block, which has one posting for each distinct term.
So a write adds a few rows on average, and a query reads one row a block however common its word is.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TypeAlias
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.limits import limit
from passdown_domain.search.bitsets import bitset
from passdown_domain.search.query import is_word, terms
from passdown_domain.search.ranking import Holders

BLOCK_DOCUMENTS = limit("search_block_documents", 1024)
BLOCK_TERMS = limit("search_block_terms", 100_000)
# Sealing stores a row for each distinct term, under the workspace's lock.
BLOCK_VOCABULARY = limit("search_block_distinct_terms", 12_000)
FIELD_TERMS = limit("search_field_distinct_terms", 10_000)
FIELD_CHARS = limit("search_field_chars", 32_000)

_SKETCH_SIZE = 32

# These letters are stored, so none may change its meaning.
_LETTERS = {
    "title": "t",
    "keywords": "k",
    "body": "b",
    "reply": "r",
    "comment": "c",
    "summary": "s",
    "resume_focus": "f",
    "source_refs": "p",
    "branch": "g",
}
_FIELDS = {letter: field for field, letter in _LETTERS.items()}

# For each field's letter, the documents that hold a term there, as bits that count from the block's first number.
_Posting: TypeAlias = dict[str, bytes]
_decode = msgspec.msgpack.Decoder(_Posting).decode
_encode = msgspec.msgpack.Encoder(order="deterministic").encode


class Extent(Struct, frozen=True):
    """How far an index reaches. `block` is the first number that is not sealed; `documents` omits withdrawn ones.

    `sketch` has the smallest hashes of the open block's terms. How small they are tells how many distinct terms it has.
    """

    documents: int = 0
    next_number: int = 0
    block: int = 0
    unsealed_terms: int = 0
    sketch: tuple[int, ...] = ()

    @property
    def overfull(self) -> bool:
        """A single document always fits."""
        count = self.next_number - self.block
        varied = len(self.sketch) == _SKETCH_SIZE and self.sketch[-1] * BLOCK_VOCABULARY < _SKETCH_SIZE * 2**32
        return count > 1 and (count > BLOCK_DOCUMENTS or self.unsealed_terms > BLOCK_TERMS or varied)

    def with_document(self, listed: str) -> "Extent":
        hashes = set(map(crc32, listed.encode().splitlines()))
        sketch = tuple(sorted(hashes.union(self.sketch))[:_SKETCH_SIZE])
        return Extent(self.documents + 1, self.next_number + 1, self.block, self.unsealed_terms + len(hashes), sketch)

    def without_document(self) -> "Extent":
        return replace(self, documents=self.documents - 1)

    def sealed(self) -> "Extent":
        """A block starts on a whole byte, so that its bits can be copied into place."""
        start = -(-self.next_number // 8) * 8
        return Extent(self.documents, start, start)


def listed_terms(document: Mapping[str, str]) -> str:
    """A line for each term of each field: the term, a tab and the field's letter."""
    return "".join(
        f"\t{_LETTERS[field]}\n".join([*terms(text[:FIELD_CHARS], FIELD_TERMS), ""])
        for field, text in document.items()
        if text
    )


def key_of(term: str) -> str:
    """Paths and identifiers sort apart from words, or `test_a` to `test_z` would crowd `testing` out of a range."""
    return term if is_word(term) else f" {term}"


def postings(block: int, documents: Iterable[tuple[int, str]]) -> dict[str, bytes]:
    """The postings of numbered documents, by key."""
    by_line: defaultdict[str, int] = defaultdict(int)
    for number, listed in documents:
        bit = 1 << number - block
        for line in listed.split("\n")[:-1]:
            by_line[line] |= bit
    by_term: defaultdict[str, _Posting] = defaultdict(dict)
    for line, bits in by_line.items():
        by_term[line[:-2]][line[-1]] = _packed(bits)
    return {key_of(term): _encode(by_term[term]) for term in sorted(by_term)}


def posting_without(posting: bytes, offset: int) -> bytes | None:
    """The posting less one document of its block, or None if no other holds the term."""
    rest = {letter: int.from_bytes(bits, "little") & ~(1 << offset) for letter, bits in _decode(posting).items()}
    return _encode({letter: _packed(bits) for letter, bits in rest.items() if bits}) if any(rest.values()) else None


def sealed_holders(rows: Iterable[tuple[str, int, bytes]], extent: Extent) -> Holders:
    """Join postings, each given after its key and its block."""
    joined: defaultdict[tuple[str, str], bytearray] = defaultdict(lambda: bytearray(extent.block // 8))
    for key, block, posting in rows:
        start = block >> 3
        for letter, bits in _decode(posting).items():
            joined[key, letter][start : start + len(bits)] = bits
    return {(key.lstrip(), _FIELDS[letter]): int.from_bytes(bits, "little") for (key, letter), bits in joined.items()}


class Unsealed:
    """The documents of the open block, as one text that is quick to search."""

    def __init__(self, documents: Sequence[tuple[int, str]]) -> None:
        self._numbers = [number for number, _ in documents]
        self._ends = list(accumulate(len(listed) for _, listed in documents))
        self._text = "".join(["\n", *(listed for _, listed in documents)])

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(self._text.split())

    def holders(self, starts: Iterable[str]) -> Holders:
        """The holders of the terms that start in any of these ways. A tab stands for the end of a term."""
        numbers: defaultdict[str, list[int]] = defaultdict(list)
        for start in starts:
            for at, line in self._lines(start):
                numbers[line].append(self._numbers[bisect_right(self._ends, at)])
        return {(line[:-2], _FIELDS[line[-1]]): bitset(own) for line, own in numbers.items()}

    def _lines(self, start: str) -> Iterator[tuple[int, str]]:
        text, sought, end = self._text, f"\n{start}", 0
        while (at := text.find(sought, end)) >= 0:
            end = text.index("\n", at + 1)
            yield at, text[at + 1 : end]


def _packed(bits: int) -> bytes:
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")
