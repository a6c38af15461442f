"""Apparatus with the boundaries between their versions, observations, and the index that finds calibrations."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, Column, select

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView, page_conditions
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.clock import Instant, to_instant
from passdown_domain.events import Stamp
from passdown_domain.evidence.apparatus import Apparatus, ApparatusChanged, ApparatusRegistered, CoefficientSet, Kind
from passdown_domain.evidence.contracts import Contract, Origin
from passdown_domain.evidence.events import TaskCalibrated
from passdown_domain.evidence.observations import Observation, ObservationReported, labels
from passdown_domain.evidence.runs import NO_APPARATUS, Outcome, RunRecorded
from passdown_domain.search.query import terms


class Boundary(Struct, frozen=True):
    apparatus_id: str
    seq: int
    at: Instant
    by: str
    version: str | None


class _Certificate(Struct, frozen=True):
    apparatus_id: str
    version: str
    coefficient: str


APPARATUS: StateTable[Apparatus] = StateTable(
    "apparatus",
    Apparatus,
    key=lambda each: each.id,
    columns={
        "registered_seq": Derived(BigInteger, lambda each: each.registered_seq),
        "kind": Derived(Key, lambda each: each.kind),
    },
    indexes={"age": ("registered_seq",)},
    keeps_past=True,
)
_BOUNDARIES: StateTable[Boundary] = StateTable(
    "boundaries",
    Boundary,
    key=lambda each: str(each.seq),
    columns={
        "apparatus_id": Derived(Key, lambda each: each.apparatus_id),
        "seq": Derived(BigInteger, lambda each: each.seq),
    },
    indexes={"apparatus": ("apparatus_id", "seq")},
)
_CERTIFICATES = StateTable("certificates", _Certificate, key=lambda each: f"{each.apparatus_id} {each.version}")


OBSERVATIONS: StateTable[Observation] = StateTable(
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


def apparatus_after(view: ReadView, kind: Kind | None, beyond: int | None, limit: int) -> list[Apparatus]:
    order = "registered_seq"
    return view.select(APPARATUS, lambda c: page_conditions(c, order, beyond, False, kind=kind), order, limit)


def boundaries(view: ReadView, apparatus_id: str, beyond: int | None, limit: int, descending: bool) -> list[Boundary]:
    return view.select(
        _BOUNDARIES,
        lambda c: page_conditions(c, "seq", beyond, descending, apparatus_id=apparatus_id),
        "seq",
        limit,
        descending,
    )


def certified_coefficient(view: ReadView, apparatus_id: str, version: str | None) -> str | None:
    certificate = view.get(_CERTIFICATES, f"{apparatus_id} {version}") if version else None
    return certificate.coefficient if certificate else None


def observations_beyond(
    view: ReadView, apparatus_id: str | None, beyond: int | None, limit: int, descending: bool
) -> list[Observation]:
    return view.select(
        OBSERVATIONS,
        lambda c: [c.seq <= view.seq, *page_conditions(c, "seq", beyond, descending, apparatus_id=apparatus_id)],
        "seq",
        limit,
        descending,
    )


def calibrations(view: ReadView, scopes: Sequence[str | None], wanted: Sequence[str], each: int) -> list[Observation]:
    """The newest calibrations under each term and under none, of each apparatus or (for None) of any. Newest first."""
    c, ids = _catalogue.c, set[str]()
    newest = select(c.observation_id).where(c.workspace == view.workspace).order_by(c.seq.desc()).limit(each)
    for scope in scopes:
        for term in (_ANY, *wanted):
            ids.update(view.execute(newest.where(c.scope == (scope or _ANY), c.term == term)).scalars())
    return sorted(view.get_many(OBSERVATIONS, ids), key=lambda found: -found.seq)


PROJECTION = Projection("evidence", version=2, tables=[APPARATUS, _BOUNDARIES, _CERTIFICATES, OBSERVATIONS, _catalogue])


@PROJECTION.on(ApparatusRegistered)
def _registered(uow: UnitOfWork, event: ApparatusRegistered, stamp: Stamp) -> None:
    apparatus = Apparatus(
        id=event.apparatus_id,
        kind=event.kind,
        contract=event.contract,
        version=event.certified_version,
        resolution=event.resolution,
        registered_seq=stamp.seq,
        registered_at=stamp.now.wall,
        registered_by=stamp.actor,
        changed_at=stamp.now.wall,
    )
    uow.add(APPARATUS, apparatus)
    uow.add(_BOUNDARIES, Boundary(apparatus.id, stamp.seq, stamp.now.wall, stamp.actor, apparatus.version))


@PROJECTION.on(ApparatusChanged)
def _changed(uow: UnitOfWork, event: ApparatusChanged, stamp: Stamp) -> None:
    apparatus, version = uow.need(APPARATUS, event.apparatus_id), event.certified_version
    uow.put(APPARATUS, replace(apparatus, version=version, changed_at=stamp.now.wall))
    uow.add(_BOUNDARIES, Boundary(apparatus.id, stamp.seq, stamp.now.wall, stamp.actor, version))


@PROJECTION.on(CoefficientSet)
def _coefficient_set(uow: UnitOfWork, event: CoefficientSet, stamp: Stamp) -> None:
    apparatus, coefficient = uow.need(APPARATUS, event.apparatus_id), event.content.coefficient
    uow.put(APPARATUS, replace(apparatus, coefficient=coefficient, coefficient_seq=stamp.seq))
    if apparatus.version is not None:
        uow.put(_CERTIFICATES, _Certificate(apparatus.id, apparatus.version, coefficient))


@PROJECTION.on(ObservationReported)
def _reported(uow: UnitOfWork, event: ObservationReported, stamp: Stamp) -> None:
    digest = event.content.files.digest if event.content.files else None
    uow.add(OBSERVATIONS, Observation(_origin(uow, event, None, stamp), stamp.seq, stamp.actor, digest=digest))


@PROJECTION.on(RunRecorded)
def _ran(uow: UnitOfWork, event: RunRecorded, stamp: Stamp) -> None:
    digest = event.content.files.digest if event.content.files else None
    contract: Contract = "CERTIFIED_VERSION" if digest else "NO_CONTINUITY_CERTIFICATE"
    origin = Origin(event.observation_id, NO_APPARATUS, contract, None, None, stamp.now.wall)
    outcome = Outcome(event.exit_status, to_instant(event.started_at))
    uow.add(OBSERVATIONS, Observation(origin, stamp.seq, stamp.actor, outcome=outcome, digest=digest))


@PROJECTION.on(TaskCalibrated)
def _calibrated(uow: UnitOfWork, event: TaskCalibrated, stamp: Stamp) -> None:
    origin = _origin(uow, event, event.task_id, stamp)
    uow.add(OBSERVATIONS, Observation(origin, stamp.seq, stamp.actor, event.content.endpoints))
    for scope in (_ANY, event.apparatus_id):
        for term in {_ANY, *terms(labels(origin))}:
            uow.insert(_catalogue, scope=scope, term=term, seq=stamp.seq, observation_id=event.observation_id)


def _origin(uow: UnitOfWork, event: ObservationReported | TaskCalibrated, task_id: str | None, stamp: Stamp) -> Origin:
    contract = uow.need(APPARATUS, event.apparatus_id).contract
    return Origin(event.observation_id, event.apparatus_id, contract, event.version, task_id, stamp.now.wall)
