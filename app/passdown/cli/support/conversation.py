"""Comments, questions and reviews in words."""

from passdown.cli.support.layout import faint, local, overriding, quoted
from passdown.wire.conversation import Comment, Conversation, Question, TimelineEntry
from passdown_domain.text import one_line, printable

_DID = {
    "reply": "replied",
    "comment": "commented",
    "question": "asked",
    "answer": "answered",
    "submission": "submitted it for review",
    "approve": "approved",
    "request_changes": "requested changes to",
    "status": "reported",
    "closing": "closed it as",
    "reopening": "reopened it",
}


def render_entry(entry: TimelineEntry) -> list[str]:
    did = " ".join(filter(None, [_DID.get(entry.decision or entry.kind, entry.kind), entry.state or entry.about]))
    fence = f"fence {entry.fence}" if entry.fence else None
    cites = f"citing {' '.join(entry.cites)}" if entry.cites else None
    facts = ", ".join(filter(None, [entry.id, entry.to and f"to {entry.to}", fence, cites]))
    heading = f"{entry.author} {did}{f' ({facts})' if facts else ''} at {local(entry.at)}{overriding(entry.overrides)}"
    return [faint(heading + " [withdrawn]" * entry.withdrawn), *_text(entry.body, entry.options)]


def render_comment(comment: Comment) -> str:
    return "\n".join([printable(f"On {comment.thread_id}:"), *render_entry(comment.as_entry())])


def render_question(question: Question) -> list[str]:
    whom = f" {question.to}" if question.to else ""
    heading = f"{question.author} asked{whom} at {local(question.at)} ({question.id})"
    lines = [printable(heading + (" [withdrawn]" if question.withdrawn else ":"))]
    lines += _text(question.body, question.options if question.open else ())
    if question.answer:
        return lines + _said(question.answer, "answered")
    return lines + ([printable(f"It is open. To answer: passdown answer {question.id} TEXT")] if question.open else [])


def render_conversation(conversation: Conversation | None) -> list[str]:
    """Nothing, for a thread on which nothing was asked or submitted."""
    if conversation is None:
        return []
    lines = [line for each in (*conversation.answered, *conversation.open) for line in render_question(each)]
    lines += [f"{conversation.more_open} more are open: passdown questions"] if conversation.more_open else []
    return lines + render_submission(conversation)


def render_submission(conversation: Conversation | None) -> list[str]:
    if conversation is None or (submission := conversation.submission) is None:
        return []
    whom = f" to {submission.to}" if submission.to else ""
    lines = [
        printable(f"{submission.author} submitted it{whom} for review at {local(submission.at)} ({submission.id}).")
    ]
    lines += [*_text(submission.note), printable(f"It cites {', '.join(submission.cites) or 'no run'}.")]
    if review := submission.review:
        return lines + _said(review, "approved it" if review.decision == "approve" else "requested changes")
    if submission.outcome == "pending":
        return [*lines, printable(f"It awaits a decision: {how_to_decide(submission.id)}")]
    return [*lines, printable(f"That submission is {submission.outcome}.")]


def how_to_decide(submission_id: str) -> str:
    return f"passdown approve {submission_id}, or passdown request-changes {submission_id} TEXT"


def _said(comment: Comment, did: str) -> list[str]:
    end = " [withdrawn]" if comment.withdrawn else ":" if comment.body else "."
    return [printable(f"{comment.author} {did} at {local(comment.at)}{end}"), *_text(comment.body)]


def _text(body: str | None, options: tuple[str, ...] = ()) -> list[str]:
    return [quoted("\n".join([body, *(f"Option: {one_line(each)}" for each in options)]))] if body else []
