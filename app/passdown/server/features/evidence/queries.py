"""Apparatus and observations as readers see them."""

from collections.abc import Sequence

from passdown.server.eventstore.read_view import ReadView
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
from passdown.wire import evidence as wire
from passdown.wire.common import Page, Past
from passdown.wire.evidence import Citation
from passdown_domain.access import Caller, Right
from passdown_domain.clock import to_datetime
from passdown_domain.errors import NotFound, invalid
from passdown_domain.evidence.apparatus import Apparatus, Coefficient, Naming
from passdown_domain.evidence.contracts import standing
from passdown_domain.evidence.events import Reading
from passdown_domain.evidence.observations import Measurement, Observation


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


async def get_observation(context: RequestContext, observation_id: str, query: Past) -> wire.Observation:

    def read(view: ReadView) -> wire.Observation:
        found = view.get(OBSERVATIONS, observation_id)
        if found is None or found.seq > view.seq:
            when = "is" if view.as_of is None else "was then"
            raise NotFound(f"There {when} no such observation. List them to find its id, which starts with ob_.")
        return present_observations(view, context.caller, [found])[0]

    return await context.read(Right.READ, read, query.as_of)


def present_observations(view: ReadView, caller: Caller, found: Sequence[Observation]) -> list[wire.Observation]:
    seen = visible_at(view, caller, (each.seq for each in found))
    measured = view.get_many(APPARATUS, (each.origin.apparatus_id for each in found))
    return [_shown(each, of.version, seen[each.seq]) for each, of in zip(found, measured, strict=True)]


def _shown(observation: Observation, current_version: str | None, seen: Visible) -> wire.Observation:
    origin, reading = observation.origin, seen.content(Reading)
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
        measurement=seen.content(Measurement),
        seq=observation.seq,
        contract=origin.contract,
        task_id=origin.task_id,
        endpoints=reading.endpoints if reading else None,
    )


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


def standings(view: ReadView, caller: Caller, ids: Sequence[str]) -> list[Citation]:
    """How each cited observation stands in the view, which may be a past one."""
    shown = present_observations(view, caller, view.get_many(OBSERVATIONS, ids))
    return [Citation(**{field: getattr(each, field) for field in Citation.__struct_fields__}) for each in shown]
