"""The decisions about review."""

from passdown_domain.conversation.events import Decision, ThreadReviewed, ThreadSubmitted
from passdown_domain.conversation.rules import Draft, addressee, required
from passdown_domain.conversation.state import Submission
from passdown_domain.errors import Conflict, Forbidden
from passdown_domain.identity.participants import Participant
from passdown_domain.leases.state import Lease
from passdown_domain.threads.rules import require_current
from passdown_domain.threads.state import FINISHED, Thread

_FATES = {
    "approved": "is approved already",
    "changes_requested": "was sent back with a request for changes",
    "withdrawn": "was withdrawn when the thread was claimed again, closed or superseded",
}


class NotInReview(Conflict):
    """The thread has no submission that awaits a decision."""

    code = "not_in_review"


class StaleSubmission(Conflict):
    """The decision is about an earlier submission. `submission_id` is the one that awaits a decision."""

    code = "stale_submission"
    submission_id: str


def submit(
    thread: Thread, lease: Lease, draft: Draft, to: Participant | None, cites: tuple[str, ...]
) -> ThreadSubmitted:
    """`lease` is the caller's valid lease on the thread."""
    require_current(thread)
    return ThreadSubmitted(
        thread_id=thread.id,
        comment_id=draft.id,
        mentions=draft.mentions,
        content=draft.remark,
        lease_id=lease.id,
        fence=lease.fence,
        to=addressee(to, lease.holder),
        cites=cites,
    )


def review(thread: Thread, about: str | None, decision: Decision, draft: Draft, by: str) -> ThreadReviewed:
    """Decide the submission that `about` names. With none named, it is the one that awaits a decision now."""
    submission = decidable(thread, by)
    if about not in (None, submission.id):
        raise StaleSubmission(
            f"Your decision is not about the latest submission of this work, which {submission.by} made. "
            f"Read `passdown resume {thread.id}`, and then decide on {submission.id}.",
            submission_id=submission.id,
        )
    return ThreadReviewed(
        thread_id=thread.id,
        comment_id=draft.id,
        mentions=draft.mentions,
        content=draft.remark if decision == "approve" else required(draft, "Say what is to change."),
        submission_id=submission.id,
        submitter=submission.by,
        decision=decision,
    )


def decidable(thread: Thread, by: str) -> Submission:
    last = thread.conversation.submission
    if last is None:
        raise NotInReview(f"Thread {thread.id} was not submitted. Its holder does that with `passdown submit`.")
    if last.outcome != "pending":
        raise NotInReview(f"The last submission of thread {thread.id} {_FATES[last.outcome]}. {_instead(thread)}")
    if last.by == by:
        raise Forbidden(
            f"You submitted this work, so another participant must decide, with `passdown approve {last.id}`. "
            f"To take it back, run `passdown claim {thread.id}`."
        )
    return last


def _instead(thread: Thread) -> str:
    if thread.superseded_by:
        return f"The work goes on in {thread.superseded_by}."
    if thread.recorded in FINISHED:
        return f"The thread is {thread.recorded}. If there is more to say, write a comment."
    return "Wait for the next one, or write a comment."
