"""Topics, and the policy that holds on all of them."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
from msgspec.structs import asdict

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.topics import projection as topics
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.visibility import seen_at
from passdown.wire import topics as wire
from passdown.wire.common import Page, Paged
from passdown_domain import limits
from passdown_domain.access import Right
from passdown_domain.errors import NotFound
from passdown_domain.rubric.builtin import POLICY_VERSION
from passdown_domain.rubric.document import TopicDocument, validated
from passdown_domain.topics import WHAT_A_POST_IS, Revision, TopicDefined


class Unchanged(wire.Topic, frozen=True):
    """The answer to a document that was the current revision already."""


async def policy(call: Call) -> wire.Policy:
    """Show what a post does not do, and every limit."""
    return await call.read(
        Right.READ,
        lambda _: wire.Policy(version=POLICY_VERSION, posts=list(WHAT_A_POST_IS), limits=limits.declared()),
    )


async def define(call: Call, topic: str, body: wire.Topic) -> wire.Topic:
    """Make a topic, or its next revision. A document that equals the current one changes nothing."""
    document = validated(TopicDocument(*(getattr(body, name) for name in TopicDocument.__struct_fields__)), topic)

    def decide(ledger: Ledger) -> wire.Topic:
        current = topics.revision(ledger, topic)
        if current and rules_at(ledger, current) == document:
            withdrawn = seen_at(ledger, call.caller, [current.seq])[current.seq].withdrawn
            if not withdrawn:
                return _shown(document, current, Unchanged)
        number = current.revision + 1 if current else 1
        ledger.emit(call.caller.name, TopicDefined(topic=topic, revision=number, content=document))
        return _shown(document, current_revision(ledger, topic))

    return await call.write(Right.ADMINISTER, Write(("topics.define", topic, body), decide, wire.Topic))


async def get(call: Call, topic: str, query: wire.TopicQuery) -> wire.Topic:
    """Show a topic's rules and examples, as they stand or at an earlier `revision`."""

    def view(snapshot: Snapshot) -> wire.Topic:
        latest = current_revision(snapshot, topic)
        revision = topics.revision(snapshot, topic, query.revision)
        if revision is None:
            raise NotFound(f"The topic {topic} has no revision {query.revision}. Its latest is {latest.revision}.")
        content = seen_at(snapshot, call.caller, [revision.seq])[revision.seq].entry.content
        if content is None:
            raise NotFound(f"The text of revision {revision.revision} of the topic {topic} is withdrawn.")
        return _shown(_document(content), revision)

    return await call.read(Right.READ, view)


async def listed(call: Call, query: Paged) -> Page[wire.TopicSummary]:
    """List the topics by name."""

    def view(snapshot: Snapshot) -> Page[wire.TopicSummary]:
        def present(revisions: Sequence[Revision]) -> list[wire.TopicSummary]:
            seen = seen_at(snapshot, call.caller, (each.seq for each in revisions))
            return [
                wire.TopicSummary(
                    topic=each.topic,
                    revision=each.revision,
                    tagline=_document(seen[each.seq].entry.content or b"{}").tagline or None,
                    enforces=rules_at(snapshot, each).enforces,
                )
                for each in revisions
            ]

        found = topics.listed(snapshot, paging.key_of(snapshot, query.cursor) or "", query.limit + 1)
        return paging.page(snapshot, found, query.limit, lambda each: each.topic, present)

    return await call.read(Right.READ, view)


def current_revision(snapshot: Snapshot, topic: str) -> Revision:
    revision = topics.revision(snapshot, topic)
    if revision is None:
        known = ", ".join(each.topic for each in topics.listed(snapshot, "", 20))
        raise NotFound(f"There is no topic {topic!r}. These exist: {known}.")
    return revision


def rules_at(snapshot: Snapshot, revision: Revision) -> TopicDocument:
    """The document to judge by. It is not for showing, since its text may be withdrawn."""
    return _document(snapshot.content(revision.seq))


@lru_cache(maxsize=64)
def _document(content: bytes) -> TopicDocument:
    return msgspec.json.decode(content, type=TopicDocument)


def _shown(document: TopicDocument, revision: Revision, kind: type[wire.Topic] = wire.Topic) -> wire.Topic:
    return kind(**asdict(document), revision=revision.revision, seq=revision.seq)
