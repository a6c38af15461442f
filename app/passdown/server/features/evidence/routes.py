"""The routes of apparatus and observations."""

from litestar import get, post
from litestar.params import FromPath

from passdown.server.features.evidence import commands, queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Page, Past
from passdown.wire.evidence.observations import (
    Apparatus,
    ApparatusQuery,
    ApparatusWritten,
    Boundary,
    ChangeQuery,
    NewApparatus,
    NewChange,
    NewObservation,
    NewRun,
    Observation,
    ObservationQuery,
    Observed,
)
from passdown_domain.evidence.apparatus import CertificateBroken, TaskOpen
from passdown_domain.evidence.snapshots import Snapshot


@post("/api/apparatus", operation_id="apparatus_register", status_code=201)
async def register_apparatus(context: Context, payload: Decoded[NewApparatus]) -> ApparatusWritten:
    """Register a thing that is measured. Members may register an external one, and admins a simulated one too."""
    return await commands.register_apparatus(context, payload)


@get("/api/apparatus", operation_id="apparatus_listed")
async def list_apparatus(context: Context, params: Decoded[ApparatusQuery]) -> Page[Apparatus]:
    """List apparatus in the order of their registration."""
    return await queries.list_apparatus(context, params)


@get("/api/apparatus/{apparatus_id:str}", operation_id="apparatus_get")
async def get_apparatus(context: Context, apparatus_id: FromPath[str], params: Decoded[Past]) -> Apparatus:
    """Show an apparatus with its contract and its version."""
    return await queries.get_apparatus(context, apparatus_id, params)


@post(
    "/api/apparatus/{apparatus_id:str}/changes",
    operation_id="apparatus_change",
    status_code=201,
    refusals=[TaskOpen, CertificateBroken],
)
async def change_apparatus(
    context: Context, apparatus_id: FromPath[str], payload: Decoded[NewChange]
) -> ApparatusWritten:
    """Record a new version, or a simulated apparatus's new coefficient. No task may be open on it."""
    return await commands.change_apparatus(context, apparatus_id, payload)


@get("/api/apparatus/{apparatus_id:str}/changes", operation_id="apparatus_boundaries")
async def list_boundaries(
    context: Context, apparatus_id: FromPath[str], params: Decoded[ChangeQuery]
) -> Page[Boundary]:
    """List an apparatus's registration and changes, each with the version that began there."""
    return await queries.list_boundaries(context, apparatus_id, params)


@post("/api/observations", operation_id="observations_report", status_code=201)
async def report_observation(context: Context, payload: Decoded[NewObservation]) -> Observed:
    """Record a measurement of an external apparatus. It is marked as reported, under the caller's name."""
    return await commands.report_observation(context, payload)


@get("/api/observations", operation_id="observations_listed")
async def list_observations(context: Context, params: Decoded[ObservationQuery]) -> Page[Observation]:
    """List observations, each with its standing, in the order in which they were recorded."""
    return await queries.list_observations(context, params)


@get("/api/observations/{observation_id:str}", operation_id="observations_get")
async def get_observation(context: Context, observation_id: FromPath[str], params: Decoded[Past]) -> Observation:
    """Show an observation with its standing."""
    return await queries.get_observation(context, observation_id, params)


@get("/api/observations/{observation_id:str}/files", operation_id="observations_files")
async def get_snapshot(context: Context, observation_id: FromPath[str]) -> Snapshot:
    """Show the files that an observation is tied to, so that a clone can tell which of its own differ."""
    return await queries.get_snapshot(context, observation_id)


@post("/api/runs", operation_id="runs_record", status_code=201)
async def record_run(context: Context, payload: Decoded[NewRun]) -> Observation:
    """Record what a command did, as an observation. The server vouches only for who reported it, and when."""
    return await commands.record_run(context, payload)


ROUTERS = [
    api_router(
        "evidence",
        [
            register_apparatus,
            list_apparatus,
            get_apparatus,
            change_apparatus,
            list_boundaries,
            report_observation,
            list_observations,
            get_observation,
            get_snapshot,
            record_run,
        ],
    )
]
