"""Comments, questions and reviews."""

import math
import time
from collections.abc import Iterable

from passdown.client.api.leases import lease_path
from passdown.client.api.threads import Words, thread_path
from passdown.client.arguments import AsOf, Id, Ids, id_of, ids_of, moment, several
from passdown.client.operations import Operations, Pause, Send, Steps, segment
from passdown.client.retries import Failure
from passdown.client.transport import operation
from passdown.wire import conversation as wire
from passdown.wire.common import PAGE_DEFAULT, Order, Page
from passdown.wire.conversation import Comment, Commented, Question, TimelineEntry
from passdown.wire.leases import Lease
from passdown.wire.threads import NewSubmission
from passdown_domain import ids
from passdown_domain.conversation.events import Decision
from passdown_domain.leases.rules import WAIT_MAX

_RENEW_AFTER = 1 / 3  # Of what is left of a lease.


class Conversation(Operations):
    @operation
    def comment(
        self, thread: Id, body: str, *, source_id: str | None = None, idempotency_key: str | None = None
    ) -> Steps[Commented]:
        """Say anything on a thread. It is not judged, and `@name` tells that participant."""
        request = wire.NewComment(body=body, source_id=source_id)
        return self._write(thread_path(thread, "/comments"), Commented, request, idempotency_key)

    @operation
    def get_comment(self, comment: Id) -> Steps[Comment]:
        """A comment of any kind: also a question, an answer, a submission or a review."""
        return self._get(f"/api/comments/{segment(id_of(comment), 'comment')}", Comment)

    @operation
    def timeline(
        self,
        thread: Id,
        *,
        order: Order = "asc",
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[TimelineEntry]]:
        """A thread's replies, statuses and comments, in the order of the log."""
        query = wire.TimelineQuery(order=order, as_of=moment(as_of), limit=limit, cursor=cursor)
        return self._get(thread_path(thread, "/timeline"), Page[TimelineEntry], query)

    @operation
    def ask(
        self, thread: Id, body: str, *, to: str | None = None, options: Words = None, idempotency_key: str | None = None
    ) -> Steps[Commented]:
        """Ask a question. The thread is not ready until it is answered, or withdrawn with `withdraw`."""
        request = wire.NewQuestion(body=body, to=to, options=several(options))
        return self._write(thread_path(thread, "/questions"), Commented, request, idempotency_key)

    @operation
    def answer(self, question: Id, body: str, *, idempotency_key: str | None = None) -> Steps[Commented]:
        """Raises `AlreadyAnswered` or `QuestionWithdrawn`."""
        return self._write(f"{_path(question)}/answer", Commented, wire.NewAnswer(body=body), idempotency_key)

    @operation
    def question(self, question: Id, *, as_of: AsOf | None = None) -> Steps[Question]:
        return self._get(_path(question), Question, wire.AnswerWait(as_of=moment(as_of)))

    @operation
    def questions(
        self,
        *,
        open: bool | None = None,  # noqa: A002 (the name in the query)
        to: str | None = None,
        thread: Id | None = None,
        order: Order = "asc",
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[Question]]:
        thread_id = None if thread is None else id_of(thread).removeprefix("thread:")
        query = wire.QuestionQuery(
            open=open, to=to, thread_id=thread_id, order=order, as_of=moment(as_of), limit=limit, cursor=cursor
        )
        return self._get("/api/questions", Page[Question], query)

    @operation
    def wait_for_answer(self, question: Id, wait_seconds: float = math.inf, *, keep: Ids = None) -> Steps[Question]:
        """Return the question once it is no longer open, or the time is up. An outage does not end the wait.

        The leases in `keep` are renewed meanwhile. If one is lost all the same, this raises `LeaseLost`.
        """
        until = time.monotonic() + wait_seconds
        if not self._server.seen:  # Until there is an answer, an outage looks like a wrong address.
            yield from Conversation.question(self, question)
        retries = self._retries_until(until)
        while True:
            outcome = yield from self._look(question, ids_of(keep) or (), until)
            if isinstance(outcome, Question):
                if not outcome.open or time.monotonic() >= until:
                    return outcome
                retries.reset()
            else:
                yield Pause(retries.pause_in_wait(outcome))

    def _look(self, question: Id, keep: Iterable[str], until: float) -> Steps[Question | Failure]:
        """Renew, and wait until the next renewal is due. Each request is tried once, so an outage ends in a renewal."""
        until = min(until, time.monotonic() + WAIT_MAX)
        for lease_id in keep:
            renewed = yield from self._try(Send("POST", lease_path(lease_id, "/renew")), Lease)
            if not isinstance(renewed, Lease):
                return renewed
            until = min(until, time.monotonic() + renewed.remaining_seconds * _RENEW_AFTER)
        wait = round(max(until - time.monotonic(), 0), 3)
        return (yield from self._try(Send("GET", _path(question), {"wait_seconds": wait}, lingers=wait), Question))

    @operation
    def submit(
        self,
        lease: Id,
        note: str | None = None,
        *,
        to: str | None = None,
        cites: Words = None,
        idempotency_key: str | None = None,
    ) -> Steps[Lease]:
        """Submit a lease's thread for review, which ends the lease. The answer's `conversation` has the submission."""
        request = NewSubmission(to=to, note=note, cites=several(cites))
        return self._write(lease_path(lease, "/submit"), Lease, request, idempotency_key)

    @operation
    def approve(
        self, submission: Id, body: str | None = None, *, idempotency_key: str | None = None
    ) -> Steps[Commented]:
        """Make a submission's thread done. Raises `StaleSubmission` or `NotInReview` if the work has moved on.

        A thread's id stands for whichever submission awaits a decision now.
        """
        return self._review(id_of(submission), "approve", body, idempotency_key)

    @operation
    def request_changes(self, submission: Id, body: str, *, idempotency_key: str | None = None) -> Steps[Commented]:
        """Put a submission's thread back in line. Its next holder is shown `body`. Otherwise it is like `approve`."""
        return self._review(id_of(submission), "request_changes", body, idempotency_key)

    def _review(self, named: str, decision: Decision, body: str | None, key: str | None) -> Steps[Commented]:
        submission_id = named if ids.SUBMISSION.starts(named) else None
        thread = (yield from Conversation.get_comment(self, named)).thread_id if submission_id else named
        request = wire.NewReview(decision=decision, body=body, submission_id=submission_id)
        return (yield from self._write(thread_path(thread, "/review"), Commented, request, key))


def _path(question: Id) -> str:
    return f"/api/questions/{segment(id_of(question), 'question')}"
