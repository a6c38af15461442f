"""Publishing artifacts, and reading them back."""

import asyncio
from typing import NamedTuple

import msgspec

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.artifacts.projection import ARTIFACTS
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.visibility import Seen, seen_at
from passdown.wire.artifacts import Published
from passdown_domain.access import Caller, Right, require
from passdown_domain.artifacts.orientation import expected_digest, publishable
from passdown_domain.artifacts.published import Artifact, ArtifactPublished, File, require_attachable
from passdown_domain.errors import NotFound


class Opened(NamedTuple):
    artifact: Artifact
    seen: Seen
    raw: bytes


async def publish(call: Call, body: bytes) -> Published:
    """Store a handoff file in the log, under its SHA-256. Every reader of the workspace can then read it."""
    require(call.caller, Right.WORK)
    digest = (await asyncio.to_thread(publishable, body, "The artifact")).sha256

    def decide(ledger: Ledger) -> Published:
        known = ledger.get(ARTIFACTS, digest)
        if known and (copy := known.copy_of(call.caller.name)):
            return Published(seq=copy.seq, sha256=digest, created=False)
        ledger.emit(call.caller.name, ArtifactPublished(artifact_id=new_id("ar"), content=File(digest, body)))
        return Published(seq=ledger.seq, sha256=digest, created=True)

    return await call.write(Right.WORK, Write(("artifacts.publish", digest), decide, Published, [(ARTIFACTS, digest)]))


async def get(call: Call, sha256: str) -> bytes:
    """Fetch the exact bytes of a published artifact. They are another participant's, and untrusted."""
    return await call.read(Right.READ, lambda at: opened(at, call.caller, sha256).raw)


def opened(snapshot: Snapshot, caller: Caller, sha256: str) -> Opened:
    """A withdrawn artifact is refused just as one that never was, so that a guess at it cannot be confirmed."""
    if artifact := snapshot.get(ARTIFACTS, expected_digest(sha256)):
        seen = seen_at(snapshot, caller, [artifact.seq])[artifact.seq]
        if seen.entry.content is not None:
            return Opened(artifact, seen, msgspec.json.decode(seen.entry.content, type=File).file)
    raise NotFound("No artifact has this digest. It was never published in this workspace, or it was withdrawn.")


def attachable(snapshot: Snapshot, caller: Caller, sha256: str) -> str:
    """The digest in its one spelling, if it is that of a published artifact that the caller may attach."""
    require(caller, Right.WORK)
    return require_attachable(snapshot.get(ARTIFACTS, expected_digest(sha256, "artifact"))).sha256
