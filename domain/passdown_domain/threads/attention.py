"""Why a thread needs a person to look at it."""

from typing import Literal, TypeAlias

from passdown_domain.clock import Now
from passdown_domain.limits import limit
from passdown_domain.threads.state import Thread

Concern: TypeAlias = Literal["blocked", "taken_over", "invalidated", "stranded"]

REPEATED = limit("attention_min_takeovers", 2)


def changes_hands(thread: Thread) -> bool:
    return thread.takeovers >= REPEATED and not thread.finished


def dead_ends(thread: Thread) -> tuple[str, ...]:
    """The abandoned or withdrawn work that it waits on."""
    return () if thread.finished else (*thread.stranded_by, *thread.withdrawn_after, *thread.withdrawn_children)


def is_stranded(thread: Thread) -> bool:
    """Whether it waits on abandoned or withdrawn work, and so will not be ready until someone changes something."""
    return bool(dead_ends(thread))


def concerns(thread: Thread, cites_invalidated: bool, now: Now) -> list[Concern]:
    """Finished work has none, whatever it went through."""
    found: dict[Concern, bool] = {
        "blocked": thread.state_at(now) == "blocked",
        "taken_over": changes_hands(thread),
        "invalidated": cites_invalidated,
        "stranded": is_stranded(thread),
    }
    return [concern for concern, applies in found.items() if applies and not thread.finished]
