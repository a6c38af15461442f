"""The wiring of all projections, and their replay from the log."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from sqlalchemy import Connection, Table, delete

from passdown.server.eventstore import tree as proofs
from passdown.server.eventstore.databases.bulk import prepare_to_empty
from passdown.server.eventstore.read_view import all_heads, read_head
from passdown.server.eventstore.replay import Replay
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.tables import contents, events, heads, metadata
from passdown.server.eventstore.unit_of_work import Handler, Ledger
from passdown.server.features.artifacts import projection as artifacts
from passdown.server.features.audit import projection as withdrawals
from passdown.server.features.evidence import _wiring as evidence
from passdown.server.features.identity import _workspace_names as workspaces
from passdown.server.features.identity import projection as participants
from passdown.server.features.identity.sign_in_table import SIGN_INS
from passdown.server.features.leases import projection as leases
from passdown.server.features.search import projection as search
from passdown.server.features.threads import projection as threads
from passdown.server.features.topics import projection as topics
from passdown.server.runtime.answers import ANSWERS
from passdown_domain.clock import Now
from passdown_domain.events import Entry, Event
from passdown_domain.leases.events import LeaseEvent
from passdown_domain.proofs.leaves import require_as_written, require_whole
from passdown_domain.proofs.merkle import Frontier
from passdown_domain.proofs.notes import checkpoint_of
from passdown_domain.workspaces import Head

# In this order, so that each may read what those before it made of the same event.
_FEATURES = (
    workspaces,
    participants,
    withdrawals,
    topics,
    leases,
    threads,
    artifacts,
    search,
    evidence,
    proofs,
)


@cache
def handlers_of(kind: type[Event]) -> list[Handler[Any]]:
    return [
        handler
        for feature in _FEATURES
        for handled, handler in feature.projection.handlers
        if issubclass(kind, handled)
    ]


def wanted_by(event: Event) -> Iterable[Ref]:
    """Rows that an event's handlers will read. Only leases are named, since their events are most of any log."""
    return leases.wanted_by(event) if isinstance(event, LeaseEvent) else ()


def derived_tables() -> list[Table]:
    """Every table that the log alone rebuilds, apart from the head."""
    operational = (heads, ANSWERS.table, SIGN_INS)
    return [table for table in metadata.sorted_tables if table not in (events, contents, *operational)]


def rebuild(connection: Connection, workspace: str, progress: Callable[[int, int], None] = lambda *_: None) -> Head:
    """Discard a workspace's projections and derive them again, all in the caller's transaction.

    A log that has changed is refused. A new tree over it would hide the change, and the server would sign that.
    """
    last = read_head(connection, workspace, lock=True)
    alone = len(all_heads(connection)) == 1  # SQLite empties a whole table far sooner than it deletes each row.
    prepare_to_empty(connection, derived_tables())
    for table in derived_tables():
        connection.execute(delete(table) if alone else delete(table).where(table.c.workspace == workspace))
    ledger = Ledger(connection, Head(workspace), Now(last.at, last.lag), handlers_of)
    Replay(ledger, storing=False).add_all(_intact(connection, last, progress), wanted_by)
    require_whole(Frontier.from_bytes(ledger.head.frontier), last.seq, checkpoint_of(last).root)
    return ledger.head


def _intact(connection: Connection, head: Head, progress: Callable[[int, int], None]) -> Iterator[tuple[Entry, bytes]]:
    for seq, (entry, written_hash) in enumerate(proofs.stored(connection, head.id), 1):
        require_as_written(seq, entry.seq, entry.leaf_hash(head.id), written_hash)
        yield entry, written_hash
        progress(seq, head.seq)
