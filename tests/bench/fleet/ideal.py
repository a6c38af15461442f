"""How long a backlog takes if coordination costs nothing."""

from graphlib import TopologicalSorter
from heapq import heappop, heappush

from tests.bench.fleet.graph import prerequisites, renewals


def ideal_seconds(pieces, agents, lease_seconds):
    """A free agent takes the most urgent ready piece, and among equals the oldest, in no time.

    An agent that vanishes is replaced at once. Its piece is ready again at the instant when the lease runs out, or
    with no `lease_seconds`, at the instant when it vanishes.
    """
    order = TopologicalSorter(dict(enumerate(prerequisites(pieces))))
    order.prepare()
    vanishes = [list(piece.vanishes) for piece in pieces]
    now, free, ready, coming = 0, agents, [], []
    while order.is_active():
        for number in order.get_ready():
            heappush(ready, (pieces[number].priority, number))
        while free and ready:
            free, (_, number) = free - 1, heappop(ready)
            if vanishes[number]:
                lasts = vanishes[number].pop(0)
                heappush(coming, (now + lasts, "vanished", number))
                heappush(coming, (now + _held(lasts, lease_seconds), "expired", number))
            else:
                heappush(coming, (now + pieces[number].seconds, "done", number))
        now = coming[0][0]
        while coming and coming[0][0] == now:
            _, what, number = heappop(coming)
            if what == "expired":
                heappush(ready, (pieces[number].priority, number))
            else:
                free += 1
            if what == "done":
                order.done(number)
    return now


def critical_seconds(pieces, lease_seconds):
    """The longest chain, which no number of agents shortens."""
    return ideal_seconds(pieces, len(pieces), lease_seconds)


def work_seconds(pieces):
    """All the work, with what vanishing holders waste."""
    return sum(piece.seconds + sum(piece.vanishes) for piece in pieces)


def _held(lasts, lease_seconds):
    """How long a piece stays with a holder who vanishes after `lasts`."""
    return max([0, *renewals(lasts, lease_seconds)]) + lease_seconds if lease_seconds else lasts
