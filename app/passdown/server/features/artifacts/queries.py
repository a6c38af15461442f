"""Reading published artifacts."""

from typing import NamedTuple

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.artifacts.projection import ARTIFACTS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import Visible, visible_at
from passdown_domain.access import Caller, Right, require
from passdown_domain.artifacts.orientation import expected_digest
from passdown_domain.artifacts.published import Artifact, File, require_attachable
from passdown_domain.errors import NotFound


class OpenedArtifact(NamedTuple):
    artifact: Artifact
    seen: Visible
    raw: bytes


async def get_artifact(context: RequestContext, sha256: str) -> bytes:
    return await context.read(Right.READ, lambda view: open_artifact(view, context.caller, sha256).raw)


def open_artifact(view: ReadView, caller: Caller, sha256: str) -> OpenedArtifact:
    """A withdrawn artifact is refused just as one that never was, so that a guess at it cannot be confirmed."""
    if artifact := view.get(ARTIFACTS, expected_digest(sha256)):
        seen = visible_at(view, caller, [artifact.seq])[artifact.seq]
        if published := seen.content(File):
            return OpenedArtifact(artifact, seen, published.file)
    raise NotFound("No artifact has this digest. It was never published in this workspace, or it was withdrawn.")


def attachable(view: ReadView, caller: Caller, sha256: str) -> str:
    """The digest in its one spelling, if it is that of a published artifact that the caller may attach."""
    require(caller, Right.WORK)
    return require_attachable(view.get(ARTIFACTS, expected_digest(sha256, "artifact"))).sha256
