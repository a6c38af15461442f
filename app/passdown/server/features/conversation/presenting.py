"""Comments as readers see them, for this feature's answers and for those about threads and leases."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.threads.places import label
from passdown.server.features.threads.projection import QUESTIONS, THREADS
from passdown.server.runtime.visibility import Visible, visible_at
from passdown.wire import conversation as wire
from passdown_domain.access import Caller
from passdown_domain.artifacts.format import shorten
from passdown_domain.clock import to_datetime
from passdown_domain.conversation.events import (
    CommentEvent,
    QuestionAnswered,
    QuestionAsked,
    Remark,
    ThreadCommented,
    ThreadReviewed,
    ThreadSubmitted,
)
from passdown_domain.conversation.state import ANSWERS_KEPT, Question, Submission
from passdown_domain.leases.resources import threads_of
from passdown_domain.limits import limit
from passdown_domain.threads.state import Thread

_GRANT_TEXT_MAX = limit("grant_comment_max_characters", 2000)


def present_comment(seen: Visible) -> wire.Comment:
    event, remark = seen.data(CommentEvent), seen.content(Remark)
    return wire.Comment(
        id=event.comment_id,
        kind=event.KIND,
        thread_id=event.thread_id,
        seq=seen.entry.seq,
        author=seen.entry.actor,
        at=to_datetime(seen.entry.at),
        body=remark.body if remark else None,
        withdrawn=seen.withdrawn,
        mentions=event.mentions,
        options=remark.options if remark else (),
        **_part_played(event),
    )


def _part_played(event: CommentEvent) -> dict[str, Any]:
    match event:
        case ThreadCommented():
            return {"source_id": event.source_id}
        case QuestionAsked():
            return {"to": event.to}
        case QuestionAnswered():
            return {"about": event.question_id}
        case ThreadSubmitted():
            return {"to": event.to, "cites": event.cites}
        case ThreadReviewed():
            return {"about": event.submission_id, "decision": event.decision}
    return {}


def present_questions(view: ReadView, caller: Caller, found: Sequence[Question]) -> list[wire.Question]:
    posts = {each.id: each.posted_seq for each in view.get_many(THREADS, (it.thread_id for it in found))}
    said = (seq for each in found for seq in (each.seq, each.answer_seq) if seq)
    seen = visible_at(view, caller, [*posts.values(), *said])
    return [_question(each, label(seen[posts[each.thread_id]]), seen) for each in found]


def _question(question: Question, thread_label: str, seen: dict[int, Visible]) -> wire.Question:
    asked = present_comment(seen[question.seq])
    return wire.Question(
        id=question.id,
        thread_id=question.thread_id,
        label=thread_label,
        seq=question.seq,
        author=question.asker,
        at=asked.at,
        to=question.to,
        body=asked.body,
        options=asked.options,
        open=question.open,
        withdrawn=asked.withdrawn,
        answer=present_comment(seen[question.answer_seq]) if question.answer_seq else None,
    )


def present_conversation(view: ReadView, caller: Caller, thread: Thread) -> wire.Conversation | None:
    """None if nothing was asked or submitted."""
    kept = thread.conversation
    wanted = [*kept.answered, *(each.id for each in kept.unanswered)]
    questions = present_questions(view, caller, view.get_many(QUESTIONS, wanted))
    shown = wire.Conversation(
        answered=tuple(each for each in questions if each.answer),
        open=tuple(each for each in questions if each.open),
        submission=_submission(view, caller, kept.submission) if kept.submission else None,
    )
    return None if shown == wire.Conversation() else shown


def _submission(view: ReadView, caller: Caller, submission: Submission) -> wire.Submission:
    seen = visible_at(view, caller, filter(None, (submission.seq, submission.review_seq)))
    submitted = present_comment(seen[submission.seq])
    return wire.Submission(
        id=submission.id,
        seq=submission.seq,
        author=submission.by,
        at=submitted.at,
        to=submission.to,
        note=submitted.body,
        cites=submitted.cites,
        outcome=submission.outcome,
        review=present_comment(seen[submission.review_seq]) if submission.review_seq else None,
    )


def conversation_of_lease(view: ReadView, caller: Caller, resources: Sequence[str]) -> wire.Conversation | None:
    """That of the first thread among a lease's resources, with long texts cut."""
    held = view.get_many(THREADS, threads_of(resources)[:1])
    whole = present_conversation(view, caller, held[0]) if held else None
    return whole and briefer_conversation(whole, _GRANT_TEXT_MAX, most=ANSWERS_KEPT)


def briefer_conversation(whole: wire.Conversation, chars: int, most: int) -> wire.Conversation:
    """With `chars` for each text, and the `most` recent answers and oldest open questions."""

    def cut(text: str | None, allowed: int = chars) -> str | None:
        return text and shorten(text, max(2, allowed))

    def comment(each: wire.Comment | None) -> wire.Comment | None:
        return each and replace(each, body=cut(each.body), mentions=each.mentions[: chars // 100])

    def question(each: wire.Question) -> wire.Question:
        options = tuple(
            shorten(option, max(2, chars // 3)) for option in each.options[: 0 if each.answer else chars // 10]
        )
        brief = replace(each, label=shorten(each.label, chars), options=options, answer=comment(each.answer))
        return replace(brief, body=cut(each.body, chars // 2 if each.answer else chars))

    last = whole.submission
    return wire.Conversation(
        answered=tuple(map(question, whole.answered[:most])),
        open=tuple(map(question, whole.open[:most])),
        more_open=whole.more_open + len(whole.open[most:]),
        submission=last
        and replace(last, note=cut(last.note), cites=last.cites[: 4 * most], review=comment(last.review)),
    )
