"""The routes of artifacts, discovery and resuming."""

from passdown.server.features.artifacts import commands as artifacts
from passdown.server.features.search import queries as discovery
from passdown.server.features.threads import resuming
from passdown.server.http.routing import get, post
from passdown_domain.artifacts.errors import SourceUnreadable

ROUTES = (
    post(
        "/api/artifacts",
        artifacts.publish,
        (201, 200),
        (SourceUnreadable,),
        choose=lambda published: 201 if published.created else 200,
    ),
    get("/api/artifacts/{sha256}", artifacts.get, media_type="application/octet-stream"),
    get("/api/artifacts/{sha256}/resume", resuming.resume_artifact),
    get("/api/threads/{thread_id}/resume", resuming.resume_thread),
    get("/api/discover", discovery.discover),
)
