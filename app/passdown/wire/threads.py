"""Posts, replies and threads."""

from datetime import datetime
from typing import Annotated, TypeAlias

from msgspec import Meta, field

from passdown.wire.common import Answer, AsOf, Limit, Name, Order, Page, Paged, Request, Time, Written
from passdown.wire.conversation import Comment, Conversation
from passdown.wire.evidence.observations import Citation, Cites
from passdown.wire.leases import Lease, Status
from passdown.wire.places import Place, Wait
from passdown_domain.limits import limit
from passdown_domain.planning.plan import AFTER_MAX, PRIORITY_DEFAULT, Priority
from passdown_domain.rubric.fields import Fields
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.threads.events import ClosedState, Judgement
from passdown_domain.threads.rules import Keywords, Title
from passdown_domain.threads.state import ThreadState
from passdown_domain.withdrawals import NoteText

REPLIES_DEFAULT = limit("replies_default_items", 10)

ThreadIds: TypeAlias = Annotated[list[Name], Meta(max_length=AFTER_MAX)]


class Writing(Request, frozen=True, kw_only=True):
    """Give `body` or `fields`. `cites` holds the ids of observations."""

    body: str | None = None
    fields: Fields | None = None
    cites: Cites | None = None


class PostDraft(Writing, frozen=True, kw_only=True):
    title: Title | None = None
    keywords: Keywords | None = None
    supersedes: Name | None = None
    artifact: Name | None = None


class NewPost(PostDraft, frozen=True, kw_only=True):
    """`artifact` is the SHA-256 of a published artifact. On `backlog`, a `title` alone will do.

    `priority` to `repository_aliases` are the thread's plan; with `supersedes` they add to that thread's plan.
    `source_id` is the work's id in another tracker, which no two threads may share.
    """

    priority: Priority | None = None
    after: ThreadIds | None = None
    parent: Name | None = None
    not_before: Time | None = None
    paths: list[Name] | None = None
    repository: Name | None = None
    repository_aliases: list[Name] | None = None
    source_id: Name | None = None


class NewReply(Writing, frozen=True, kw_only=True):
    lease_id: Name | None = None


class Check(PostDraft, frozen=True, kw_only=True):
    """A draft of a post, or of a reply if `thread_id` or `parent_body` is given."""

    thread_id: Name | None = None
    parent_body: str | None = None


class NewSubmission(Request, frozen=True, kw_only=True):
    """`to` is who is told, by default the thread's author. `cites` holds the ids of observations, such as runs."""

    to: Name | None = None
    note: NoteText | None = None
    cites: Cites | None = None


class Closing(Request, frozen=True, kw_only=True):
    state: ClosedState = "done"
    note: NoteText | None = None


class Reopening(Request, frozen=True, kw_only=True):
    note: NoteText | None = None


class Withdrawal(Request, frozen=True, kw_only=True):
    reason: NoteText | None = None


class ThreadQuery(Paged, frozen=True, kw_only=True):
    """`ready=true` lists what `next` would offer, in its order. `since` keeps the threads that changed from then on.

    `parent` keeps that thread's children, and with `ready=true` all that is under it, as it does for `next`.
    """

    topic: Name | None = None
    state: ThreadState | None = None
    author: Name | None = None
    holder: Name | None = None
    order: Order = "asc"
    as_of: AsOf | None = None
    ready: bool | None = None
    parent: Name | None = None
    keyword: Name | None = None
    since: Time | None = None
    source_id: Name | None = None
    in_review: bool | None = None


class RepliesQuery(Request, frozen=True, kw_only=True):
    """`limit`, `cursor` and `order` page through the replies and the comments. The `next` of either is a cursor."""

    limit: Limit = REPLIES_DEFAULT
    cursor: Name | None = None
    order: Order = "asc"
    as_of: AsOf | None = None


class Posted(Written, frozen=True, kw_only=True):
    """`sha256` is the digest of the body, in UTF-8. `warnings` are about a post's plan."""

    id: str
    sha256: str
    verdict: Verdict
    warnings: tuple[str, ...] = ()


class Message(Answer, frozen=True, kw_only=True):
    """Once withdrawn, the text and its digest are null for all but auditors and admins."""

    seq: int
    author: str
    at: datetime
    withdrawn: bool
    body: str | None
    sha256: str | None
    cites: tuple[str, ...]


class Post(Message, frozen=True, kw_only=True):
    title: str | None
    keywords: tuple[str, ...]
    artifact: str | None
    judgement: Judgement
    verdict: Verdict | None


class Reply(Message, frozen=True, kw_only=True):
    id: str
    lease_id: str | None
    fence: int | None


class ThreadSummary(Answer, frozen=True, kw_only=True):
    """`title` is the post's own, and null if it has none or is withdrawn. `label` always says something.

    An open thread is `ready` when it waits on nothing. `waiting_on` has the first 100 reasons why not.
    """

    id: str
    state: ThreadState
    superseded_by: str | None
    supersedes: str | None
    topic: str
    label: str
    title: str | None
    author: str
    posted_at: datetime
    updated_at: datetime
    withdrawn: bool
    holder: str | None
    expires_at: datetime | None
    takeovers: int
    reply_count: int
    comment_count: int = 0
    keywords: tuple[str, ...] = ()
    source_id: str | None = None
    priority: int = PRIORITY_DEFAULT
    after: tuple[str, ...] = ()
    parent: str | None = None
    not_before: datetime | None = None
    paths: tuple[str, ...] = ()
    repository: str | None = None
    ready: bool = False
    waiting_on: tuple[Wait, ...] = ()


class Thread(ThreadSummary, frozen=True, kw_only=True):
    """`evidence` gives the standing of what the post, these replies, the statuses and the last submission cite."""

    conversation: Conversation | None = None
    post: Post
    replies: Page[Reply]
    comments: Page[Comment] = field(default_factory=lambda: Page(items=[], next=None))
    lease: Lease | None
    status: Status | None
    evidence: list[Citation]
    plan: Place | None = None


class ThreadChanged(Written, frozen=True, kw_only=True):
    """`overrides` is what the topic required, if an admin has closed the thread without it."""

    id: str
    state: ThreadState
    overrides: tuple[str, ...] = ()
