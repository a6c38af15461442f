"""Where each comment stands in the log. Questions hold a thread back, so they are kept with the threads."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from sqlalchemy import BigInteger, ColumnElement

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView, page_conditions
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.threads.projection import QUESTIONS
from passdown_domain.conversation.events import CommentEvent, ThreadCommented
from passdown_domain.conversation.state import Comment, Question
from passdown_domain.events import Stamp
from passdown_domain.threads.state import Thread


class Imported(Struct, frozen=True):
    source_id: str
    comment: Comment


def source_key(thread_id: str, source_id: str) -> str:
    return f"{thread_id} {source_id}"


COMMENTS: StateTable[Comment] = StateTable(
    "comments",
    Comment,
    key=lambda comment: comment.id,
    columns={
        "thread_id": Derived(Key, lambda comment: comment.thread_id),
        "seq": Derived(BigInteger, lambda comment: comment.seq),
    },
    indexes={"thread": ("thread_id", "seq")},
)
IMPORTED = StateTable("comment_sources", Imported, key=lambda each: source_key(each.comment.thread_id, each.source_id))


def comments_of(view: ReadView, thread: Thread, beyond: int | None, limit: int, descending: bool) -> list[Comment]:
    def conditions(c: Any) -> list[ColumnElement[bool]]:
        return [c.seq <= view.seq, *page_conditions(c, "seq", beyond, descending, thread_id=thread.id)]

    return view.select(COMMENTS, conditions, "seq", limit, descending) if thread.conversation.comments else []


def find_questions(
    view: ReadView,
    beyond: int | None,
    limit: int,
    descending: bool = False,
    *,
    is_open: bool | None = None,
    to: str | None = None,
    thread_id: str | None = None,
) -> list[Question]:
    """Questions in the order in which they were asked, starting past the event `beyond`."""
    order = "open_seq" if is_open else "seq"

    def conditions(c: Any) -> Iterator[ColumnElement[bool]]:
        yield from page_conditions(c, order, beyond, descending, addressee=to, thread_id=thread_id)
        if is_open is not None:
            yield c.open_seq.is_not(None) if is_open else c.open_seq.is_(None)

    return view.select(QUESTIONS, conditions, order, limit, descending)


PROJECTION = Projection("conversation", version=1, tables=[COMMENTS, IMPORTED])


@PROJECTION.on(CommentEvent)
def _commented(uow: UnitOfWork, event: CommentEvent, stamp: Stamp) -> None:
    comment = Comment(event.comment_id, event.thread_id, stamp.seq)
    uow.add(COMMENTS, comment)
    if isinstance(event, ThreadCommented) and event.source_id:
        uow.add(IMPORTED, Imported(event.source_id, comment))
