"""The board's own queries. Each reads a bounded range of an index, however many threads there are."""

from sqlalchemy import func, select

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.leases import projection as leases
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads.projection import THREADS
from passdown_domain.leases.resources import threads_of
from passdown_domain.threads.state import Thread, ThreadState


class States:
    """Threads by state, counted up to `most`.

    A thread whose lease is overdue is open, though it is on record as claimed. Those are found through the leases'
    deadlines, since looking among the claimed threads would cost more with each of them.
    """

    def __init__(self, snapshot: Snapshot, most: int) -> None:
        self._snapshot, self._most = snapshot, most
        held = [thread_id for lease in leases.overdue(snapshot, most) for thread_id in threads_of(lease.resources)]
        self._lapsed = [thread for thread in snapshot.get_many(THREADS, held) if thread.recorded == "claimed"]

    def first(self, state: ThreadState, limit: int, newest: bool = False) -> list[Thread]:
        if state != "open":
            return threads.find(self._snapshot, threads.Filter(state=state), None, limit, newest)
        found = self._snapshot.select(THREADS, lambda c: [c.recorded == state], "posted_seq", limit, newest)
        return sorted(found + self._lapsed, key=lambda thread: thread.posted_seq, reverse=newest)[:limit]

    def count(self, state: ThreadState) -> int:
        snapshot, total = self._snapshot, len(self._lapsed) if state == "open" else 0
        for table, in_view in snapshot.sources(THREADS):
            c = table.c
            rows = select(c.posted_seq).where(c.workspace == snapshot.workspace, c.recorded == state, *in_view)
            if state == "claimed":
                rows = rows.where(c.held_until > snapshot.now.steady)
            some = rows.order_by(c.posted_seq).limit(self._most).subquery()
            total += snapshot.execute(select(func.count()).select_from(some)).scalar_one()
        return min(total, self._most)
