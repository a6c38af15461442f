"""Apparatus, their observations, and how an observation stands when it is cited."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, TypeAlias

from msgspec import Meta

from passdown.wire.common import Answer, AsOf, Name, Order, Paged, Request, Time, Written
from passdown_domain.evidence.apparatus import Kind
from passdown_domain.evidence.contracts import Contract, Standing
from passdown_domain.evidence.dynamics import Endpoints
from passdown_domain.evidence.observations import Measurement, ObservationKind
from passdown_domain.evidence.runs import Changed, Command, Output
from passdown_domain.evidence.snapshots import FileName, Files, Snapshot
from passdown_domain.limits import limit

Number: TypeAlias = Annotated[
    Decimal, Meta(description="An exact decimal.", extra_json_schema={"type": ["string", "number"]})
]
Phrase: TypeAlias = Annotated[str, Meta(max_length=limit("evidence_phrase_max_characters", 200))]
Cites: TypeAlias = Annotated[list[Name], Meta(max_length=limit("cites_max", 20))]


class NewApparatus(Request, frozen=True, kw_only=True):
    """A simulated apparatus that is given no coefficient, or no version, gets one drawn at random."""

    contract: Contract
    kind: Kind = "simulated"
    name: Phrase | None = None
    certified_version: Name | None = None
    coefficient: Number | None = None
    resolution: Number | None = None


class NewChange(Request, frozen=True, kw_only=True):
    """What is left out stays, but an old version returns with its own coefficient. `redraw` draws a new one."""

    certified_version: Name | None = None
    coefficient: Number | None = None
    redraw: bool = False
    cancel_tasks: bool = False


class ApparatusQuery(Paged, frozen=True, kw_only=True):
    kind: Kind | None = None
    as_of: AsOf | None = None


class ChangeQuery(Paged, frozen=True, kw_only=True):
    order: Order = "asc"


class Apparatus(Answer, frozen=True, kw_only=True):
    """`coefficient` is null for all but auditors and admins."""

    id: str
    kind: Kind
    name: str | None
    contract: Contract
    certified_version: str | None
    resolution: str | None
    coefficient: str | None
    registered_by: str
    registered_at: datetime
    changed_at: datetime


class ApparatusWritten(Written, frozen=True, kw_only=True):
    id: str
    kind: Kind
    contract: Contract
    certified_version: str | None
    cancelled_tasks: int = 0


class Boundary(Answer, frozen=True, kw_only=True):
    """A registration or a change. Observations with a higher `seq` were recorded after it."""

    seq: int
    at: datetime
    by: str
    certified_version: str | None


class NewMeasurement(Request, frozen=True, kw_only=True):
    """`version` is the one that was measured; without it, the apparatus's current one."""

    apparatus_id: Name
    quantity: Phrase
    value: Number
    unit: Phrase
    method: Annotated[str, Meta(max_length=limit("method_max_characters", 2000))]
    uncertainty: Number | None = None
    version: Name | None = None


class NewObservation(NewMeasurement, frozen=True, kw_only=True):
    """`version` is the one that was measured; without it, the apparatus's current one. `files` ties it to files."""

    files: Snapshot | None = None


class NewRun(Request, frozen=True, kw_only=True):
    """`folder` is where the command ran, from the repository's root, and `output` the end of what it wrote.

    `files` are as they were when it started, and `changed` names some that were different when it ended.
    """

    command: Command
    exit_status: Annotated[int, Meta(ge=0, le=2**32 - 1)]
    started_at: Time
    duration_seconds: Annotated[float, Meta(ge=0, le=2**31)]
    folder: FileName | None = None
    output: Output = ""
    files: Snapshot | None = None
    changed: Changed = ()


class Run(Answer, frozen=True, kw_only=True):
    """What a command did, by its author's word. Once it is withdrawn, `command` and `output` are null."""

    passed: bool
    exit_status: int
    command: str | None
    folder: str | None
    started_at: datetime
    duration_seconds: float
    output: str | None
    changed: tuple[str, ...]


class ObservationQuery(Paged, frozen=True, kw_only=True):
    apparatus_id: Name | None = None
    order: Order = "asc"
    as_of: AsOf | None = None


class Citation(Answer, frozen=True, kw_only=True):
    """An observation and its standing: `version` was measured, and `current_version` is the apparatus's now.

    `measurement` is null for a calibration, and once it is withdrawn. A run has `run`, and an empty `apparatus_id`.

    A server sees no files, so one that has `files` is never certified there, and `applies_here` is null. The
    commands fill it in from their working copy, with the first files that are `differing` and a `summary` in words.
    """

    id: str
    standing: Standing
    kind: ObservationKind
    apparatus_id: str
    version: str | None
    current_version: str | None
    author: str
    observed_at: datetime
    withdrawn: bool
    measurement: Measurement | None
    run: Run | None = None
    files: Files | None = None
    applies_here: bool | None = None
    differing: tuple[str, ...] = ()
    summary: str | None = None


class Observation(Citation, frozen=True, kw_only=True):
    """A calibration's `endpoints` are null for all but auditors and admins."""

    seq: int
    contract: Contract
    task_id: str | None
    endpoints: Endpoints | None


class Observed(Written, frozen=True, kw_only=True):
    id: str
    kind: ObservationKind
    standing: Standing
    version: str | None
    current_version: str | None


class InvalidatedQuery(Paged, frozen=True, kw_only=True):
    """`unfinished` leaves out the threads that are done, abandoned or superseded."""

    apparatus_id: Name | None = None
    unfinished: bool = False
