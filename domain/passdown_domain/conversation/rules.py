"""The decisions about comments and questions."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from passdown_domain.access import Right
from passdown_domain.conversation.events import CommentEvent, QuestionAnswered, QuestionAsked, Remark, ThreadCommented
from passdown_domain.conversation.state import Question
from passdown_domain.errors import Conflict, invalid
from passdown_domain.identity.participants import Participant
from passdown_domain.limits import limit
from passdown_domain.text import normal_text
from passdown_domain.threads.rules import require_unfinished
from passdown_domain.threads.state import Thread

COMMENT_MAX = limit("comment_max_characters", 8000)
OPEN_QUESTIONS_MAX = limit("open_questions_per_thread_max", 20)

CommentText: TypeAlias = Annotated[str, Meta(max_length=COMMENT_MAX)]
Option: TypeAlias = Annotated[str, Meta(max_length=limit("question_option_max_characters", 200))]
Options: TypeAlias = Annotated[list[Option], Meta(max_length=limit("question_options_max", 10))]


class AlreadyAnswered(Conflict):
    """A question is answered once."""

    code = "already_answered"
    answered_by: str


class QuestionWithdrawn(Conflict):
    """The question was withdrawn, and needs no answer."""

    code = "question_withdrawn"


class TooManyQuestions(Conflict):
    """The thread has all the open questions that it may."""

    code = "too_many_questions"


class Draft(Struct, frozen=True):
    """What someone is about to say, with the id that it will have. `remark` is None if they gave no text."""

    id: str
    remark: Remark | None
    mentions: tuple[str, ...] = ()


def remark_of(body: str | None, options: Sequence[str] = ()) -> Remark | None:
    text = normal_text(body or "").rstrip().lstrip("\n")
    tidy = dict.fromkeys(filter(None, (" ".join(option.split()) for option in options)))
    return Remark(text, tuple(tidy)) if text else None


def comment(thread: Thread, draft: Draft, source_id: str | None) -> ThreadCommented:
    """Any thread takes comments, a finished one too."""
    return ThreadCommented(
        thread_id=thread.id,
        comment_id=draft.id,
        mentions=draft.mentions,
        content=required(draft, "Write the comment."),
        source_id=source_id,
    )


def ask(thread: Thread, draft: Draft, by: str, to: Participant | None) -> QuestionAsked:
    remark = required(draft, "Write the question.")
    require_askable(thread)
    return QuestionAsked(
        thread_id=thread.id, comment_id=draft.id, mentions=draft.mentions, content=remark, to=addressee(to, by)
    )


def require_askable(thread: Thread) -> None:
    require_unfinished(thread, "It can wait for no answer. Comment on it instead.")
    if len(thread.conversation.unanswered) >= OPEN_QUESTIONS_MAX:
        raise TooManyQuestions(
            f"Thread {thread.id} has {OPEN_QUESTIONS_MAX} open questions. Answer or withdraw one, or write a comment."
        )


def warnings(thread: Thread, event: CommentEvent, by: str, unknown: Sequence[str]) -> tuple[str, ...]:
    """What was allowed, and is probably not what its author meant. `unknown` are mentions that name nobody."""
    found = [f"No participant is called {name}, so @{name} tells nobody." for name in unknown]
    if isinstance(event, QuestionAsked) and thread.recorded == "blocked":
        found.append(
            "The thread was blocked before you asked, so the answer will not lift that. "
            "If the answer is all that it lacks, report it as blocked again, or as working."
        )
    if isinstance(event, QuestionAsked) and not (event.to or event.mentions) and by == thread.author:
        found.append("Nobody is told, since the thread is your own. To tell someone, mention them in a comment.")
    return tuple(found)


def answer(question: Question, draft: Draft) -> QuestionAnswered:
    """An addressee is only who is told. Anyone may answer, and with any words."""
    remark = required(draft, "Write the answer.")
    instead = f"To say more, comment on thread {question.thread_id}."
    if question.answered_by:
        raise AlreadyAnswered(
            f"{question.answered_by} has answered this question already. {instead}", answered_by=question.answered_by
        )
    if question.withdrawn:
        raise QuestionWithdrawn(f"This question was withdrawn. {instead}")
    return QuestionAnswered(
        thread_id=question.thread_id,
        comment_id=draft.id,
        mentions=draft.mentions,
        content=remark,
        question_id=question.id,
        asker=question.asker,
    )


def addressee(to: Participant | None, by: str) -> str | None:
    if to and (to.name == by or to.role not in Right.WORK.value):
        raise invalid("to", "must be another participant who may write: a member or an admin. Or leave it out.")
    return to.name if to else None


def required(draft: Draft, remedy: str) -> Remark:
    if draft.remark is None:
        raise invalid("body", f"is empty. {remedy}")
    return draft.remark
