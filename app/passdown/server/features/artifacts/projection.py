"""Published artifacts, by their digest. Their bytes stay in the log."""

from msgspec.structs import replace

from passdown.server.eventstore.state_tables import View
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.artifacts.published import Artifact, ArtifactPublished, Attachment, Copy
from passdown_domain.events import Event, Stamp
from passdown_domain.threads.events import ThreadPosted
from passdown_domain.withdrawals import ContentWithdrawn

ARTIFACTS = View("artifacts", Artifact, key=lambda artifact: artifact.sha256)


def digest_in(event: Event) -> str | None:
    """The artifact that an event publishes or attaches."""
    if isinstance(event, ArtifactPublished):
        return event.content.sha256
    return event.content.artifact if isinstance(event, ThreadPosted) else None


projection = Projection()


@projection.on(ArtifactPublished)
def _published(ledger: Ledger, event: ArtifactPublished, stamp: Stamp) -> None:
    known = ledger.get(ARTIFACTS, event.content.sha256) or Artifact(event.content.sha256, stamp.seq)
    ledger.put(ARTIFACTS, replace(known, last_seq=stamp.seq, copies=(*known.copies, Copy(stamp.seq, stamp.actor))))


@projection.on(ThreadPosted)
def _attached(ledger: Ledger, event: ThreadPosted, stamp: Stamp) -> None:
    if event.content.artifact:
        known = ledger.need(ARTIFACTS, event.content.artifact)
        ledger.put(ARTIFACTS, replace(known, posts=(*known.posts, Attachment(stamp.seq, stamp.actor, event.thread_id))))


@projection.on(ContentWithdrawn)
def _withdrawn(ledger: Ledger, event: ContentWithdrawn, stamp: Stamp) -> None:
    if digest := digest_in(ledger.entries([event.seq])[event.seq].event()):
        ledger.put(ARTIFACTS, ledger.need(ARTIFACTS, digest).without(event.seq))
