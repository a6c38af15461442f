"""What a thread waits on.

A thread keeps just enough of its neighbours to know whether it is ready, which `Thread.ready_at` decides. The first
functions here keep that up to date, and `waits` spells it out.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import Instant, Now
from passdown_domain.errors import Conflict
from passdown_domain.limits import limit
from passdown_domain.threads.state import Inherited, Thread, ThreadState

WAITS_SHOWN_MAX = limit("waiting_on_shown_max", 100)

Outcome: TypeAlias = Literal["done", "abandoned", "withdrawn", "pending"]
Standing: TypeAlias = Literal["ready", "waiting"] | ThreadState


class UnfinishedWork(Conflict):
    """The thread cannot be reported done, because these dependencies or children are not."""

    code = "unfinished_work"
    threads: tuple[str, ...]


class Wait(Struct, frozen=True):
    """`id` is what it waits on, or the thread that has the date. `through` is the ancestor that waits."""

    kind: Literal["dependency", "child", "date", "question", "review"]
    id: str
    through: str | None = None
    until: Instant | None = None
    abandoned: bool = False
    withdrawn: bool = False


def standing_of(thread: Thread, now: Now) -> Standing:
    """Its state, with an open thread told as ready or waiting."""
    if (state := thread.state_at(now)) != "open":
        return state
    return "ready" if thread.ready_at(now) else "waiting"


def outcome(thread: Thread) -> Outcome:
    """All that matters of a thread to those that come after it."""
    if thread.shelved:
        return "withdrawn"
    return thread.recorded if thread.recorded in ("done", "abandoned") else "pending"


def with_dependencies(thread: Thread, changed: Sequence[Thread]) -> Thread:
    """The thread once these dependencies are new or have another outcome, and any that left its plan are gone."""
    outcomes: dict[str, Outcome] = dict.fromkeys(thread.unmet, "pending")
    outcomes |= dict.fromkeys(thread.stranded_by, "abandoned")
    outcomes |= dict.fromkeys(thread.withdrawn_after, "withdrawn")
    outcomes |= {each.id: outcome(each) for each in changed}
    unmet = tuple(each for each in thread.plan.after if outcomes.get(each, "done") != "done")
    return replace(
        thread,
        unmet=unmet,
        stranded_by=tuple(each for each in unmet if outcomes[each] == "abandoned"),
        withdrawn_after=tuple(each for each in unmet if outcomes[each] == "withdrawn"),
    )


def handed_down(parent: Thread) -> Inherited:
    """What the children of a thread inherit."""
    above = parent.inherited
    return Inherited((parent.id, *above.ancestors), above.waiting or bool(parent.unmet), parent.starts_at)


def waits(thread: Thread, ancestors: Sequence[Thread], open_children: Sequence[str], now: Now) -> Iterator[Wait]:
    """Everything that holds a thread back, its own causes before those of its ancestors. Finished work has none."""
    if thread.finished:
        return
    yield from (Wait("question", each.id) for each in thread.conversation.unanswered)
    if submission := thread.conversation.in_review:
        yield Wait("review", submission.id)
    for each in (thread, *ancestors):
        through = None if each is thread else each.id
        if each.plan.not_before is not None and now.wall < each.plan.not_before:
            yield Wait("date", each.id, through, until=each.plan.not_before)
        for dependency in each.unmet:
            abandoned, withdrawn = dependency in each.stranded_by, dependency in each.withdrawn_after
            yield Wait("dependency", dependency, through, abandoned=abandoned, withdrawn=withdrawn)
        if each is thread:
            for child in dict.fromkeys((*thread.withdrawn_children, *open_children)):
                yield Wait("child", child, withdrawn=child in thread.withdrawn_children)


def require_finishable(thread: Thread, waiting_on: Sequence[Wait]) -> None:
    """A date does not stand in the way of work that was done early, nor does a question that the work outran."""
    if unfinished := tuple(dict.fromkeys(wait.id for wait in waiting_on if wait.kind in ("dependency", "child"))):
        named = ", ".join(unfinished[:5]) + (" and more" if unfinished[5:] else "")
        raise UnfinishedWork(
            f"Thread {thread.id} cannot be done before {named}. Release it, and it comes back when it is ready. "
            "If it no longer needs them, change the plan.",
            threads=unfinished,
        )
