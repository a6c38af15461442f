"""Topics, and the policy that holds on all of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from msgspec import UNSET
from msgspec.structs import asdict

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.topics.projection import revision_of, topics_after
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown.wire import topics as wire
from passdown.wire.common import Page, Paged
from passdown_domain import limits
from passdown_domain.access import Caller, Right
from passdown_domain.errors import NotFound
from passdown_domain.events import Entry, decode
from passdown_domain.planning.backlog import BACKLOG, BUILT_IN
from passdown_domain.rubric.builtin import POLICY_VERSION
from passdown_domain.rubric.document import TopicDocument
from passdown_domain.topics import WHAT_A_POST_IS, Revision, TopicDefined


async def get_policy(context: RequestContext) -> wire.Policy:
    return await context.read(
        Right.READ,
        lambda _: wire.Policy(version=POLICY_VERSION, posts=list(WHAT_A_POST_IS), limits=limits.declared()),
    )


async def get_topic(context: RequestContext, topic: str, query: wire.TopicQuery) -> wire.Topic:

    def read(view: ReadView) -> wire.Topic:
        latest = current_revision(view, topic)
        revision = revision_of(view, topic, query.revision)
        if revision is None:
            raise NotFound(f"The topic {topic} has no revision {query.revision}. Its latest is {latest.revision}.")
        document = shown_documents(view, context.caller, [revision])[revision]
        if document is None:
            raise NotFound(f"The text of revision {revision.revision} of the topic {topic} is withdrawn.")
        return present_topic(document, revision, query.with_done_requires)

    return await context.read(Right.READ, read)


async def list_topics(context: RequestContext, query: Paged) -> Page[wire.TopicSummary]:

    def read(view: ReadView) -> Page[wire.TopicSummary]:
        def present(revisions: Sequence[Revision]) -> list[wire.TopicSummary]:
            shown = shown_documents(view, context.caller, revisions)
            return [
                wire.TopicSummary(
                    topic=each.topic,
                    revision=each.revision,
                    tagline=(shown[each] or TopicDocument()).tagline or None,
                    enforces=rules_at(view, each).enforces,
                    done_requires=each.done_requires,
                )
                for each in revisions
            ]

        found = topics_after(view, paging.key_of(view, query.cursor) or "", query.limit + 1)
        return paging.page(view, found, query.limit, lambda each: each.topic, present)

    return await context.read(Right.READ, read)


def current_revision(view: ReadView, topic: str) -> Revision:
    revision = revision_of(view, topic)
    if revision is None:
        known = ", ".join(each.topic for each in topics_after(view, "", 20))
        raise NotFound(f"There is no topic {topic!r}. These exist: {known}.")
    return revision


def rules_at(view: ReadView, revision: Revision) -> TopicDocument:
    """The document to judge by. It is not for showing, since its text may be withdrawn."""
    return BACKLOG if revision == BUILT_IN else _document(view.entry(revision.seq))


def shown_documents(
    view: ReadView, caller: Caller, revisions: Sequence[Revision]
) -> dict[Revision, TopicDocument | None]:
    """Each revision's document, or None if it is withdrawn from the caller's view."""
    seen = visible_at(view, caller, (each.seq for each in revisions))
    return {each: BACKLOG if each == BUILT_IN else seen[each.seq].content(TopicDocument) for each in revisions}


@lru_cache(maxsize=64)
def _document(entry: Entry) -> TopicDocument:
    return cast(TopicDefined, decode(entry)).content


def present_topic(
    document: TopicDocument, revision: Revision, with_done_requires: bool, kind: type[wire.Topic] = wire.Topic
) -> wire.Topic:
    """The first release's client refuses a document with a field that it does not know, so that one is asked for."""
    required: dict[str, Any] = {"done_requires": revision.done_requires if with_done_requires else UNSET}
    return kind(**asdict(document) | required, revision=revision.revision, seq=revision.seq)
