"""Reading comments and questions, and waiting for an answer."""

from typing import Any

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.conversation.presenting import present_comment, present_questions
from passdown.server.features.conversation.projection import COMMENTS, find_questions
from passdown.server.features.identity.projection import spelling
from passdown.server.features.threads.projection import QUESTIONS
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.long_polls import read_until
from passdown.server.runtime.visibility import Visible, visible, visible_at
from passdown.wire import conversation as wire
from passdown.wire.common import Page
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.conversation.events import CommentEvent
from passdown_domain.conversation.state import Comment, Question
from passdown_domain.errors import NotFound, invalid
from passdown_domain.events import EVENT_TYPES, Event
from passdown_domain.leases.events import StatusReported
from passdown_domain.threads.events import Text, ThreadClosed, ThreadReopened, ThreadReplied

_SAID = (CommentEvent, ThreadReplied, StatusReported, ThreadClosed, ThreadReopened)
_TIMELINE_TYPES = tuple(name for name, kind in EVENT_TYPES.items() if issubclass(kind, _SAID))


async def get_comment(context: RequestContext, comment_id: str) -> wire.Comment:
    def read(view: ReadView) -> wire.Comment:
        seq = find_comment(view, comment_id).seq
        return present_comment(visible_at(view, context.caller, [seq])[seq])

    return await context.read_by_key(Right.READ, read, [(COMMENTS, comment_id)])


async def list_questions(context: RequestContext, query: wire.QuestionQuery) -> Page[wire.Question]:
    def read(view: ReadView) -> Page[wire.Question]:
        found = find_questions(
            view,
            paging.position_of(view, query.cursor),
            query.limit + 1,
            query.order == "desc",
            is_open=query.open,
            to=spelling(view, query.to) if query.to else None,
            thread_id=find_thread(view, query.thread_id).id if query.thread_id else None,
        )
        return paging.page(
            view, found, query.limit, lambda each: each.seq, lambda some: present_questions(view, context.caller, some)
        )

    return await context.read(Right.READ, read, query.as_of)


async def get_question(context: RequestContext, question_id: str, query: wire.AnswerWait) -> wire.Question:
    def read(view: ReadView) -> wire.Question:
        return present_questions(view, context.caller, [find_question(view, question_id)])[0]

    if query.wait_seconds and query.as_of:
        raise invalid("wait_seconds", "cannot go with `as_of`, since the past does not change.")
    rows = [(QUESTIONS, question_id)]
    if query.wait_seconds:
        return await read_until(context, read, lambda question: not question.open, query.wait_seconds, rows)
    return await context.read_by_key(Right.READ, read, rows, query.as_of)


async def get_timeline(context: RequestContext, thread_id: str, query: wire.TimelineQuery) -> Page[wire.TimelineEntry]:
    def read(view: ReadView) -> Page[wire.TimelineEntry]:
        subject, descending = f"thread:{find_thread(view, thread_id).id}", query.order == "desc"
        after, upto = 0, view.seq
        if (beyond := paging.position_of(view, query.cursor)) is not None:
            after, upto = (0, min(beyond - 1, upto)) if descending else (beyond, upto)
        found = log.find(view, log.Filter(after, upto, _TIMELINE_TYPES, subject=subject), query.limit + 1, descending)
        return paging.page(
            view,
            list(found),
            query.limit,
            lambda each: each.seq,
            lambda some: [_timeline_entry(each) for each in visible(view, context.caller, some)],
        )

    return await context.read(Right.READ, read, query.as_of)


def _timeline_entry(seen: Visible) -> wire.TimelineEntry:
    text, entry = seen.content(Text), seen.entry
    said: dict[str, Any] = {"seq": entry.seq, "author": entry.actor, "at": to_datetime(entry.at)}
    said |= {"withdrawn": seen.withdrawn, "body": text.body if text else seen.note}
    match event := seen.data(Event):
        case ThreadReplied():
            return wire.TimelineEntry(**said, kind="reply", id=event.reply_id, fence=event.fence, cites=event.cites)
        case StatusReported():
            return wire.TimelineEntry(**said, kind="status", state=event.state, cites=event.cites)
        case ThreadClosed():
            return wire.TimelineEntry(**said, kind="closing", state=event.state, overrides=event.overrides)
        case ThreadReopened():
            return wire.TimelineEntry(**said, kind="reopening")
    return present_comment(seen).as_entry()


def find_comment(view: ReadView, comment_id: str) -> Comment:
    comment = view.get(COMMENTS, comment_id)
    if comment is None:
        raise NotFound(f"There is no comment {comment_id!r}. Its thread shows the id: cm_, qu_ or su_ and digits.")
    return comment


def find_question(view: ReadView, question_id: str) -> Question:
    question = view.get(QUESTIONS, question_id)
    if question is None:
        when = "is" if view.as_of is None else "was then"
        raise NotFound(f"There {when} no question {question_id!r}. List the questions; an id starts with qu_.")
    return question
