"""What a reader needs to check the log. Bytes travel as base64."""

from msgspec import field

from passdown.wire.common import Answer, Paged, Request, Seq


class EntryQuery(Paged, frozen=True, kw_only=True):
    after: Seq | None = None


class LogEntry(Answer, frozen=True, kw_only=True):
    """An event's exact bytes. `salt` and `content` are null where there are none, or they are not for this reader.

    `leaf_hash` was stored when the event was written. It helps to find a change, and proves nothing.
    """

    seq: int
    leaf: bytes
    leaf_hash: bytes
    salt: bytes | None
    content: bytes | None


class InclusionQuery(Request, frozen=True, kw_only=True):
    """`size` is that of a checkpoint, and by default the log's."""

    seq: Seq
    size: Seq | None = None


class InclusionProof(Answer, frozen=True, kw_only=True):
    """`index` counts from 0, and `leaf` is not hashed."""

    index: int
    size: int
    leaf: bytes
    proof: list[bytes]


class ConsistencyQuery(Request, frozen=True, kw_only=True):
    """The sizes of two checkpoints. The later is by default the log's."""

    old: Seq = field(name="from")
    new: Seq | None = field(name="to", default=None)


class ConsistencyProof(Answer, frozen=True, kw_only=True):
    old: int = field(name="from")
    new: int = field(name="to")
    proof: list[bytes]


class LogKey(Answer, frozen=True, kw_only=True):
    """The key that signs checkpoints, and the event that named it. `verifier_key` is for tools that read notes."""

    seq: int
    public_key: bytes
    verifier_key: str
