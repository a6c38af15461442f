"""Apparatus, the boundaries between their versions, and the coefficient that each version stands for."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, ColumnElement

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Derived, View
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.clock import Instant
from passdown_domain.events import Stamp
from passdown_domain.evidence.apparatus import Apparatus, ApparatusChanged, ApparatusRegistered, CoefficientSet, Kind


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


APPARATUS: View[Apparatus] = View(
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
_BOUNDARIES: View[Boundary] = View(
    "boundaries",
    Boundary,
    key=lambda each: str(each.seq),
    columns={
        "apparatus_id": Derived(Key, lambda each: each.apparatus_id),
        "seq": Derived(BigInteger, lambda each: each.seq),
    },
    indexes={"apparatus": ("apparatus_id", "seq")},
)
_CERTIFICATES = View("certificates", _Certificate, key=lambda each: f"{each.apparatus_id} {each.version}")


def matching(
    c: Any, order: str, beyond: int | None, descending: bool, **equal: object
) -> Iterator[ColumnElement[bool]]:
    """The conditions for a page: past a position in one column, and equal in the others that are given."""
    yield from (c[name] == value for name, value in equal.items() if value is not None)
    if beyond is not None:
        yield c[order] < beyond if descending else c[order] > beyond


def listed(snapshot: Snapshot, kind: Kind | None, beyond: int | None, limit: int) -> list[Apparatus]:
    order = "registered_seq"
    return snapshot.select(APPARATUS, lambda c: matching(c, order, beyond, False, kind=kind), order, limit)


def boundaries(
    snapshot: Snapshot, apparatus_id: str, beyond: int | None, limit: int, descending: bool
) -> list[Boundary]:
    return snapshot.select(
        _BOUNDARIES,
        lambda c: matching(c, "seq", beyond, descending, apparatus_id=apparatus_id),
        "seq",
        limit,
        descending,
    )


def certified_coefficient(snapshot: Snapshot, apparatus_id: str, version: str | None) -> str | None:
    certificate = snapshot.get(_CERTIFICATES, f"{apparatus_id} {version}") if version else None
    return certificate.coefficient if certificate else None


projection = Projection()


@projection.on(ApparatusRegistered)
def _registered(ledger: Ledger, event: ApparatusRegistered, stamp: Stamp) -> None:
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
    ledger.add(APPARATUS, apparatus)
    ledger.add(_BOUNDARIES, Boundary(apparatus.id, stamp.seq, stamp.now.wall, stamp.actor, apparatus.version))


@projection.on(ApparatusChanged)
def _changed(ledger: Ledger, event: ApparatusChanged, stamp: Stamp) -> None:
    apparatus, version = ledger.need(APPARATUS, event.apparatus_id), event.certified_version
    ledger.put(APPARATUS, replace(apparatus, version=version, changed_at=stamp.now.wall))
    ledger.add(_BOUNDARIES, Boundary(apparatus.id, stamp.seq, stamp.now.wall, stamp.actor, version))


@projection.on(CoefficientSet)
def _coefficient_set(ledger: Ledger, event: CoefficientSet, stamp: Stamp) -> None:
    apparatus, coefficient = ledger.need(APPARATUS, event.apparatus_id), event.content.coefficient
    ledger.put(APPARATUS, replace(apparatus, coefficient=coefficient, coefficient_seq=stamp.seq))
    if apparatus.version is not None:
        ledger.put(_CERTIFICATES, _Certificate(apparatus.id, apparatus.version, coefficient))
