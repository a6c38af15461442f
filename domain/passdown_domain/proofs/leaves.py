"""Reading a leaf back, and growing a tree from leaves that nobody has vouched for."""

import re

from msgspec import Struct

from passdown_domain.errors import Conflict
from passdown_domain.events import SALT_BYTES, content_digest
from passdown_domain.proofs.merkle import Frontier, leaf_hash

_LEAF = re.compile(
    rb"passdown-leaf/1\n(ws_[0-9a-f]{1,64})\n([1-9][0-9]{0,17})\n-?[0-9]{1,18}\n.*\n.*\n([!-~]+)\n([0-9]{1,9})\n"
    rb"([0-9a-f]{64}|)\n(.*)"
)


class LogDamaged(Conflict):
    """The log is not as it was written. `first_bad` is the first event that is wrong, where that can be told."""

    code = "log_damaged"
    first_bad: int | None = None


def damaged(problem: str, first_bad: int | None = None) -> LogDamaged:
    return LogDamaged(f"append-only: {problem}", first_bad=first_bad)


def require_as_written(seq: int, found_seq: int, found_hash: bytes, written_hash: bytes) -> None:
    """Refuse the leaf that was found in the place of event `seq`, if it is another or has changed."""
    if found_seq != seq:
        raise damaged(f"event {seq} is missing: event {found_seq} stands in its place.", seq)
    if found_hash != written_hash:
        raise damaged(f"event {seq} was altered or moved after it was written.", seq)


def require_whole(grown: Frontier, size: int, root: bytes) -> None:
    """Refuse a tree that was grown from a log's leaves, unless it has the size and root on record."""
    if grown.size < size:
        raise damaged(f"the log is cut short: event {grown.size + 1} of {size} is missing.", grown.size + 1)
    if grown.size > size:
        raise damaged(f"event {size + 1} stands after the log's recorded end.", size + 1)
    if grown.root() != root:
        raise damaged("the events do not give the log's recorded root, so one of them or the root was altered.")


class Leaf(Struct, frozen=True):
    """What a verifier reads of a leaf. `digest` is empty if the event has no content."""

    seq: int
    type: str
    version: int
    digest: str
    data: bytes
    hash: bytes


class Chain:
    """Takes one workspace's leaves in order, and refuses the first that is out of place or has changed."""

    def __init__(self, workspace: str) -> None:
        self.frontier = Frontier()
        self._workspace = workspace.encode()

    def add(self, raw: bytes, written_hash: bytes, salt: bytes | None = None, content: bytes | None = None) -> Leaf:
        """`written_hash` can only speak against a leaf. The tree grows from the leaf's own bytes."""
        seq, found = self.frontier.size + 1, _LEAF.fullmatch(raw)
        if not found or found[1] != self._workspace:
            raise damaged(f"event {seq} is not an event of this log.", seq)
        leaf = Leaf(seq, found[3].decode(), int(found[4]), found[5].decode(), found[6], leaf_hash(raw))
        require_as_written(seq, int(found[2]), leaf.hash, written_hash)
        # With a salt of any length, bytes could move between it and the content and leave the digest the same.
        if content is not None and not (
            salt and len(salt) == SALT_BYTES and content_digest(salt, content) == leaf.digest
        ):
            raise damaged(f"the content of event {seq} is not the one that was written.", seq)
        self.frontier.append(leaf.hash)
        return leaf

    def close(self, size: int, root: bytes) -> None:
        """Require that these were all the leaves of the tree with this size and root."""
        require_whole(self.frontier, size, root)
