"""What comments leave behind. Their text stays in the log."""

from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.conversation.events import (
    CommentEvent,
    QuestionAnswered,
    QuestionAsked,
    ThreadReviewed,
    ThreadSubmitted,
)
from passdown_domain.events import Stamp
from passdown_domain.limits import limit

ANSWERS_KEPT = limit("latest_answers_shown", 3)

Outcome: TypeAlias = Literal["pending", "approved", "changes_requested", "withdrawn"]


class Comment(Struct, frozen=True):
    """Where a comment of any kind stands."""

    id: str
    thread_id: str
    seq: int


class Question(Struct, frozen=True, omit_defaults=True):
    """`thread_id` follows the work when its thread is superseded. It is `moot` while that thread is finished."""

    id: str
    thread_id: str
    seq: int
    asker: str
    to: str | None = None
    answer_seq: int | None = None
    answered_by: str | None = None
    withdrawn: bool = False
    moot: bool = False

    @property
    def open(self) -> bool:
        return self.answer_seq is None and not self.withdrawn and not self.moot


class Unanswered(Struct, frozen=True):
    id: str
    seq: int


class Submission(Struct, frozen=True, omit_defaults=True):
    """`review_seq` is the event that decided it."""

    id: str
    by: str
    seq: int
    to: str | None = None
    outcome: Outcome = "pending"
    review_seq: int | None = None


class Conversation(Struct, frozen=True, omit_defaults=True):
    """What a thread keeps of its comments: their count, the questions last `answered`, and the last `submission`."""

    comments: int = 0
    unanswered: tuple[Unanswered, ...] = ()
    answered: tuple[str, ...] = ()
    submission: Submission | None = None

    @property
    def in_review(self) -> Submission | None:
        return self.submission if self.submission and self.submission.outcome == "pending" else None

    @property
    def approved(self) -> Submission | None:
        return self.submission if self.submission and self.submission.outcome == "approved" else None

    def after(self, event: CommentEvent, stamp: Stamp) -> "Conversation":
        counted = replace(self, comments=self.comments + 1)
        match event:
            case QuestionAsked():
                return replace(counted, unanswered=(*self.unanswered, Unanswered(event.comment_id, stamp.seq)))
            case QuestionAnswered():
                rest = tuple(each for each in self.unanswered if each.id != event.question_id)
                return replace(counted, unanswered=rest, answered=(event.question_id, *self.answered)[:ANSWERS_KEPT])
            case ThreadSubmitted():
                return replace(counted, submission=Submission(event.comment_id, stamp.actor, stamp.seq, event.to))
            case ThreadReviewed() if self.submission:
                outcome: Outcome = "approved" if event.decision == "approve" else "changes_requested"
                return replace(counted, submission=replace(self.submission, outcome=outcome, review_seq=stamp.seq))
        return counted

    def without_question_at(self, seq: int) -> "Conversation":
        return replace(self, unanswered=tuple(each for each in self.unanswered if each.seq != seq))

    def out_of_review(self) -> "Conversation":
        """A submission that nobody has decided is withdrawn by whatever else happens to the work."""
        return replace(self, submission=replace(self.in_review, outcome="withdrawn")) if self.in_review else self

    def reopened(self) -> "Conversation":
        """An approval does not speak for work that was taken up again."""
        return replace(self, submission=None) if self.approved else self

    def passed_on(self) -> "Conversation":
        """What a successor starts with. The questions and any request for changes belong to the work."""
        sent_back = self.submission if self.submission and self.submission.outcome == "changes_requested" else None
        return Conversation(unanswered=self.unanswered, answered=self.answered, submission=sent_back)
