"""The Merkle tree of RFC 6962: its root as it grows, its proofs, and their verification.

A perfect subtree `(level, index)` spans the `2**level` leaves from `index * 2**level`. Its hash never changes
once its last leaf exists, so a store keeps each one once, and any root or proof needs O(log size) of them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Self

from passdown_domain.errors import invalid

EMPTY_ROOT = sha256().digest()

_HASH_BYTES = len(EMPTY_ROOT)
_SIZE_BYTES = 8

Subtree = Callable[[int, int], bytes]
"""Gives the hash of the perfect subtree at a level and an index. Level 0 holds the leaf hashes."""


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


@dataclass(slots=True)
class Frontier:
    """All that is needed to grow a tree: the hashes of its largest perfect subtrees, from left to right.

    There is one such peak for each set bit of `size`.
    """

    size: int = 0
    peaks: list[bytes] = field(default_factory=list)

    def append(self, leaf_hash: bytes) -> list[tuple[int, int, bytes]]:
        """Add a leaf, and return `(level, index, hash)` for it and for each subtree that it completes."""
        if len(leaf_hash) != _HASH_BYTES:
            raise ValueError(f"a leaf hash has {_HASH_BYTES} bytes, not {len(leaf_hash)}")
        level, index, peak = 0, self.size, leaf_hash
        completed = [(level, index, peak)]
        while index % 2:
            level, index, peak = level + 1, index // 2, node_hash(self.peaks.pop(), peak)
            completed.append((level, index, peak))
        self.peaks.append(peak)
        self.size += 1
        return completed

    def root(self) -> bytes:
        return _fold(self.peaks)

    def to_bytes(self) -> bytes:
        """The size in eight bytes, big-endian, and then the peaks."""
        return self.size.to_bytes(_SIZE_BYTES) + b"".join(self.peaks)

    @classmethod
    def from_bytes(cls, raw: bytes) -> Self:
        size = int.from_bytes(raw[:_SIZE_BYTES])
        expected = _SIZE_BYTES + _HASH_BYTES * size.bit_count()
        if len(raw) != expected:
            raise ValueError(f"a frontier of {size} leaves has {expected} bytes, not {len(raw)}")
        return cls(size, [raw[at : at + _HASH_BYTES] for at in range(_SIZE_BYTES, expected, _HASH_BYTES)])


def root_of(size: int, subtree: Subtree) -> bytes:
    """The root that the tree had with its first `size` leaves."""
    if size < 0:
        raise invalid("size", f"is {size}, but cannot be negative.")
    return _span_hash(0, size, subtree)


def inclusion_proof(index: int, size: int, subtree: Subtree) -> list[bytes]:
    """The hashes that lead from a leaf, counted from 0, to the root of the tree of `size` leaves."""
    if not 0 <= index < size:
        raise invalid("size", f"is {size}, and a tree of that size has no leaf {index + 1}.")
    return [_span_hash(start, end, subtree) for start, end in _siblings(0, index, size)]


def consistency_proof(old: int, new: int, subtree: Subtree) -> list[bytes]:
    """The hashes that show the tree of `new` leaves to start with the tree of `old` leaves."""
    if not 0 < old <= new:
        raise invalid("from", f"is {old}, but must be at least 1 and at most the later size, {new}.")
    if old == new:
        return []
    level, index = _last_peak(old)
    # When that peak is the whole old tree, the verifier has it already.
    first = [subtree(level, index)] if index else []
    return first + [_span_hash(start, end, subtree) for start, end in _siblings(level, index, new)]


def verify_inclusion(index: int, size: int, leaf_hash: bytes, proof: Sequence[bytes], root: bytes) -> bool:
    """Whether the proof puts this leaf at `index` in the tree of `size` leaves that has this root."""
    if not 0 <= index < size:
        return False
    climbed = _climb(0, index, size, leaf_hash, proof)
    return climbed is not None and climbed[1] == root


def verify_consistency(old: int, new: int, old_root: bytes, new_root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether the proof shows that the new tree only added leaves to the old one.

    An old size of 0 fails: every tree extends the empty one, so success would vouch for nothing.
    """
    if not 0 < old <= new:
        return False
    if old == new:
        return not proof and old_root == new_root
    level, index = _last_peak(old)
    hashes = proof if index else [old_root, *proof]
    return bool(hashes) and _climb(level, index, new, hashes[0], hashes[1:]) == (old_root, new_root)


def _fold(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in reversed(peaks[:-1]):
        root = node_hash(peak, root)
    return root


def _span_hash(start: int, end: int, subtree: Subtree) -> bytes:
    """The hash of the node over the leaves from `start` up to `end`, which need not be a perfect subtree."""
    peaks = []
    while start < end:
        level = (end - start).bit_length() - 1
        peaks.append(subtree(level, start >> level))
        start += 1 << level
    return _fold(peaks)


def _last_peak(size: int) -> tuple[int, int]:
    level = (size & -size).bit_length() - 1
    return level, (size >> level) - 1


def _siblings(level: int, index: int, size: int) -> Iterator[tuple[int, int]]:
    """The span of leaves under each sibling on the way from a perfect subtree up to the root."""
    while 1 << level < size:
        start = (index ^ 1) << level
        # At the tree's right edge a node may have no sibling, and rises unchanged.
        if start < size:
            yield start, min(start + (1 << level), size)
        level, index = level + 1, index // 2


def _climb(level: int, index: int, size: int, node: bytes, proof: Sequence[bytes]) -> tuple[bytes, bytes] | None:
    """The root of the tree that ends with this subtree, and of the whole; None for a misshapen proof."""
    spans = list(_siblings(level, index, size))
    # With hashes of any length, bytes could move between a node's two children and leave its hash the same.
    if len(proof) != len(spans) or any(len(given) != _HASH_BYTES for given in (node, *proof)):
        return None
    prefix = whole = node
    for (start, _), sibling in zip(spans, proof, strict=True):
        if start < index << level:
            prefix, whole = node_hash(sibling, prefix), node_hash(sibling, whole)
        else:
            whole = node_hash(whole, sibling)
    return prefix, whole
