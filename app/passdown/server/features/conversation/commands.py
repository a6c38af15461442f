"""Commenting, asking, answering, submitting and reviewing."""

from collections.abc import Callable, Sequence

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.conversation.projection import IMPORTED, source_key
from passdown.server.features.conversation.queries import find_question
from passdown.server.features.evidence.queries import citable
from passdown.server.features.identity.projection import PARTICIPANTS
from passdown.server.features.identity.queries import find_participant
from passdown.server.features.leases.commands import write_under
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.finishing import cited_in_view, require_threads_finishable
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.threads.queries import find_thread
from passdown.server.features.topics.projection import done_requires
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.visibility import visible_at
from passdown.wire import conversation as wire
from passdown.wire import leases as lease_wire
from passdown.wire.threads import NewSubmission
from passdown_domain import ids
from passdown_domain.access import Caller, Right
from passdown_domain.conversation import mentions, requirements, review, rules
from passdown_domain.conversation.events import CommentEvent, Remark, ThreadReviewed, ThreadSubmitted
from passdown_domain.conversation.rules import Draft, remark_of
from passdown_domain.errors import invalid
from passdown_domain.events import Event
from passdown_domain.identity.participants import Participant
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import release
from passdown_domain.leases.state import Lease
from passdown_domain.planning.plan import valid_source_id
from passdown_domain.threads.state import Thread


async def add_comment(context: RequestContext, thread_id: str, body: wire.NewComment) -> wire.Commented:
    request, remark = ("conversation.comment", thread_id, body), remark_of(body.body)
    if body.source_id is None:
        return await _say(
            context, request, remark, lambda view, draft: rules.comment(find_thread(view, thread_id), draft, None)
        )
    source_id = valid_source_id(body.source_id)

    def bring_in(uow: UnitOfWork) -> wire.Commented:
        thread = find_thread(uow, thread_id)
        if uow.get(IMPORTED, source_key(thread.id, source_id)) is None:
            uow.emit(context.caller.name, rules.comment(thread, Draft(new_id(ids.COMMENT), remark), source_id))
        comment = uow.need(IMPORTED, source_key(thread.id, source_id)).comment
        return wire.Commented(seq=comment.seq, id=comment.id, thread_id=thread.id)

    return await context.write(Right.WORK, Write(request, bring_in, wire.Commented, [(THREADS, thread_id)]))


async def ask_question(context: RequestContext, thread_id: str, body: wire.NewQuestion) -> wire.Commented:
    def decide(view: ReadView, draft: Draft) -> CommentEvent:
        return rules.ask(find_thread(view, thread_id), draft, context.caller.name, _addressee(view, body.to))

    remark = remark_of(body.body, body.options or ())
    return await _say(context, ("conversation.ask", thread_id, body), remark, decide, ids.QUESTION)


async def answer_question(context: RequestContext, question_id: str, body: wire.NewAnswer) -> wire.Commented:
    return await _say(
        context,
        ("conversation.answer", question_id, body),
        remark_of(body.body),
        lambda view, draft: rules.answer(find_question(view, question_id), draft),
    )


async def submit_work(context: RequestContext, lease_id: str, body: NewSubmission) -> lease_wire.Lease:
    remark = remark_of(body.note)
    readings = mentions.readings(remark.body if remark else "", "note")

    def decide(view: ReadView, lease: Lease) -> list[Event]:
        released, threads = release(lease, context.caller.name, view.now), threads_of(lease.resources)
        if not threads:
            raise invalid("lease_id", "is a lease on no thread, so there is nothing to review. Release it instead.")
        to, cites = _addressee(view, body.to), citable(view, context.caller, body.cites or ())
        named = _mentioned(view, readings).names
        submitted = [
            review.submit(thread, lease, Draft(new_id(ids.SUBMISSION), remark, named), to, cites)
            for thread in view.get_many(THREADS, threads)
        ]
        require_threads_finishable(view, lease.resources)
        for thread in view.get_many(THREADS, threads):
            requirements.require_for_submission(
                thread, done_requires(view, thread.topic), lease, cited_in_view(view, cites)
            )
        return [*submitted, released]

    return await write_under(context, ("conversation.submit", lease_id, body), decide)


async def review_work(context: RequestContext, thread_id: str, body: wire.NewReview) -> wire.Commented:
    def decide(view: ReadView, draft: Draft) -> CommentEvent:
        thread = find_thread(view, thread_id)
        reviewed = review.review(thread, body.submission_id, body.decision, draft, context.caller.name)
        if body.decision == "approve":
            require_threads_finishable(view, reviewed.subjects)
            _require_shown(view, context.caller, thread)
        return reviewed

    return await _say(context, ("conversation.review", thread_id, body), remark_of(body.body), decide)


def _require_shown(view: ReadView, caller: Caller, thread: Thread) -> None:
    submission = review.decidable(thread, caller.name)
    submitted = visible_at(view, caller, [submission.seq])[submission.seq].data(ThreadSubmitted)
    lease, cited = view.need(LEASES, submitted.lease_id), cited_in_view(view, submitted.cites)
    requirements.require_for_approval(thread, submission.id, done_requires(view, thread.topic), lease, cited)


async def _say(
    context: RequestContext,
    request: tuple[str, str, object],
    remark: Remark | None,
    decide: Callable[[ReadView, Draft], CommentEvent],
    kind: ids.IdKind = ids.COMMENT,
) -> wire.Commented:
    readings = mentions.readings(remark.body if remark else "", "body")

    def say(uow: UnitOfWork) -> wire.Commented:
        named, unknown = _mentioned(uow, readings)
        event = decide(uow, Draft(new_id(kind), remark, named))
        uow.emit(context.caller.name, event)
        warnings = rules.warnings(uow.need(THREADS, event.thread_id), event, context.caller.name, unknown)
        about = event.submission_id if isinstance(event, ThreadReviewed) else None
        return wire.Commented(
            seq=uow.seq, id=event.comment_id, thread_id=event.thread_id, about=about, mentions=named, warnings=warnings
        )

    return await context.write(Right.WORK, Write(request, say, wire.Commented))


def _mentioned(view: ReadView, readings: Sequence[tuple[str, ...]]) -> mentions.Mentioned:
    known = view.get_many(PARTICIPANTS, (name for each in readings for name in each))
    present = {PARTICIPANTS.key(each): each.name for each in known if each.revoked_at is None}
    return mentions.resolve(readings, present.get)


def _addressee(view: ReadView, name: str | None) -> Participant | None:
    """People write the name as they would in a mention."""
    return find_participant(view, name.strip().removeprefix("@")) if name else None
