"""Defining topics."""

from msgspec import UNSET

from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.topics.projection import revision_of
from passdown.server.features.topics.queries import current_revision, present_topic, rules_at
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.visibility import visible_at
from passdown.wire import topics as wire
from passdown_domain.access import Right
from passdown_domain.rubric.document import TopicDocument, validated
from passdown_domain.topics import TopicDefined, with_requirements


class Unchanged(wire.Topic, frozen=True):
    """The answer to a document that was the current revision already."""


async def define_topic(context: RequestContext, topic: str, body: wire.Topic) -> wire.Topic:
    given = validated(TopicDocument(*(getattr(body, name) for name in TopicDocument.__struct_fields__)), topic)

    def decide(uow: UnitOfWork) -> wire.Topic:
        current = revision_of(uow, topic)
        document, asked = with_requirements(given, current), given.done_requires is not UNSET
        if current and rules_at(uow, current) == document:
            seen = visible_at(uow, context.caller, [current.seq])  # The built-in backlog has no event.
            if not any(each.withdrawn for each in seen.values()):
                return present_topic(document, current, asked, Unchanged)
        number = current.revision + 1 if current else 1
        uow.emit(context.caller.name, TopicDefined(topic=topic, revision=number, content=document))
        return present_topic(document, current_revision(uow, topic), asked)

    return await context.write(Right.ADMINISTER, Write(("topics.define", topic, body), decide, wire.Topic))
