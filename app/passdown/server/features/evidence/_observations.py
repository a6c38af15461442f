"""Observations, and the index by which a task finds calibrations."""

from collections.abc import Sequence

from sqlalchemy import BigInteger, Column, select

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Derived, View
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown.server.features.evidence.projection import APPARATUS, matching
from passdown_domain.events import Stamp
from passdown_domain.evidence.contracts import Origin
from passdown_domain.evidence.events import TaskCalibrated
from passdown_domain.evidence.observations import Observation, ObservationReported, labels
from passdown_domain.search.query import terms

OBSERVATIONS: View[Observation] = View(
    "observations",
    Observation,
    key=lambda each: each.origin.observation_id,
    columns={
        "seq": Derived(BigInteger, lambda each: each.seq),
        "apparatus_id": Derived(Key, lambda each: each.origin.apparatus_id),
    },
    indexes={"age": ("seq",), "apparatus": ("apparatus_id", "seq")},
)

# Each calibration stands under each of its terms twice: in the scope of its apparatus, and in that of all.
_catalogue = workspace_table(
    "catalogue",
    Column("scope", Key, primary_key=True),
    Column("term", Key, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("observation_id", Key, nullable=False),
)
_ANY = ""


def listed(
    snapshot: Snapshot, apparatus_id: str | None, beyond: int | None, limit: int, descending: bool
) -> list[Observation]:
    return snapshot.select(
        OBSERVATIONS,
        lambda c: [c.seq <= snapshot.seq, *matching(c, "seq", beyond, descending, apparatus_id=apparatus_id)],
        "seq",
        limit,
        descending,
    )


def calibrations(
    snapshot: Snapshot, scopes: Sequence[str | None], wanted: Sequence[str], each: int
) -> list[Observation]:
    """The newest calibrations under each term and under none, of each apparatus or (for None) of any. Newest first."""
    c, ids = _catalogue.c, set[str]()
    newest = select(c.observation_id).where(c.workspace == snapshot.workspace).order_by(c.seq.desc()).limit(each)
    for scope in scopes:
        for term in (_ANY, *wanted):
            ids.update(snapshot.execute(newest.where(c.scope == (scope or _ANY), c.term == term)).scalars())
    return sorted(snapshot.get_many(OBSERVATIONS, ids), key=lambda found: -found.seq)


projection = Projection()


@projection.on(ObservationReported)
def _reported(ledger: Ledger, event: ObservationReported, stamp: Stamp) -> None:
    ledger.add(OBSERVATIONS, Observation(_origin(ledger, event, None, stamp), stamp.seq, stamp.actor))


@projection.on(TaskCalibrated)
def _calibrated(ledger: Ledger, event: TaskCalibrated, stamp: Stamp) -> None:
    origin = _origin(ledger, event, event.task_id, stamp)
    ledger.add(OBSERVATIONS, Observation(origin, stamp.seq, stamp.actor, event.content.endpoints))
    for scope in (_ANY, event.apparatus_id):
        for term in {_ANY, *terms(labels(origin))}:
            ledger.insert(_catalogue, scope=scope, term=term, seq=stamp.seq, observation_id=event.observation_id)


def _origin(ledger: Ledger, event: ObservationReported | TaskCalibrated, task_id: str | None, stamp: Stamp) -> Origin:
    contract = ledger.need(APPARATUS, event.apparatus_id).contract
    return Origin(event.observation_id, event.apparatus_id, contract, event.version, task_id, stamp.now.wall)
