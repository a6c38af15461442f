"""Checkpoints and proofs, as the server gives them. `passdown verify` is what checks them."""

from passdown.client.operations import Operations, Steps
from passdown.client.transport import operation
from passdown.wire.audit.proofs import (
    ConsistencyProof,
    ConsistencyQuery,
    EntryQuery,
    InclusionProof,
    InclusionQuery,
    LogEntry,
    LogKey,
)
from passdown.wire.common import PAGE_DEFAULT, Page


class Proofs(Operations):
    @operation
    def log_entries(
        self, *, after: int | None = None, limit: int = PAGE_DEFAULT, cursor: str | None = None
    ) -> Steps[Page[LogEntry]]:
        """The exact bytes of each event's leaf, with its salt and content where they are for you."""
        return self._get("/api/log/entries", Page[LogEntry], EntryQuery(after=after, limit=limit, cursor=cursor))

    @operation
    def checkpoint(self) -> Steps[str]:
        """The log's size and root, as a C2SP signed note."""
        return (yield from self._get("/api/log/checkpoint", bytes)).decode(errors="replace")

    @operation
    def log_key(self) -> Steps[LogKey]:
        """The public key that signs checkpoints."""
        return self._get("/api/log/key", LogKey)

    @operation
    def inclusion_proof(self, seq: int, size: int | None = None) -> Steps[InclusionProof]:
        """The proof that an event is in the tree of `size` events, by default the present one."""
        return self._get("/api/log/proof/inclusion", InclusionProof, InclusionQuery(seq=seq, size=size))

    @operation
    def consistency_proof(self, old: int, new: int | None = None) -> Steps[ConsistencyProof]:
        """The proof that the tree of `new` events, by default the present one, starts with that of `old`."""
        return self._get("/api/log/proof/consistency", ConsistencyProof, ConsistencyQuery(old=old, new=new))
