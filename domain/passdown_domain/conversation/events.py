"""What can be said on a thread besides a reply. Each of these events is a comment, and most have a part to play.

Whom an event concerns stands in its data. What was said is its content, which can be withdrawn.
"""

from typing import ClassVar, Literal, TypeAlias

from msgspec import Struct

from passdown_domain.threads.events import ThreadEvent

Kind: TypeAlias = Literal["comment", "question", "answer", "submission", "review"]
Decision: TypeAlias = Literal["approve", "request_changes"]


class Remark(Struct, frozen=True, omit_defaults=True):
    """`options` are the answers that a question suggests."""

    body: str
    options: tuple[str, ...] = ()


class CommentEvent(ThreadEvent, frozen=True, kw_only=True):
    """`mentions` are the participants that the text names with an @, as their names are spelled."""

    KIND: ClassVar[Kind]
    comment_id: str
    mentions: tuple[str, ...] = ()
    content: Remark | None = None


class ThreadCommented(CommentEvent, frozen=True, kw_only=True):
    """With a `source_id`, it was brought in from another tracker, and is no news to anyone."""

    TYPE = "thread.commented"
    KIND = "comment"
    source_id: str | None = None


class QuestionAsked(CommentEvent, frozen=True, kw_only=True):
    """The question is open until it is answered, or its text is withdrawn."""

    TYPE = "question.asked"
    KIND = "question"
    to: str | None


class QuestionAnswered(CommentEvent, frozen=True, kw_only=True):
    """If the thread of the question was superseded, `thread_id` is its last successor."""

    TYPE = "question.answered"
    KIND = "answer"
    question_id: str
    asker: str


class ThreadSubmitted(CommentEvent, frozen=True, kw_only=True):
    """The holder asks for a review. The release of the lease follows, in the same write."""

    TYPE = "thread.submitted"
    KIND = "submission"
    lease_id: str
    fence: int
    to: str | None
    cites: tuple[str, ...]


class ThreadReviewed(CommentEvent, frozen=True, kw_only=True):
    """An approval makes the thread done, with no further event. A request for changes ends its wait."""

    TYPE = "thread.reviewed"
    KIND = "review"
    submission_id: str
    submitter: str
    decision: Decision
