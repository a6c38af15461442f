"""Publishing artifacts."""

from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.artifacts.projection import ARTIFACTS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.wire.artifacts import Published
from passdown_domain import ids
from passdown_domain.access import Right, require
from passdown_domain.artifacts.orientation import publishable
from passdown_domain.artifacts.published import ArtifactPublished, File


async def publish_artifact(context: RequestContext, body: bytes) -> Published:
    require(context.caller, Right.WORK)
    digest = (await context.compute(len(body), lambda: publishable(body, "The artifact"))).sha256

    def decide(uow: UnitOfWork) -> Published:
        known = uow.get(ARTIFACTS, digest)
        if known and (copy := known.copy_of(context.caller.name)):
            return Published(seq=copy.seq, sha256=digest, created=False)
        uow.emit(context.caller.name, ArtifactPublished(artifact_id=new_id(ids.ARTIFACT), content=File(digest, body)))
        return Published(seq=uow.seq, sha256=digest, created=True)

    return await context.write(
        Right.WORK, Write(("artifacts.publish", digest), decide, Published, [(ARTIFACTS, digest)])
    )
