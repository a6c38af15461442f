"""The routes of checkpoints and proofs."""

from litestar import get

from passdown.server.features.proofs import queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.audit.proofs import (
    ConsistencyProof,
    ConsistencyQuery,
    EntryQuery,
    InclusionProof,
    InclusionQuery,
    LogEntry,
    LogKey,
)
from passdown.wire.common import Page
from passdown_domain.proofs.keys import CannotSign
from passdown_domain.proofs.leaves import LogDamaged


@get("/api/log/entries", operation_id="proofs_entries")
async def list_entries(context: Context, params: Decoded[EntryQuery]) -> Page[LogEntry]:
    """List the exact bytes of each leaf, with its salt and content where they are for this reader."""
    return await queries.list_entries(context, params)


@get(
    "/api/log/checkpoint", operation_id="proofs_checkpoint", media_type="text/plain", refusals=[CannotSign, LogDamaged]
)
async def get_checkpoint(context: Context) -> bytes:
    """Sign the log's size and root, as a C2SP checkpoint."""
    return await queries.get_checkpoint(context)


@get("/api/log/key", operation_id="proofs_key", refusals=[CannotSign, LogDamaged])
async def get_key(context: Context) -> LogKey:
    """Show the public key that signs checkpoints."""
    return await queries.get_key(context)


@get("/api/log/proof/inclusion", operation_id="proofs_inclusion", refusals=[LogDamaged])
async def prove_inclusion(context: Context, params: Decoded[InclusionQuery]) -> InclusionProof:
    """Prove that an event is in the tree of a size, as RFC 6962 does."""
    return await queries.prove_inclusion(context, params)


@get("/api/log/proof/consistency", operation_id="proofs_consistency", refusals=[LogDamaged])
async def prove_consistency(context: Context, params: Decoded[ConsistencyQuery]) -> ConsistencyProof:
    """Prove that the tree of one size only added events to that of an earlier size, as RFC 6962 does."""
    return await queries.prove_consistency(context, params)


ROUTERS = [api_router("proofs", [list_entries, get_checkpoint, get_key, prove_inclusion, prove_consistency])]
