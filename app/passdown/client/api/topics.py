"""Topics and the policy."""

from collections.abc import Mapping
from typing import Any

from passdown.client.api.threads import DEFAULT_TOPIC
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Page, Paged
from passdown.wire.topics import Policy, Topic, TopicQuery, TopicSummary


class Topics(Operations):
    @operation
    def policy(self) -> Steps[Policy]:
        return self._get("/api/policy", Policy)

    @operation
    def topics(self, *, limit: int = PAGE_DEFAULT, cursor: str | None = None) -> Steps[Page[TopicSummary]]:
        return self._get("/api/topics", Page[TopicSummary], Paged(limit=limit, cursor=cursor))

    @operation
    def topic(
        self, name: str = DEFAULT_TOPIC, *, revision: int | None = None, with_done_requires: bool = False
    ) -> Steps[Topic]:
        return self._get(
            f"/api/topics/{segment(name, 'topic')}",
            Topic,
            TopicQuery(revision=revision, with_done_requires=with_done_requires),
        )

    @operation
    def put_topic(
        self, name: str, document: Topic | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Steps[Topic]:
        """Make a topic, or its next revision. If the document has no `done_requires`, that stays as it is."""
        body = dict(document) if isinstance(document, Mapping) else document
        return self._write(f"/api/topics/{segment(name, 'topic')}", Topic, body, idempotency_key, method="PUT")
