"""What a topic requires of work before it is done. Every way to `done` asks here."""

from collections.abc import Collection, Sequence

from passdown_domain.access import Caller, Right
from passdown_domain.clock import seconds
from passdown_domain.errors import Conflict
from passdown_domain.evidence.observations import Observation
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit
from passdown_domain.rubric.document import Requirement
from passdown_domain.threads.state import Thread

# A run may be sent long after it was made, so its own start counts too. That is by another machine's clock.
_CLOCKS_DIFFER = seconds(limit("run_clock_allowance_seconds", 300))

_ATTEST = "`passdown attest -- COMMAND`"


class EvidenceRequired(Conflict):
    """The thread's topic requires a cited run that passed, and that the holder made since the claim."""

    code = "evidence_required"


class ReviewRequired(Conflict):
    """On the thread's topic, only an approval makes work done."""

    code = "review_required"


def require_for_report(thread: Thread, required: Collection[str], lease: Lease, cited: Sequence[Observation]) -> None:
    """The holder reports the thread as done. `cited` leaves out what is withdrawn."""
    if "review" in required:
        sound = [each.origin.observation_id for each in cited if _flaw(each, lease) is None]
        submit = f"`passdown submit {lease.id} --cite {sound[0]}`" if sound else _submitting(lease.id, required)
        raise ReviewRequired(f"{_rule(thread, 'review')} Run {submit}.")
    _require_run(thread, required, lease, cited, f"Run {_ATTEST}, then `passdown status {lease.id} done --cite last`.")


def require_for_submission(
    thread: Thread, required: Collection[str], lease: Lease, cited: Sequence[Observation]
) -> None:
    _require_run(thread, required, lease, cited, f"Run {_submitting(lease.id, required)}.")


def require_for_approval(
    thread: Thread, submission_id: str, required: Collection[str], lease: Lease, cited: Sequence[Observation]
) -> None:
    """Since the submission under `lease`, the topic may have changed, or its run been withdrawn."""
    remedy = f"Send it back: `passdown request-changes {submission_id} 'Submit it with a run that passes.'`"
    _require_run(thread, required, lease, cited, remedy)


def overridden_by_closing(thread: Thread, required: Sequence[str], by: Caller) -> tuple[str, ...]:
    """Only an admin closes work as done where something is required of it. Returns what that sets aside."""
    if not required or by.may(Right.ADMINISTER):
        return tuple(required)
    override = f"An admin can override this with `passdown close {thread.id}`."
    if submission := thread.conversation.in_review:
        who = "Another participant" if submission.by == by.name else "You"
        raise ReviewRequired(f"It awaits a review. {who} can run `passdown approve {submission.id}`. {override}")
    claim = f"Run `passdown claim {thread.id}`, then"
    if "review" in required:
        raise ReviewRequired(f"{_rule(thread, 'review')} {claim} {_submitting(thread.id, required)}. {override}")
    finish = f"{_ATTEST}, then `passdown status {thread.id} done --cite last`"
    raise EvidenceRequired(f"{_rule(thread, 'evidence')} {claim} {finish}. {override}")


def require_of_successor(thread: Thread, required: Collection[str], successors: Collection[str]) -> None:
    """What waits on a thread goes on to wait on its successor, so that may not be easier to finish."""
    dropped = set(required).difference(successors) if thread.recorded != "done" else set()
    remedy = (
        "Its successor's topic must require as much. "
        f"Run `passdown post --topic {thread.topic} --supersedes {thread.id}`."
    )
    if "review" in dropped:
        raise ReviewRequired(f"{_rule(thread, 'review')} {remedy}")
    if dropped:
        raise EvidenceRequired(f"{_rule(thread, 'evidence')} {remedy}")


def _require_run(
    thread: Thread, required: Collection[str], lease: Lease, cited: Sequence[Observation], remedy: str
) -> None:
    flaws = [_flaw(each, lease) for each in cited]
    if "evidence" in required and None not in flaws:
        found = [f"{each.origin.observation_id} {flaw}." for each, flaw in zip(cited[:3], flaws, strict=False)]
        raise EvidenceRequired(" ".join([_rule(thread, "evidence"), *(found or ["None is cited."]), remedy]))


def _flaw(cited: Observation, lease: Lease) -> str | None:
    if cited.outcome is None:
        return "is no run"
    if not cited.outcome.passed:
        return f"failed, with exit status {cited.outcome.exit_status}"
    if cited.author != lease.holder:
        return f"was made by {cited.author}"
    if cited.seq < lease.granted_seq or cited.outcome.started_at < lease.granted_at - _CLOCKS_DIFFER:
        return "was made before the claim"
    return None


def _rule(thread: Thread, requirement: Requirement) -> str:
    if requirement == "review":
        return f"On the topic {thread.topic}, only an approval makes a thread done."
    return f"On the topic {thread.topic}, work needs a cited run that passed, made by its holder since the claim."


def _submitting(lease: str, required: Collection[str]) -> str:
    return (
        f"{_ATTEST}, then `passdown submit {lease} --cite last`"
        if "evidence" in required
        else f"`passdown submit {lease}`"
    )
