import json
from base64 import b64decode
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passdown_domain.errors import Invalid
from passdown_domain.proofs.merkle import (
    EMPTY_ROOT,
    Frontier,
    consistency_proof,
    inclusion_proof,
    leaf_hash,
    node_hash,
    root_of,
    verify_consistency,
    verify_inclusion,
)
from tests.support.shared import shared_file

LEAVES = [b"event %d" % n for n in range(140)]


def split_point(leaves):
    return 1 << (len(leaves) - 1).bit_length() - 1


def naive_root(leaves):
    if len(leaves) < 2:
        return sha256(b"".join(b"\x00" + leaf for leaf in leaves)).digest()
    k = split_point(leaves)
    return sha256(b"\x01" + naive_root(leaves[:k]) + naive_root(leaves[k:])).digest()


def naive_inclusion(index, leaves):
    if len(leaves) == 1:
        return []
    k = split_point(leaves)
    if index < k:
        return [*naive_inclusion(index, leaves[:k]), naive_root(leaves[k:])]
    return [*naive_inclusion(index - k, leaves[k:]), naive_root(leaves[:k])]


def naive_consistency(old, leaves, known=True):
    if old == len(leaves):
        return [] if known else [naive_root(leaves)]
    k = split_point(leaves)
    if old <= k:
        return [*naive_consistency(old, leaves[:k], known), naive_root(leaves[k:])]
    return [*naive_consistency(old - k, leaves[k:], known=False), naive_root(leaves[:k])]


def stored(leaves):
    """A store that holds only what appending these leaves reported."""
    frontier = Frontier()
    hashes = {(level, index): node for leaf in leaves for level, index, node in frontier.append(leaf_hash(leaf))}
    return lambda level, index: hashes[level, index]


def vectors(name):
    lines = shared_file(f"data/merkle/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 98
    for case in map(json.loads, lines):
        yield case, [b64decode(node) for node in case["proof"] or []]


def damaged(proof):
    yield [*proof, EMPTY_ROOT]
    for at, node in enumerate(proof):
        yield proof[:at] + proof[at + 1 :]
        yield [*proof[:at], bytes([node[0] ^ 1]) + node[1:], *proof[at + 1 :]]


two_sizes = st.lists(st.integers(1, len(LEAVES)), min_size=2, max_size=2).map(sorted)


def test_the_published_inclusion_vectors():
    for case, proof in vectors("inclusion"):
        leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
        verified = verify_inclusion(case["leafIdx"], case["treeSize"], leaf, proof, root)
        assert verified is not case["wantErr"], case["case"]


def test_the_published_consistency_vectors():
    for case, proof in vectors("consistency"):
        roots = b64decode(case["root1"]), b64decode(case["root2"])
        verified = verify_consistency(case["size1"], case["size2"], *roots, proof)
        assert verified is not case["wantErr"], case["case"]


def test_a_frontier_saved_and_loaded_at_every_size_gives_the_root():
    frontier, subtree = Frontier(), stored(LEAVES)
    for size, leaf in enumerate(LEAVES):
        frontier = Frontier.from_bytes(frontier.to_bytes())
        assert frontier.root() == root_of(size, subtree) == naive_root(LEAVES[:size])
        assert (frontier.size, len(frontier.peaks)) == (size, size.bit_count())
        frontier.append(leaf_hash(leaf))


def test_a_leaf_reports_itself_and_the_subtrees_that_it_completes():
    frontier = Frontier()
    *_, third, fourth = (frontier.append(leaf_hash(leaf)) for leaf in LEAVES[:4])
    assert third == [(0, 2, leaf_hash(LEAVES[2]))]
    assert fourth == [
        (0, 3, leaf_hash(LEAVES[3])),
        (1, 1, naive_root(LEAVES[2:4])),
        (2, 0, naive_root(LEAVES[:4])),
    ]


def test_the_stored_form_of_a_frontier_is_fixed():
    assert Frontier(2, [EMPTY_ROOT]).to_bytes() == b"\0\0\0\0\0\0\0\2" + EMPTY_ROOT


@pytest.mark.parametrize("raw", [b"", bytes(7), bytes(40), (3).to_bytes(8) + EMPTY_ROOT])
def test_a_damaged_frontier_is_not_loaded(raw):
    with pytest.raises(ValueError, match="a frontier of"):
        Frontier.from_bytes(raw)


def test_a_leaf_that_was_not_hashed_is_not_appended():
    with pytest.raises(ValueError, match="32 bytes"):
        Frontier().append(b"event")


def test_every_proof_in_small_trees_is_that_of_the_recursive_definition():
    for size in range(1, 34):
        leaves = LEAVES[:size]
        subtree = stored(leaves)
        for index in range(size):
            assert inclusion_proof(index, size, subtree) == naive_inclusion(index, leaves)
            assert consistency_proof(index + 1, size, subtree) == naive_consistency(index + 1, leaves)


@given(two_sizes)
def test_an_inclusion_proof_holds_only_whole_and_for_its_own_leaf(sizes):
    index, size = sizes[0] - 1, sizes[1]
    leaf, root = leaf_hash(LEAVES[index]), naive_root(LEAVES[:size])
    proof = inclusion_proof(index, size, stored(LEAVES))
    assert proof == naive_inclusion(index, LEAVES[:size])
    assert [at for at in range(-1, size + 1) if verify_inclusion(at, size, leaf, proof, root)] == [index]
    assert not verify_inclusion(index, size, leaf_hash(b"forged"), proof, root)
    assert not any(verify_inclusion(index, size, leaf, bad, root) for bad in damaged(proof))


@given(two_sizes)
def test_a_consistency_proof_holds_only_whole(sizes):
    old, new = sizes
    roots = naive_root(LEAVES[:old]), naive_root(LEAVES[:new])
    proof = consistency_proof(old, new, stored(LEAVES))
    assert proof == naive_consistency(old, LEAVES[:new])
    assert verify_consistency(old, new, *roots, proof)
    assert not any(verify_consistency(old, new, *roots, bad) for bad in damaged(proof))


@given(two_sizes, st.integers(0))
def test_a_history_rewritten_with_fresh_hashes_is_not_consistent(sizes, position):
    old, new = sizes
    rewritten = LEAVES[:new]
    rewritten[position % old] = b"forged"
    proof = consistency_proof(old, new, stored(rewritten))
    assert not verify_consistency(old, new, naive_root(LEAVES[:old]), naive_root(rewritten), proof)


def test_bytes_cannot_move_between_a_leaf_and_its_sibling():
    left, right = leaf_hash(b"a"), leaf_hash(b"b")
    root = node_hash(left, right)
    assert not verify_inclusion(0, 2, left[:31], [left[31:] + right], root)
    assert not verify_consistency(1, 2, left[:31], root, [left[31:] + right])


def test_a_proof_in_a_huge_tree_reads_few_subtrees():
    reads = []
    inclusion_proof(0, 2**40 - 1, lambda *place: reads.append(place) or EMPTY_ROOT)
    assert 40 <= len(reads) <= 80


@pytest.mark.parametrize(
    ("ask", "sizes", "field"),
    [
        (root_of, [-1], "size"),
        (inclusion_proof, [3, 3], "size"),
        (inclusion_proof, [-1, 3], "size"),
        (consistency_proof, [0, 3], "from"),
        (consistency_proof, [4, 3], "from"),
    ],
)
def test_a_proof_that_cannot_exist_is_refused(ask, sizes, field):
    with pytest.raises(Invalid) as refusal:
        ask(*sizes, stored(LEAVES))
    assert refusal.value.field == field
