"""The board's own queries. Each reads a bounded range of an index, however many threads there are."""

from functools import partial
from typing import Any

from sqlalchemy import ColumnElement

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.projection import overdue_leases
from passdown.server.features.threads.lookups import held_if
from passdown.server.features.threads.projection import THREADS
from passdown_domain.leases.resources import threads_of
from passdown_domain.threads.state import Thread, ThreadState, records_of


class States:
    """Threads by state, counted up to `most`.

    Those with an overdue lease are found through the leases' deadlines, since looking for them among the claimed
    threads would cost more with each of those.
    """

    def __init__(self, view: ReadView, most: int) -> None:
        self._view, self._most = view, most
        held = [thread_id for lease in overdue_leases(view, most) for thread_id in threads_of(lease.resources)]
        self._overdue = view.get_many(THREADS, held)

    def first(self, state: ThreadState, limit: int) -> list[Thread]:
        found: list[Thread] = []
        for recorded, held in records_of(state):
            if held is False:
                found += self._overdue_as(recorded)
            else:
                found += self._view.select(THREADS, partial(self._where, recorded, held), "posted_seq", limit)
        return sorted(found, key=lambda thread: thread.posted_seq)[:limit]

    def count(self, state: ThreadState) -> int:
        return min(self._most, sum(self._count(recorded, held) for recorded, held in records_of(state)))

    def _count(self, recorded: ThreadState, held: bool | None) -> int:
        if held is False:
            return len(self._overdue_as(recorded))
        return self._view.count(THREADS, partial(self._where, recorded, held), "posted_seq", self._most)

    def _overdue_as(self, recorded: ThreadState) -> list[Thread]:
        return [thread for thread in self._overdue if thread.recorded == recorded]

    def _where(self, recorded: ThreadState, held: bool | None, c: Any) -> list[ColumnElement[bool]]:
        return [c.recorded == recorded, *held_if(c, held, self._view.now)]
