"""The log's exact bytes, its checkpoint, and proofs about it. None of these writes anything."""

from collections.abc import Iterator, Sequence
from itertools import islice

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tree import stored_entries, subtrees
from passdown.server.features.audit.queries import within_budget
from passdown.server.features.proofs import signing_keys
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible
from passdown.signing import KeyFile
from passdown.wire.audit import proofs as wire
from passdown.wire.common import Page
from passdown_domain.access import Right
from passdown_domain.errors import invalid
from passdown_domain.events import Entry
from passdown_domain.proofs import merkle
from passdown_domain.proofs.leaves import damaged
from passdown_domain.proofs.notes import checkpoint_of, verifier_key


async def list_entries(context: RequestContext, query: wire.EntryQuery) -> Page[wire.LogEntry]:

    def read(view: ReadView) -> Page[wire.LogEntry]:
        after = max(query.after or 0, paging.position_of(view, query.cursor) or 0)
        hashes: dict[int, bytes] = {}

        def following() -> Iterator[Entry]:
            for entry, leaf_hash in stored_entries(view.connection, view.workspace, after, query.limit + 1):
                hashes[entry.seq] = leaf_hash
                yield entry

        def present(some: Sequence[Entry]) -> list[wire.LogEntry]:
            shown = [each.entry for each in visible(view, context.caller, some)]
            return [
                wire.LogEntry(
                    seq=entry.seq,
                    leaf=entry.leaf(view.workspace),
                    leaf_hash=hashes[entry.seq],
                    salt=seen.salt,
                    content=seen.content,
                )
                for entry, seen in zip(some, shown, strict=True)
            ]

        found, fitting = within_budget(islice(following(), query.limit + 1), query.limit)
        return paging.page(view, found, fitting, lambda entry: entry.seq, present)

    return await context.read(Right.READ, read)


async def get_checkpoint(context: RequestContext) -> bytes:
    keys = KeyFile(context.node.settings.signing_key_file)
    return await context.read(Right.READ, lambda view: signing_keys.signed_checkpoint(view, keys).encode())


async def get_key(context: RequestContext) -> wire.LogKey:

    def read(view: ReadView) -> wire.LogKey:
        named, origin = signing_keys.named_key(view), checkpoint_of(view.head).origin
        return wire.LogKey(
            seq=named.seq, public_key=named.public_key, verifier_key=verifier_key(origin, named.public_key)
        )

    return await context.read(Right.READ, read)


async def prove_inclusion(context: RequestContext, query: wire.InclusionQuery) -> wire.InclusionProof:

    def read(view: ReadView) -> wire.InclusionProof:
        size, index = _size(view, query.size, "size"), query.seq - 1
        if not 0 <= index < size:
            raise invalid("seq", f"is {query.seq}, but must be at least 1 and at most the size, {size}.")
        found = next(stored_entries(view.connection, view.workspace, index, 1), None)
        if found is None or found.entry.seq != query.seq:
            raise damaged(f"event {query.seq} is missing.", query.seq)
        proof = merkle.inclusion_proof(index, size, subtrees(view))
        return wire.InclusionProof(index=index, size=size, leaf=found.entry.leaf(view.workspace), proof=proof)

    return await context.read(Right.READ, read)


async def prove_consistency(context: RequestContext, query: wire.ConsistencyQuery) -> wire.ConsistencyProof:

    def read(view: ReadView) -> wire.ConsistencyProof:
        new = _size(view, query.new, "to")
        proof = merkle.consistency_proof(query.old, new, subtrees(view))
        return wire.ConsistencyProof(old=query.old, new=new, proof=proof)

    return await context.read(Right.READ, read)


def _size(view: ReadView, size: int | None, field: str) -> int:
    if size is not None and size > view.seq:
        raise invalid(field, f"is {size}, but the log has only {view.seq} events.")
    return view.seq if size is None else size
