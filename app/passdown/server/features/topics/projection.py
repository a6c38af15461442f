"""Each topic's current revision, and all of its revisions."""

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import View
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.events import Stamp
from passdown_domain.topics import Revision, TopicDefined

TOPICS = View("topics", Revision, key=lambda each: each.topic)
_REVISIONS = View("topic_revisions", Revision, key=lambda each: f"{each.revision} {each.topic}")


def revision(snapshot: Snapshot, topic: str, number: int | None = None) -> Revision | None:
    return snapshot.get(TOPICS, topic) if number is None else snapshot.get(_REVISIONS, f"{number} {topic}")


def listed(snapshot: Snapshot, after: str, limit: int) -> list[Revision]:
    return snapshot.select(TOPICS, lambda c: [c.key > after], "key", limit)


projection = Projection()


@projection.on(TopicDefined)
def _defined(ledger: Ledger, event: TopicDefined, stamp: Stamp) -> None:
    ledger.put(TOPICS, Revision(event.topic, event.revision, stamp.seq))
    ledger.add(_REVISIONS, Revision(event.topic, event.revision, stamp.seq))
