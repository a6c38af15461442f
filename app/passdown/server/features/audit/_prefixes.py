"""Finding ids by their start."""

from typing import Any

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import View
from passdown.server.features.evidence._observations import OBSERVATIONS
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.tasks.projection import TASKS
from passdown.server.features.threads.projection import REPLIES, THREADS

# Only kinds whose ids every reader can see in the log. A fact's id is not among them.
_VIEWS: dict[str, View[Any]] = {
    "th": THREADS,
    "re": REPLIES,
    "ls": LEASES,
    "ap": APPARATUS,
    "ob": OBSERVATIONS,
    "ta": TASKS,
}


def starting_with(snapshot: Snapshot, start: str, after: str, limit: int) -> list[str]:
    view = _VIEWS.get(start.partition("_")[0])
    if view is None:
        return []
    found = snapshot.select(view, lambda c: [c.key >= start, c.key > after, c.key < f"{start}~"], "key", limit)
    return list(map(view.key, found))
