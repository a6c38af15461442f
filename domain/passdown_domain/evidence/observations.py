"""Observations. A calibration is made by the server for a task; a reported one is its author's word."""

from decimal import Decimal
from typing import Literal, TypeAlias

from msgspec import Struct

from passdown_domain.errors import invalid
from passdown_domain.events import Event
from passdown_domain.evidence.apparatus import Apparatus, valid_version
from passdown_domain.evidence.contracts import Origin, Standing, standing, standing_on_files
from passdown_domain.evidence.dynamics import Endpoints
from passdown_domain.evidence.numbers import Exact, as_written
from passdown_domain.evidence.runs import Outcome
from passdown_domain.evidence.snapshots import Snapshot, valid_snapshot
from passdown_domain.text import normal_text

ObservationKind: TypeAlias = Literal["calibration", "reported"]


class Measurement(Struct, frozen=True):
    """`uncertainty` is in the unit of the value."""

    quantity: str
    value: Exact
    unit: str
    uncertainty: Exact | None
    method: str


class Report(Measurement, frozen=True, omit_defaults=True):
    """A measurement, with the files that it is tied to."""

    files: Snapshot | None = None

    def measurement(self) -> Measurement:
        return Measurement(self.quantity, self.value, self.unit, self.uncertainty, self.method)


class ObservationReported(Event, frozen=True, kw_only=True):
    TYPE = "observation.reported"
    observation_id: str
    apparatus_id: str
    version: str | None
    content: Report

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"observation:{self.observation_id}", f"apparatus:{self.apparatus_id}")


class Observation(Struct, frozen=True):
    """Only a run has an `outcome`. `digest` is that of the files that it is tied to."""

    origin: Origin
    seq: int
    author: str
    endpoints: Endpoints | None = None
    outcome: Outcome | None = None
    digest: str | None = None

    @property
    def kind(self) -> ObservationKind:
        return "reported" if self.endpoints is None else "calibration"

    def standing_at(self, version: str | None) -> Standing:
        """How it stands at its apparatus's version, to a reader who has no working copy."""
        stands = standing(self.origin.contract, self.origin.version, version)
        return standing_on_files(stands, self.digest, None) if self.digest else stands


def measurement(quantity: str, value: Decimal, unit: str, uncertainty: Decimal | None, method: str) -> Measurement:
    texts = {"quantity": " ".join(quantity.split()), "unit": " ".join(unit.split()), "method": normal_text(method)}
    for field, text in texts.items():
        if not text.strip():
            raise invalid(field, "is blank. Another person needs it to judge the value.")
    margin = None if uncertainty is None else as_written(uncertainty, "uncertainty")
    if margin and margin.startswith("-"):
        raise invalid("uncertainty", "cannot be negative.")
    return Measurement(texts["quantity"], as_written(value, "value"), texts["unit"], margin, texts["method"].strip())


def report(
    observation_id: str, apparatus: Apparatus, version: str | None, what: Measurement, files: Snapshot | None = None
) -> ObservationReported:
    """Record a measurement of an external apparatus, by default at its current version."""
    if apparatus.kind == "simulated":
        raise invalid("apparatus_id", "is simulated, so only a task's calibration observes it. Name an external one.")
    version = valid_version(version, "version") or apparatus.version
    told = Report(what.quantity, what.value, what.unit, what.uncertainty, what.method, valid_snapshot(files))
    return ObservationReported(observation_id=observation_id, apparatus_id=apparatus.id, version=version, content=told)


def labels(origin: Origin) -> str:
    """The words that tell one calibration from another. Its endpoints are left out, or a search could probe them."""
    return " ".join(filter(None, (origin.observation_id, origin.apparatus_id, origin.task_id, origin.version)))


def catalogue_entry(origin: Origin) -> dict[str, str]:
    """All that a calibration is found by. The dynamics' id is left out, or its `v1` would pass for a version."""
    return {"title": labels(origin), "body": f"calibration observation separation {origin.contract}"}
