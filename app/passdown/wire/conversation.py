"""Comments, questions and reviews. All of their text is other people's words."""

from datetime import datetime

import msgspec

from passdown.wire.common import Answer, AsOf, Name, Order, Paged, Request, Written
from passdown_domain.conversation.events import Decision
from passdown_domain.conversation.rules import CommentText, Options
from passdown_domain.leases.rules import WaitSeconds


class NewComment(Request, frozen=True, kw_only=True):
    """`@name` in the body tells that participant.

    `source_id` is its id in another tracker. Such a comment mentions nobody, and a repeat of it adds nothing.
    """

    body: CommentText
    source_id: Name | None = None


class NewQuestion(Request, frozen=True, kw_only=True):
    """`to` is who is told, by default the thread's author. `options` suggest answers."""

    body: CommentText
    to: Name | None = None
    options: Options | None = None


class NewAnswer(Request, frozen=True, kw_only=True):
    body: CommentText


class NewReview(Request, frozen=True, kw_only=True):
    """A request for changes needs a `body`. Give the `submission_id` that you read: a later one is then refused."""

    decision: Decision
    body: CommentText | None = None
    submission_id: Name | None = None


class QuestionQuery(Paged, frozen=True, kw_only=True):
    open: bool | None = None
    to: Name | None = None
    thread_id: Name | None = None
    order: Order = "asc"
    as_of: AsOf | None = None


class AnswerWait(Request, frozen=True, kw_only=True):
    """With `wait_seconds`, the answer comes as soon as the question is no longer open."""

    wait_seconds: WaitSeconds = 0
    as_of: AsOf | None = None


class TimelineQuery(Paged, frozen=True, kw_only=True):
    order: Order = "asc"
    as_of: AsOf | None = None


class Commented(Written, frozen=True, kw_only=True):
    """`mentions` are the participants that the text names. `warnings` are about what may be a slip.

    `about` is the submission that a review decided.
    """

    id: str
    thread_id: str
    about: str | None = None
    mentions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Comment(Answer, frozen=True, kw_only=True, omit_defaults=True):
    """`kind` is `comment`, `question`, `answer`, `submission` or `review`; later releases add others.

    `body` is null if there was none, or it is withdrawn. `about` is the question of an answer, or the submission of a
    review, whose `decision` is `approve` or `request_changes`.
    """

    id: str
    kind: str
    thread_id: str
    seq: int
    author: str
    at: datetime
    body: str | None
    withdrawn: bool
    mentions: tuple[str, ...] = ()
    to: str | None = None
    options: tuple[str, ...] = ()
    about: str | None = None
    decision: str | None = None
    cites: tuple[str, ...] = ()
    source_id: str | None = None

    def as_entry(self) -> "TimelineEntry":
        return msgspec.convert(self, TimelineEntry, from_attributes=True)


class TimelineEntry(Answer, frozen=True, kw_only=True, omit_defaults=True):
    """Something that was said on a thread. A comment has the kinds and fields of `Comment`.

    The other kinds are `reply`, and three with no id: `status` and `closing`, which have a `state`, and `reopening`.
    """

    kind: str
    seq: int
    author: str
    at: datetime
    body: str | None
    withdrawn: bool
    id: str | None = None
    state: str | None = None
    fence: int | None = None
    overrides: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    to: str | None = None
    options: tuple[str, ...] = ()
    about: str | None = None
    decision: str | None = None
    cites: tuple[str, ...] = ()


class Question(Answer, frozen=True, kw_only=True):
    """It is `open` until it is answered or withdrawn, or its thread is finished. `label` is that thread's."""

    id: str
    thread_id: str
    label: str
    seq: int
    author: str
    at: datetime
    to: str | None
    body: str | None
    options: tuple[str, ...]
    open: bool
    withdrawn: bool
    answer: Comment | None


class Submission(Answer, frozen=True, kw_only=True):
    """`outcome` is `pending`, `approved`, `changes_requested` or `withdrawn`; later releases may add others."""

    id: str
    seq: int
    author: str
    at: datetime
    to: str | None
    note: str | None
    cites: tuple[str, ...]
    outcome: str
    review: Comment | None


class Conversation(Answer, frozen=True, kw_only=True, omit_defaults=True):
    """What to read first on a thread: the questions last `answered`, the newest first, and its last `submission`.

    `more_open` counts the open questions that are left out.
    """

    answered: tuple[Question, ...] = ()
    open: tuple[Question, ...] = ()
    more_open: int = 0
    submission: Submission | None = None
