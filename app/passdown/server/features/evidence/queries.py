"""Apparatus and observations as readers see them."""

from collections.abc import Sequence

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.citation_index import CITERS, Citers
from passdown.server.features.evidence.projection import (
    APPARATUS,
    OBSERVATIONS,
    Boundary,
    apparatus_after,
    boundaries,
    observations_beyond,
)
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import Visible, visible_at
from passdown.wire.common import Page, Past
from passdown.wire.evidence import observations as wire
from passdown.wire.evidence.observations import Citation
from passdown_domain.access import Caller, Right
from passdown_domain.artifacts.format import shorten
from passdown_domain.clock import to_datetime
from passdown_domain.errors import NotFound, invalid
from passdown_domain.evidence.apparatus import Apparatus, Coefficient, Naming
from passdown_domain.evidence.events import Reading
from passdown_domain.evidence.observations import Measurement, Observation, Report
from passdown_domain.evidence.runs import NO_APPARATUS, Outcome, RunRecorded, Transcript
from passdown_domain.evidence.snapshots import Snapshot


async def list_observations(context: RequestContext, query: wire.ObservationQuery) -> Page[wire.Observation]:

    def read(view: ReadView) -> Page[wire.Observation]:
        of, beyond = apparatus_filter(view, query.apparatus_id), paging.position_of(view, query.cursor)
        found = observations_beyond(view, of, beyond, query.limit + 1, query.order == "desc")
        return paging.page(
            view,
            found,
            query.limit,
            lambda each: each.seq,
            lambda some: present_observations(view, context.caller, some),
        )

    return await context.read(Right.READ, read, query.as_of)


async def get_citers(context: RequestContext, observation_ids: Sequence[str]) -> dict[str, Citers]:
    """By observation. One that no thread cites is left out."""
    found = await context.read(Right.READ, lambda view: view.get_many(CITERS, observation_ids))
    return {each.observation_id: each for each in found}


async def get_observation(context: RequestContext, observation_id: str, query: Past) -> wire.Observation:

    def read(view: ReadView) -> wire.Observation:
        return present_observations(view, context.caller, [_find_observation(view, observation_id)])[0]

    return await context.read(Right.READ, read, query.as_of)


async def get_snapshot(context: RequestContext, observation_id: str) -> Snapshot:

    def read(view: ReadView) -> Snapshot:
        seq = _find_observation(view, observation_id).seq
        if snapshot := _snapshot(visible_at(view, context.caller, [seq])[seq]):
            return snapshot
        raise NotFound("This observation is tied to no files, or it was withdrawn.")

    return await context.read(Right.READ, read)


def _find_observation(view: ReadView, observation_id: str) -> Observation:
    found = view.get(OBSERVATIONS, observation_id)
    if found is None or found.seq > view.seq:
        when = "is" if view.as_of is None else "was then"
        raise NotFound(f"There {when} no such observation. List them to find its id, which starts with ob_.")
    return found


def _snapshot(seen: Visible) -> Snapshot | None:
    told = seen.content(Transcript) or seen.content(Report)
    return told.files if told else None


def present_observations(view: ReadView, caller: Caller, found: Sequence[Observation]) -> list[wire.Observation]:
    seen = visible_at(view, caller, (each.seq for each in found))
    measured = view.get_many(APPARATUS, {each.origin.apparatus_id for each in found} - {NO_APPARATUS})
    versions = {each.id: each.version for each in measured}
    return [_shown(each, versions.get(each.origin.apparatus_id), seen[each.seq]) for each in found]


def _shown(observation: Observation, current_version: str | None, seen: Visible) -> wire.Observation:
    origin, reading = observation.origin, seen.content(Reading)
    report, snapshot = seen.content(Report), _snapshot(seen)
    run = _run(observation.outcome, seen) if observation.outcome else None
    return wire.Observation(
        id=origin.observation_id,
        standing=observation.standing_at(current_version),
        kind=observation.kind,
        apparatus_id=origin.apparatus_id,
        version=origin.version,
        current_version=current_version,
        author=observation.author,
        observed_at=to_datetime(origin.at),
        withdrawn=seen.withdrawn,
        measurement=report.measurement() if report else _as_measurement(run),
        run=run,
        files=snapshot.summary() if snapshot else None,
        seq=observation.seq,
        contract=origin.contract,
        task_id=origin.task_id,
        endpoints=reading.endpoints if reading else None,
    )


def _run(outcome: Outcome, seen: Visible) -> wire.Run:
    event, told = seen.data(RunRecorded), seen.content(Transcript)
    return wire.Run(
        passed=outcome.passed,
        exit_status=outcome.exit_status,
        command=told.command if told else None,
        folder=told.folder if told else None,
        started_at=event.started_at,
        duration_seconds=event.duration_seconds,
        output=told.output if told else None,
        changed=told.changed if told else (),
    )


def _as_measurement(run: wire.Run | None) -> Measurement | None:
    """A released client knows no runs, and takes an observation without a measurement for a calibration."""
    return Measurement("exit status", str(run.exit_status), "", None, run.command) if run and run.command else None


