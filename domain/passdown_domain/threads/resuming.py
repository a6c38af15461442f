"""What to tell someone who resumes a thread. All of it is in our words, and none in the thread's."""

from collections.abc import Collection, Sequence

from passdown_domain.threads.state import CLOSED, Thread, ThreadState

_ABSENT = {
    "objective": "No objective is stated as such.",
    "progress": "No account of what has been done.",
    "blockers": "No blocker is named.",
}


def warnings(state: ThreadState, successors: Sequence[str], waits_on: Collection[str]) -> list[str]:
    """What to know before reading on. `successors` are the threads that superseded this one, in turn.

    `waits_on` are the kinds of its waits.
    """
    if successors:
        later = f", which was superseded in turn. Go on with {successors[-1]}" if successors[1:] else ". Go on there"
        return [f"SUPERSEDED by {successors[0]}{later}."]
    if "review" in waits_on:
        return ["This thread awaits a review."]
    if waits_on:
        return ["This thread is not ready. Its plan says what it waits on."]
    return [f"This thread is {state}."] if state in CLOSED else []


def unsaid(said: Collection[str] | None, has_step: bool, replies_since_step: int) -> list[str]:
    """What the thread does not tell. `said` names the parts of its post, and is None if that is hidden."""
    if said is None:
        missing = ["The post, which was withdrawn."]
    else:
        missing = [sentence for part, sentence in _ABSENT.items() if part not in said]
    if not has_step:
        missing.append("No next step.")
    elif replies_since_step:
        missing.append("The last reply names no next step, so the one proposed may have been taken already.")
    return missing


def choices(thread: Thread, state: ThreadState, holder: str | None, reader: str, successor: str | None) -> list[str]:
    """What the thread's state leaves open to the reader."""
    if successor:
        return [f"Resume {successor} instead."]
    if state in CLOSED:
        return ["If work remains, ask its author or an admin to reopen it, or post a new handoff."]
    if holder == reader:
        return ["You hold this thread. Report its status, or release it."]
    if holder:
        return [f"{holder} holds this thread. Ask them in a comment, or reply to it, rather than start the same work."]
    if submission := thread.conversation.in_review:
        decide = f"Check the work, and approve {submission.id} or request changes."
        wait = "Wait for another participant's review."
        return [wait if submission.by == reader else decide, "To claim the thread would withdraw that submission."]
    blocked = ["Find out whether what blocked it still holds."] if state == "blocked" else []
    return [*blocked, f"If the user wants to take it, claim thread:{thread.id} before starting."]
