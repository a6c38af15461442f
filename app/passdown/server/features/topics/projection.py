"""Each topic's current revision, and all of its revisions."""

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.events import Stamp
from passdown_domain.planning.backlog import BUILT_IN
from passdown_domain.rubric.document import Requirement
from passdown_domain.topics import Revision, TopicDefined

TOPICS = StateTable("topics", Revision, key=lambda each: each.topic)
_REVISIONS = StateTable("topic_revisions", Revision, key=lambda each: f"{each.revision} {each.topic}")


def revision_of(view: ReadView, topic: str, number: int | None = None) -> Revision | None:
    defined = view.get(TOPICS, topic) if number is None else view.get(_REVISIONS, f"{number} {topic}")
    return defined or (BUILT_IN if topic == BUILT_IN.topic and number in (None, BUILT_IN.revision) else None)


def done_requires(view: ReadView, topic: str) -> tuple[Requirement, ...]:
    """By the topic's latest revision, which also holds for the threads that were posted before it."""
    revision = revision_of(view, topic)
    return revision.done_requires if revision else ()


def topics_after(view: ReadView, after: str, limit: int) -> list[Revision]:
    """Topics by name. The built-in backlog is the last, where it moves none of those that a workspace has."""
    found = view.select(TOPICS, lambda c: [c.key > after], "key", limit)
    return [*found, BUILT_IN] if len(found) < limit and revision_of(view, BUILT_IN.topic) == BUILT_IN else found


PROJECTION = Projection("topics", version=2, tables=[TOPICS, _REVISIONS])


@PROJECTION.on(TopicDefined)
def _defined(uow: UnitOfWork, event: TopicDefined, stamp: Stamp) -> None:
    revision = Revision(event.topic, event.revision, stamp.seq, event.content.done_requires or ())
    uow.put(TOPICS, revision)
    uow.add(_REVISIONS, revision)