async def list_apparatus(context: RequestContext, query: wire.ApparatusQuery) -> Page[wire.Apparatus]:

    def read(view: ReadView) -> Page[wire.Apparatus]:
        found = apparatus_after(view, query.kind, paging.position_of(view, query.cursor), query.limit + 1)
        return paging.page(
            view,
            found,
            query.limit,
            lambda each: each.registered_seq,
            lambda some: present_apparatus(view, context.caller, some),
        )

    return await context.read(Right.READ, read, query.as_of)


async def get_apparatus(context: RequestContext, apparatus_id: str, query: Past) -> wire.Apparatus:
    return await context.read(
        Right.READ,
        lambda view: present_apparatus(view, context.caller, [find_apparatus(view, apparatus_id)])[0],
        query.as_of,
    )


async def list_boundaries(context: RequestContext, apparatus_id: str, query: wire.ChangeQuery) -> Page[wire.Boundary]:

    def shown(some: Sequence[Boundary]) -> list[wire.Boundary]:
        return [wire.Boundary(seq=b.seq, at=to_datetime(b.at), by=b.by, certified_version=b.version) for b in some]

    def read(view: ReadView) -> Page[wire.Boundary]:
        beyond, descending = paging.position_of(view, query.cursor), query.order == "desc"
        found = boundaries(view, find_apparatus(view, apparatus_id).id, beyond, query.limit + 1, descending)
        return paging.page(view, found, query.limit, lambda each: each.seq, shown)

    return await context.read(Right.READ, read)


def find_apparatus(view: ReadView, apparatus_id: str) -> Apparatus:
    apparatus = view.get(APPARATUS, apparatus_id)
    if apparatus is None:
        when = "is" if view.as_of is None else "was then"
        raise NotFound(f"There {when} no apparatus {apparatus_id!r}. List them to find its id, which starts with ap_.")
    return apparatus


def apparatus_filter(view: ReadView, apparatus_id: str | None) -> str | None:
    """A mistyped id is refused, since an empty list would look like an answer."""
    return None if apparatus_id is None else find_apparatus(view, apparatus_id).id


def present_apparatus(view: ReadView, caller: Caller, found: Sequence[Apparatus]) -> list[wire.Apparatus]:
    seen = visible_at(
        view, caller, (seq for each in found for seq in (each.registered_seq, each.coefficient_seq) if seq)
    )

    def name_of(apparatus: Apparatus) -> str | None:
        naming = seen[apparatus.registered_seq].content(Naming)
        return naming.name if naming else None

    def coefficient_of(apparatus: Apparatus) -> str | None:
        found = seen[apparatus.coefficient_seq].content(Coefficient) if apparatus.coefficient_seq else None
        return found.coefficient if found else None

    return [
        wire.Apparatus(
            id=each.id,
            kind=each.kind,
            name=name_of(each),
            contract=each.contract,
            certified_version=each.version,
            resolution=each.resolution,
            coefficient=coefficient_of(each),
            registered_by=each.registered_by,
            registered_at=to_datetime(each.registered_at),
            changed_at=to_datetime(each.changed_at),
        )
        for each in found
    ]


def citable(view: ReadView, caller: Caller, ids: Sequence[str]) -> tuple[str, ...]:
    """The ids, each once, if every one is an observation. A fact's id is refused as an unknown one is."""
    known = {each.origin.observation_id for each in view.get_many(OBSERVATIONS, ids)}
    for index, each in enumerate(ids):
        if each not in known:
            raise invalid(f"cites[{index}]", "is not an observation. Give an id that starts with ob_, never a fact.")
    return tuple(dict.fromkeys(ids))


async def get_standings(context: RequestContext, ids: Sequence[str], as_of: str | None) -> list[Citation]:
    return await context.read(Right.READ, lambda view: standings(view, context.caller, ids), as_of) if ids else []


def standings(view: ReadView, caller: Caller, ids: Sequence[str]) -> list[Citation]:
    """How each cited observation stands in the view, which may be a past one."""
    shown = present_observations(view, caller, view.get_many(OBSERVATIONS, dict.fromkeys(ids)))
    return [Citation(**{field: getattr(each, field) for field in Citation.__struct_fields__}) for each in shown]


def briefer_citation(cited: Citation, chars: int) -> Citation:
    """The same with shorter texts. Its paths are then fit only to be shown; the snapshot has them whole."""
    what, run, files = cited.measurement, cited.run, cited.files
    if run and run.command and run.output is not None:
        output = run.output if len(run.output) <= chars else f"…{run.output[-chars:]}"
        changed = tuple(shorten(name, chars) for name in run.changed[: 1 + chars // 200])
        run = replace(run, command=shorten(run.command, chars), output=output, changed=changed)
    if files and sum(map(len, files.paths)) > chars:
        files = replace(files, paths=(shorten(", ".join(files.paths), chars),))
    return replace(cited, measurement=what and replace(what, method=shorten(what.method, chars)), run=run, files=files)
