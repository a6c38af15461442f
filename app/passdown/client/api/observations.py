"""Apparatus and their observations. Wherever one is needed, its id does as well."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeAlias

from passdown.client.arguments import AsOf, Id, id_of, moment
from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Order, Page, Past
from passdown.wire.evidence import observations as wire
from passdown.wire.threads import ThreadSummary
from passdown_domain.evidence.apparatus import Kind
from passdown_domain.evidence.contracts import Contract
from passdown_domain.evidence.snapshots import Snapshot

Amount: TypeAlias = Decimal | str | float


def amount(value: Amount | None) -> Any:
    """A number as text, for the server to judge. As JSON, a float that is not finite would turn into null."""
    return None if value is None else str(value)


class Observations(Operations):
    @operation
    def register_apparatus(
        self,
        contract: Contract,
        *,
        kind: Kind = "simulated",
        name: str | None = None,
        certified_version: str | None = None,
        coefficient: Amount | None = None,
        resolution: Amount | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[wire.ApparatusWritten]:
        """Register a thing that is measured. A real one, such as a service, is of the kind `external`."""
        body = wire.NewApparatus(
            contract=contract,
            kind=kind,
            name=name,
            certified_version=certified_version,
            coefficient=amount(coefficient),
            resolution=amount(resolution),
        )
        return self._write("/api/apparatus", wire.ApparatusWritten, body, idempotency_key)

    @operation
    def change_apparatus(
        self,
        apparatus: Id,
        *,
        certified_version: str | None = None,
        coefficient: Amount | None = None,
        redraw: bool = False,
        cancel_tasks: bool = False,
        idempotency_key: str | None = None,
    ) -> Steps[wire.ApparatusWritten]:
        """Record a new version or coefficient. Raises `TaskOpen` while a task is open, unless `cancel_tasks`."""
        body = wire.NewChange(
            certified_version=certified_version,
            coefficient=amount(coefficient),
            redraw=redraw,
            cancel_tasks=cancel_tasks,
        )
        return self._write(_path(apparatus, "/changes"), wire.ApparatusWritten, body, idempotency_key)

    @operation
    def apparatus(self, apparatus: Id, *, as_of: AsOf | None = None) -> Steps[wire.Apparatus]:
        return self._get(_path(apparatus), wire.Apparatus, Past(as_of=moment(as_of)))

    @operation
    def all_apparatus(
        self,
        *,
        kind: Kind | None = None,
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[wire.Apparatus]]:
        query = wire.ApparatusQuery(kind=kind, as_of=moment(as_of), limit=limit, cursor=cursor)
        return self._get("/api/apparatus", Page[wire.Apparatus], query)

    @operation
    def apparatus_changes(
        self, apparatus: Id, *, order: Order = "asc", limit: int = PAGE_DEFAULT, cursor: str | None = None
    ) -> Steps[Page[wire.Boundary]]:
        query = wire.ChangeQuery(order=order, limit=limit, cursor=cursor)
        return self._get(_path(apparatus, "/changes"), Page[wire.Boundary], query)

    @operation
    def observe(
        self,
        apparatus: Id,
        quantity: str,
        value: Amount,
        unit: str,
        *,
        method: str,
        uncertainty: Amount | None = None,
        version: str | None = None,
        files: Snapshot | None = None,
        idempotency_key: str | None = None,
    ) -> Steps[wire.Observed]:
        """Record a measurement, by default of the current version. A post or a reply can cite its id."""
        body = wire.NewObservation(
            apparatus_id=id_of(apparatus),
            quantity=quantity,
            value=amount(value),
            unit=unit,
            method=method,
            uncertainty=amount(uncertainty),
            version=version,
            files=files,
        )
        return self._write("/api/observations", wire.Observed, body, idempotency_key)

    @operation
    def record_run(
        self,
        command: str,
        exit_status: int,
        *,
        started_at: datetime | str,
        duration_seconds: float,
        output: str = "",
        folder: str | None = None,
        files: Snapshot | None = None,
        changed: Sequence[str] = (),
        idempotency_key: str | None = None,
    ) -> Steps[wire.Observation]:
        """Record what a command did, as `passdown attest` does. A post, a reply or a status can cite its id."""
        body = wire.NewRun(
            command=command,
            exit_status=exit_status,
            started_at=moment(started_at) or "",
            duration_seconds=duration_seconds,
            output=output,
            folder=folder,
            files=files,
            changed=tuple(changed),
        )
        return self._write("/api/runs", wire.Observation, body, idempotency_key)

    @operation
    def observed_files(self, observation: Id) -> Steps[Snapshot]:
        """The files that an observation is tied to."""
        return self._get(f"/api/observations/{segment(id_of(observation))}/files", Snapshot)

    @operation
    def observation(self, observation: Id, *, as_of: AsOf | None = None) -> Steps[wire.Observation]:
        return self._get(
            f"/api/observations/{segment(id_of(observation))}", wire.Observation, Past(as_of=moment(as_of))
        )

    @operation
    def observations(
        self,
        *,
        apparatus: Id | None = None,
        order: Order = "asc",
        as_of: AsOf | None = None,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[wire.Observation]]:
        of = None if apparatus is None else id_of(apparatus)
        query = wire.ObservationQuery(apparatus_id=of, order=order, as_of=moment(as_of), limit=limit, cursor=cursor)
        return self._get("/api/observations", Page[wire.Observation], query)

    @operation
    def invalidated_threads(
        self,
        *,
        apparatus: Id | None = None,
        unfinished: bool = False,
        limit: int = PAGE_DEFAULT,
        cursor: str | None = None,
    ) -> Steps[Page[ThreadSummary]]:
        """The threads that cite an observation of a version other than the current one, the newest first."""
        of = None if apparatus is None else id_of(apparatus)
        query = wire.InvalidatedQuery(apparatus_id=of, unfinished=unfinished, limit=limit, cursor=cursor)
        return self._get("/api/invalidated-threads", Page[ThreadSummary], query)


def _path(apparatus: Id, rest: str = "") -> str:
    return f"/api/apparatus/{segment(id_of(apparatus))}{rest}"
