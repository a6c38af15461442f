"""Reporting and reading observations."""

from collections.abc import Sequence

import msgspec

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.evidence import _observations as observations
from passdown.server.features.evidence import commands as apparatus
from passdown.server.features.evidence._observations import OBSERVATIONS
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id
from passdown.server.runtime.visibility import Seen, seen_at
from passdown.wire import evidence as wire
from passdown.wire.common import Page, Past
from passdown_domain.access import Caller, Right
from passdown_domain.clock import to_datetime
from passdown_domain.errors import NotFound
from passdown_domain.evidence import observations as rules
from passdown_domain.evidence.contracts import standing
from passdown_domain.evidence.events import Reading
from passdown_domain.evidence.observations import Measurement, Observation


async def report(call: Call, body: wire.NewObservation) -> wire.Observed:
    """Record a measurement of an external apparatus. It is marked as reported, under the caller's name."""

    def decide(ledger: Ledger) -> wire.Observed:
        measured = apparatus.find(ledger, body.apparatus_id)
        what = rules.measurement(body.quantity, body.value, body.unit, body.uncertainty, body.method)
        reported = rules.report(new_id("ob"), measured, body.version, what)
        ledger.emit(call.caller.name, reported)
        return wire.Observed(
            seq=ledger.seq,
            id=reported.observation_id,
            kind="reported",
            standing=standing(measured.contract, reported.version, measured.version),
            version=reported.version,
            current_version=measured.version,
        )

    wants = [(APPARATUS, body.apparatus_id)]
    return await call.write(Right.WORK, Write(("observations.report", body), decide, wire.Observed, wants))


async def listed(call: Call, query: wire.ObservationQuery) -> Page[wire.Observation]:
    """List observations, each with its standing, in the order in which they were recorded."""

    def view(snapshot: Snapshot) -> Page[wire.Observation]:
        of, beyond = apparatus.filter_of(snapshot, query.apparatus_id), paging.position_of(snapshot, query.cursor)
        found = observations.listed(snapshot, of, beyond, query.limit + 1, query.order == "desc")
        return paging.page(
            snapshot, found, query.limit, lambda each: each.seq, lambda some: present(snapshot, call.caller, some)
        )

    return await call.read(Right.READ, view, query.as_of)


async def get(call: Call, observation_id: str, query: Past) -> wire.Observation:
    """Show an observation with its standing."""

    def view(snapshot: Snapshot) -> wire.Observation:
        found = snapshot.get(OBSERVATIONS, observation_id)
        if found is None or found.seq > snapshot.seq:
            when = "is" if snapshot.as_of is None else "was then"
            raise NotFound(f"There {when} no such observation. List them to find its id, which starts with ob_.")
        return present(snapshot, call.caller, [found])[0]

    return await call.read(Right.READ, view, query.as_of)


def present(snapshot: Snapshot, caller: Caller, found: Sequence[Observation]) -> list[wire.Observation]:
    seen = seen_at(snapshot, caller, (each.seq for each in found))
    measured = snapshot.get_many(APPARATUS, (each.origin.apparatus_id for each in found))
    return [_shown(each, of.version, seen[each.seq]) for each, of in zip(found, measured, strict=True)]


def _shown(observation: Observation, current_version: str | None, seen: Seen) -> wire.Observation:
    origin, content, reported = observation.origin, seen.entry.content, observation.kind == "reported"
    return wire.Observation(
        id=origin.observation_id,
        standing=standing(origin.contract, origin.version, current_version),
        kind=observation.kind,
        apparatus_id=origin.apparatus_id,
        version=origin.version,
        current_version=current_version,
        author=observation.author,
        observed_at=to_datetime(origin.at),
        withdrawn=seen.withdrawn,
        measurement=msgspec.json.decode(content, type=Measurement) if content and reported else None,
        seq=observation.seq,
        contract=origin.contract,
        task_id=origin.task_id,
        endpoints=msgspec.json.decode(content, type=Reading).endpoints if content and not reported else None,
    )
