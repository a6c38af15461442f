"""Posts, replies and threads. Wherever a thread is needed, its id does as well."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from passdown.client.arguments import AsOf, Id, Ids, When, id_of, ids_of, moment, several
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire import threads as wire
from passdown.wire.common import PAGE_DEFAULT, Order, Page, Written
from passdown.wire.evidence.observations import Observation
from passdown.wire.threads import Posted, Thread, ThreadChanged, ThreadSummary
from passdown_domain import ids
from passdown_domain.rubric.fields import Fields
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.threads.events import ClosedState
from passdown_domain.threads.state import ThreadState

DEFAULT_TOPIC = "handoffs"

AnyFields: TypeAlias = Fields | Mapping[str, str | Sequence[str]]
Words: TypeAlias = str | Iterable[str] | None


class Threads(Operations):
    @operation
    def post(
        self,
        body: str | None = None,
        *,
        fields: AnyFields | None = None,
        title: str | None = None,
        keywords: Words = None,
        supersedes: Id | None = None,
        cites: Words = None,
        artifact: str | None = None,
        topic: str = DEFAULT_TOPIC,
        priority: int | None = None,
        after: Ids = None,
        parent: Id | None = None,
        not_before: When | None = None,
        paths: Words = None,
        repository: str | None = None,
        repository_aliases: Sequence[str] = (),
        source_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[Posted]:
        """Start a thread, from `body` or `fields`. Raises `RubricRejected`, whose verdict says what to add."""
        request = wire.NewPost(
            **_writing(body, fields, cites),
            title=title,
            keywords=several(keywords),
            supersedes=None if supersedes is None else id_of(supersedes),
            artifact=artifact,
            priority=priority,
            after=ids_of(after),
            parent=None if parent is None else id_of(parent),
            not_before=moment(not_before),
            paths=several(paths),
            repository=repository,
            repository_aliases=several(repository_aliases),
            source_id=source_id,
        )
        return self._write(f"/api/topics/{segment(topic, 'topic')}/posts", Posted, request, idempotency_key)

    @operation
    def reply(
        self,
        thread: Id,
        body: str | None = None,
        *,
        fields: AnyFields | None = None,
        lease: Id | None = None,
        cites: Words = None,
        idempotency_key: str | None = None,
    ) -> Steps[Posted]:
        """Reply to a thread. Under a `lease`, the reply renews it, or raises `LeaseLost`."""
        request = wire.NewReply(**_writing(body, fields, cites), lease_id=None if lease is None else id_of(lease))
        return self._write(thread_path(thread, "/replies"), Posted, request, idempotency_key)

    @operation
    def check(
        self,
        body: str | None = None,
        *,
        fields: AnyFields | None = None,
        title: str | None = None,
        keywords: Words = None,
        cites: Words = None,
        thread: Id | None = None,
        parent_body: str | None = None,
        supersedes: Id | None = None,
        topic: str | None = None,
    ) -> Steps[Verdict]:
        """Judge a draft and store nothing. With `thread` or `parent_body`, it is judged as a reply."""
        if topic is None and thread is not None:
            topic = (yield from Threads.thread(self, thread, limit=1)).topic
        request = wire.Check(
            **_writing(body, fields, cites),
            title=title,
            keywords=several(keywords),
            thread_id=None if thread is None else id_of(thread),
            parent_body=parent_body,
            supersedes=None if supersedes is None else id_of(supersedes),
        )
        return (
            yield from self._write(f"/api/topics/{segment(topic or DEFAULT_TOPIC, 'topic')}/check", Verdict, request)
        )

    @operation
    def threads(
        self,
        *,
        topic: str | None = None,
        state: ThreadState | None = None,
        author: str | None = None,
        holder: str | None = None,
        ready: bool | None = None,
        parent: Id | None = None,
        keyword: str | None = None,
        since: When | None = None,
        source_id: str | None = None,
        in_review: bool | None = None,
        order: Order = "asc",
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[ThreadSummary]]:
        """List threads by age. With `ready=True` they are those that `claim_next` would offer, in its order."""
        query = wire.ThreadQuery(
            topic=topic,
            state=state,
            author=author,
            holder=holder,
            ready=ready,
            parent=None if parent is None else id_of(parent),
            keyword=keyword,
            since=moment(since),
            source_id=source_id,
            in_review=in_review,
            order=order,
            as_of=moment(as_of),
            limit=limit,
            cursor=cursor,
        )
        return self._get("/api/threads", Page[ThreadSummary], query)

    @operation
    def thread(
        self,
        thread: Id,
        *,
        as_of: AsOf | None = None,
        order: Order = "asc",
        limit: int = wire.REPLIES_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Thread]:
        """One thread. `order`, `limit` and `cursor` page through its replies and its comments."""
        return self._get(
            thread_path(thread),
            Thread,
            wire.RepliesQuery(limit=limit, cursor=cursor, order=order, as_of=moment(as_of)),
        )

    @operation
    def close_thread(
        self,
        thread: Id,
        state: ClosedState = "done",
        note: str | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Steps[ThreadChanged]:
        return self._write(
            thread_path(thread, "/close"), ThreadChanged, wire.Closing(state=state, note=note), idempotency_key
        )

    @operation
    def reopen_thread(
        self, thread: Id, note: str | None = None, *, idempotency_key: str | None = None
    ) -> Steps[ThreadChanged]:
        return self._write(thread_path(thread, "/reopen"), ThreadChanged, wire.Reopening(note=note), idempotency_key)

    @operation
    def withdraw(
        self, what: Id | int, reason: str | None = None, *, idempotency_key: str | None = None
    ) -> Steps[Written]:
        """Hide the text of a post, a reply, a comment or an observation by its id, or of any event by its `seq`."""
        if not isinstance(what, int) and ids.OBSERVATION.starts(id_of(what)):
            what = (yield from self._get(f"/api/observations/{segment(id_of(what))}", Observation)).seq
        if isinstance(what, int):
            path = f"/api/events/{what}"
        elif ids.is_comment(id_of(what)):
            path = f"/api/comments/{segment(id_of(what))}"
        else:
            path = f"/api/replies/{segment(id_of(what))}" if ids.REPLY.starts(id_of(what)) else thread_path(what)
        return (yield from self._write(f"{path}/withdraw", Written, wire.Withdrawal(reason=reason), idempotency_key))


def thread_path(thread: Id, action: str = "") -> str:
    return f"/api/threads/{segment(id_of(thread).removeprefix('thread:'), 'thread')}{action}"


def _writing(body: str | None, fields: AnyFields | None, cites: Words) -> dict[str, Any]:
    return {
        "body": body,
        "fields": dict(fields) if isinstance(fields, Mapping) else fields,
        "cites": several(cites),
    }
