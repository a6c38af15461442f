"""Published artifacts, by their digest. Their bytes stay in the log."""

from msgspec.structs import replace

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.artifacts.published import Artifact, ArtifactPublished, Attachment, Copy
from passdown_domain.events import Event, Stamp, decode
from passdown_domain.threads.events import ThreadPosted
from passdown_domain.withdrawals import ContentWithdrawn

ARTIFACTS = StateTable("artifacts", Artifact, key=lambda artifact: artifact.sha256)


def digest_in(event: Event) -> str | None:
    """The artifact that an event publishes or attaches."""
    if isinstance(event, ArtifactPublished):
        return event.content.sha256
    return event.content.artifact if isinstance(event, ThreadPosted) else None


PROJECTION = Projection("artifacts", version=1, tables=[ARTIFACTS])


@PROJECTION.on(ArtifactPublished)
def _published(uow: UnitOfWork, event: ArtifactPublished, stamp: Stamp) -> None:
    known = uow.get(ARTIFACTS, event.content.sha256) or Artifact(event.content.sha256, stamp.seq)
    uow.put(ARTIFACTS, replace(known, last_seq=stamp.seq, copies=(*known.copies, Copy(stamp.seq, stamp.actor))))


@PROJECTION.on(ThreadPosted)
def _attached(uow: UnitOfWork, event: ThreadPosted, stamp: Stamp) -> None:
    if event.content.artifact:
        known = uow.need(ARTIFACTS, event.content.artifact)
        uow.put(ARTIFACTS, replace(known, posts=(*known.posts, Attachment(stamp.seq, stamp.actor, event.thread_id))))


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    if digest := digest_in(decode(uow.entry(event.seq))):
        uow.put(ARTIFACTS, uow.need(ARTIFACTS, digest).without(event.seq))
