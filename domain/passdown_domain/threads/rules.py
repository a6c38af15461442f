"""The decisions about threads."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeAlias

from msgspec import Meta

from passdown_domain.access import Caller, Right
from passdown_domain.clock import Now
from passdown_domain.conversation.requirements import overridden_by_closing
from passdown_domain.errors import Conflict, Forbidden, invalid
from passdown_domain.leases.rules import held
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit
from passdown_domain.rubric.fields import Fields, render
from passdown_domain.text import normal_text, one_line
from passdown_domain.threads.events import ClosedState, Text, ThreadClosed, ThreadReopened, ThreadSuperseded
from passdown_domain.threads.state import CLOSED, Thread, ThreadState
from passdown_domain.withdrawals import noted

BODY_MAX = limit("body_max_characters", 32_000)
TITLE_MAX = limit("title_max_characters", 160)
KEYWORD_MAX = limit("keyword_max_characters", 80)
KEYWORDS_MAX = limit("keywords_max", 20)
_LABEL_WIDTH = 80
_MARKUP = re.compile(r"^[\s#>*_-]+|\*\*")

Title: TypeAlias = Annotated[str, Meta(max_length=TITLE_MAX)]
Keyword: TypeAlias = Annotated[str, Meta(max_length=KEYWORD_MAX)]
Keywords: TypeAlias = Annotated[list[Keyword], Meta(max_length=KEYWORDS_MAX)]


class WrongState(Conflict):
    """The thread's state does not allow this."""

    code = "thread_state"
    state: ThreadState
    superseded_by: str | None


def body_of(body: str | None, fields: Fields | None) -> str:
    """The text of a post or reply, which is written in one of two ways."""
    if (body is None) == (fields is None):
        raise invalid("body", "or `fields` is needed, and not both.")
    text = normal_text(body or "") if fields is None else render(fields)
    field = "body" if fields is None else "fields"
    if not text.strip():
        raise invalid(field, "is empty. Say what was done, and what should be done next.")
    if len(text) > BODY_MAX:
        raise invalid(field, f"has over {BODY_MAX:,} characters. Put the long form in an artifact.")
    return text


def tidy_keywords(keywords: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tidy for keyword in keywords if (tidy := " ".join(keyword.split()))))


def label_of(text: Text) -> str:
    """The author's title, or else the start of the first line that says something."""
    if text.title:
        return text.title
    lines = [_MARKUP.sub("", line) for line in text.body.split("\n") if not line.startswith("```")]
    return one_line(next((line for line in lines if len(line.split()) > 2), text.body), _LABEL_WIDTH)


def require_claimable(thread: Thread) -> None:
    require_unfinished(thread, "Its author or an admin can reopen it, and then it can be claimed.")


def require_unfinished(thread: Thread, remedy: str) -> None:
    require_current(thread)
    if thread.recorded in CLOSED:
        raise _wrong(thread, remedy)


def require_covers(lease: Lease, thread: Thread) -> None:
    if f"thread:{thread.id}" not in lease.resources:
        raise invalid("lease_id", "is a lease on something else. Give the thread's own lease, or none.")


def supersede(thread: Thread, lease: Lease | None, by: Caller, new_id: str, now: Now) -> ThreadSuperseded:
    """Replace a handoff with a later one. `lease` is the valid lease on it, which stays as it is."""
    require_current(thread)
    if lease and lease.holder != by.name:
        raise held(f"thread:{thread.id}", lease, now)
    if not lease:
        _require_author(thread, by, "its holder or an admin may supersede it. Reply to it, or claim it first")
    return ThreadSuperseded(thread_id=thread.id, by_thread_id=new_id)


def close(
    thread: Thread,
    lease: Lease | None,
    by: Caller,
    state: ClosedState,
    note: str | None,
    now: Now,
    required: Sequence[str] = (),
) -> ThreadClosed:
    """`required` is what the thread's topic requires of work that is done."""
    _require_author(thread, by, "or an admin may close it. Claim it and report it as done")
    require_unheld(thread, lease, now)
    require_claimable(thread)
    overrides = overridden_by_closing(thread, required, by) if state == "done" else ()
    return ThreadClosed(thread_id=thread.id, state=state, overrides=overrides, content=noted(note))


def reopen(thread: Thread, lease: Lease | None, by: Caller, note: str | None, now: Now) -> ThreadReopened:
    if not (thread.recorded == "blocked" and thread.status and thread.status.by == by.name):
        _require_author(thread, by, "an admin or whoever blocked it may reopen it. Ask one of them, or post anew")
    require_unheld(thread, lease, now)
    require_current(thread)
    if thread.state_at(now) == "open":
        raise WrongState(f"Thread {thread.id} is open already.", state="open", superseded_by=None)
    return ThreadReopened(thread_id=thread.id, content=noted(note))


def _require_author(thread: Thread, by: Caller, rest: str) -> None:
    if by.name != thread.author and not by.may(Right.ADMINISTER):
        raise Forbidden(f"Only the thread's author, {thread.author}, {rest}.")


def require_unheld(thread: Thread, lease: Lease | None, now: Now) -> None:
    if lease:
        raise held(f"thread:{thread.id}", lease, now)


def require_current(thread: Thread) -> None:
    if thread.superseded_by:
        raise _wrong(thread, f"Go on with thread {thread.superseded_by}.")


def _wrong(thread: Thread, remedy: str) -> WrongState:
    return WrongState(
        f"Thread {thread.id} is {thread.recorded}. {remedy}",
        state=thread.recorded,
        superseded_by=thread.superseded_by,
    )
