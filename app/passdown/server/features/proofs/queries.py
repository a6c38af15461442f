"""The log's exact bytes, its checkpoint, and proofs about it. None of these writes anything."""

from collections.abc import Iterator, Sequence
from itertools import islice

from passdown.server.eventstore import tree as proofs
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.audit.queries import within_budget
from passdown.server.features.proofs import signing_keys
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.visibility import seen
from passdown.signing import KeyFile
from passdown.wire import proofs as wire
from passdown.wire.common import Page
from passdown_domain.access import Right
from passdown_domain.errors import invalid
from passdown_domain.events import EVENT_TYPES, Entry
from passdown_domain.proofs import merkle
from passdown_domain.proofs.leaves import damaged
from passdown_domain.proofs.notes import checkpoint_of, verifier_key


async def entries(call: Call, query: wire.EntryQuery) -> Page[wire.LogEntry]:
    """List the exact bytes of each leaf, with its salt and content where they are for this reader."""

    def view(snapshot: Snapshot) -> Page[wire.LogEntry]:
        after = max(query.after or 0, paging.position_of(snapshot, query.cursor) or 0)
        hashes: dict[int, bytes] = {}

        def following() -> Iterator[Entry]:
            for entry, leaf_hash in proofs.stored(snapshot.connection, snapshot.workspace, after, query.limit + 1):
                hashes[entry.seq] = leaf_hash
                yield entry

        def present(some: Sequence[Entry]) -> list[wire.LogEntry]:
            # An altered event may have a type that does not exist. It must still reach the verifier.
            known = seen(snapshot, call.caller, (entry for entry in some if entry.type in EVENT_TYPES))
            shown = {each.entry.seq: each.entry for each in known}
            return [
                wire.LogEntry(
                    seq=entry.seq,
                    leaf=entry.leaf(snapshot.workspace),
                    leaf_hash=hashes[entry.seq],
                    salt=shown[entry.seq].salt if entry.seq in shown else None,
                    content=shown[entry.seq].content if entry.seq in shown else None,
                )
                for entry in some
            ]

        found, fitting = within_budget(islice(following(), query.limit + 1), query.limit)
        return paging.page(snapshot, found, fitting, lambda entry: entry.seq, present)

    return await call.read(Right.READ, view)


async def checkpoint(call: Call) -> bytes:
    """Sign the log's size and root, as a C2SP checkpoint."""
    keys = KeyFile(call.node.settings)
    return await call.read(Right.READ, lambda snapshot: signing_keys.signed_checkpoint(snapshot, keys).encode())


async def key(call: Call) -> wire.LogKey:
    """Show the public key that signs checkpoints."""

    def view(snapshot: Snapshot) -> wire.LogKey:
        named, origin = signing_keys.named_key(snapshot), checkpoint_of(snapshot.head).origin
        return wire.LogKey(
            seq=named.seq, public_key=named.public_key, verifier_key=verifier_key(origin, named.public_key)
        )

    return await call.read(Right.READ, view)


async def inclusion(call: Call, query: wire.InclusionQuery) -> wire.InclusionProof:
    """Prove that an event is in the tree of a size, as RFC 6962 does."""

    def view(snapshot: Snapshot) -> wire.InclusionProof:
        size, index = _size(snapshot, query.size, "size"), query.seq - 1
        if not 0 <= index < size:
            raise invalid("seq", f"is {query.seq}, but must be at least 1 and at most the size, {size}.")
        found = next(proofs.stored(snapshot.connection, snapshot.workspace, index, 1), None)
        if found is None or found.entry.seq != query.seq:
            raise damaged(f"event {query.seq} is missing.", query.seq)
        proof = merkle.inclusion_proof(index, size, proofs.subtrees(snapshot))
        return wire.InclusionProof(index=index, size=size, leaf=found.entry.leaf(snapshot.workspace), proof=proof)

    return await call.read(Right.READ, view)


async def consistency(call: Call, query: wire.ConsistencyQuery) -> wire.ConsistencyProof:
    """Prove that the tree of one size only added events to that of an earlier size, as RFC 6962 does."""

    def view(snapshot: Snapshot) -> wire.ConsistencyProof:
        new = _size(snapshot, query.new, "to")
        proof = merkle.consistency_proof(query.old, new, proofs.subtrees(snapshot))
        return wire.ConsistencyProof(old=query.old, new=new, proof=proof)

    return await call.read(Right.READ, view)


def _size(snapshot: Snapshot, size: int | None, field: str) -> int:
    if size is not None and size > snapshot.seq:
        raise invalid(field, f"is {size}, but the log has only {snapshot.seq} events.")
    return snapshot.seq if size is None else size
