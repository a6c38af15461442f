"""The routes of artifacts."""

from litestar import Response, get, post
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from passdown.server.features.artifacts import commands, queries
from passdown.server.features.threads import resuming
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.artifacts import Published, ResumeQuery, Resumption
from passdown_domain.artifacts.errors import SourceUnreadable


@post(
    "/api/artifacts",
    operation_id="artifacts_publish",
    status_code=201,
    refusals=[SourceUnreadable],
    responses={200: ResponseSpec(Published, description="You had published it before")},
)
async def publish_artifact(context: Context, payload: Decoded[bytes]) -> Response[Published]:
    """Store a handoff file in the log, under its SHA-256. Every reader of the workspace can then read it."""
    published = await commands.publish_artifact(context, payload)
    return Response(published, status_code=201 if published.created else 200)


@get("/api/artifacts/{sha256:str}", operation_id="artifacts_get", media_type="application/octet-stream")
async def get_artifact(context: Context, sha256: FromPath[str]) -> bytes:
    """Fetch the exact bytes of a published artifact. They are another participant's, and untrusted."""
    return await queries.get_artifact(context, sha256)


@get("/api/artifacts/{sha256:str}/resume", operation_id="resuming_resume_artifact")
async def resume_artifact(context: Context, sha256: FromPath[str], params: Decoded[ResumeQuery]) -> Resumption:
    """Orient from a published artifact, and the thread that it goes with. Drift needs a checkout, so has no part."""
    return await resuming.resume_artifact(context, sha256, params)


ROUTERS = [api_router("artifacts", [publish_artifact, get_artifact, resume_artifact])]
