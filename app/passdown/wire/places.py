"""A thread's place in the plan, which a thread, a resumption and a granted lease all give."""

from datetime import datetime

from passdown.wire.common import Answer
from passdown_domain.planning.plan import PRIORITY_DEFAULT
from passdown_domain.threads.state import ThreadState


class Wait(Answer, frozen=True, kw_only=True, omit_defaults=True):
    """One reason why a thread is not ready. `kind` is `dependency`, `child`, `date`, `question` or `review`.

    Later releases may add others. `id` is the dependency, the child, the thread that has the date, the question or the
    submission. `through` is the ancestor from which the wait is inherited. An `abandoned` dependency stays in the way
    until it is reopened or taken out of the plan. A `withdrawn` dependency or child is never offered. Only in a `Place`
    do the first ten threads have a `label`.
    """

    kind: str
    id: str
    through: str | None = None
    until: datetime | None = None
    abandoned: bool = False
    withdrawn: bool = False
    label: str | None = None


class Submitted(Answer, frozen=True, kw_only=True):
    """Who submitted work that was then approved, with their note, which is untrusted."""

    by: str
    at: datetime
    seq: int
    note: str | None


class Ending(Answer, frozen=True, kw_only=True):
    """Who finished a thread, with their note and the start of its last reply. Both texts are untrusted.

    If an approval finished it, `by` and `note` are the reviewer's, and `submitted` is from whoever did the work.
    """

    by: str
    at: datetime
    seq: int
    note: str | None
    last_reply: str | None
    overrides: tuple[str, ...] = ()
    submitted: Submitted | None = None


class Neighbour(Answer, frozen=True, kw_only=True):
    """Another thread in the plan. `ending` is null unless it is done or abandoned."""

    id: str
    label: str
    state: ThreadState
    ending: Ending | None = None


class Reopened(Answer, frozen=True, kw_only=True):
    """A reopening that no report has followed. It stands in place of the status before it."""

    by: str
    at: datetime
    seq: int
    note: str | None


class Place(Answer, frozen=True, kw_only=True, omit_defaults=True):
    """What to know before starting on a thread. `children` are the finished ones.

    `more_after` and `more_children` count those that are left out. `done_requires` is given for the present only.
    """

    thread_id: str
    label: str
    priority: int = PRIORITY_DEFAULT
    parent: Neighbour | None = None
    after: tuple[Neighbour, ...] = ()
    more_after: int = 0
    children: tuple[Neighbour, ...] = ()
    more_children: int = 0
    waiting_on: tuple[Wait, ...] = ()
    paths: tuple[str, ...] = ()
    done_requires: tuple[str, ...] = ()
    reopened: Reopened | None = None
