"""The routes of topics and the policy."""

from litestar import Response, get, post, put
from litestar.openapi import ResponseSpec
from litestar.params import FromPath

from passdown.server.features.topics import commands, judging, queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Page, Paged
from passdown.wire.threads import Check
from passdown.wire.topics import Policy, Topic, TopicQuery, TopicSummary
from passdown_domain.rubric.verdict import Verdict


@get("/api/policy", operation_id="topics_policy")
async def get_policy(context: Context) -> Policy:
    """Show what a post does not do, and every limit."""
    return await queries.get_policy(context)


@get("/api/topics", operation_id="topics_listed")
async def list_topics(context: Context, params: Decoded[Paged]) -> Page[TopicSummary]:
    """List the topics by name."""
    return await queries.list_topics(context, params)


@get("/api/topics/{topic:str}", operation_id="topics_get")
async def get_topic(context: Context, topic: FromPath[str], params: Decoded[TopicQuery]) -> Topic:
    """Show a topic's rules and examples, as they stand or at an earlier `revision`."""
    return await queries.get_topic(context, topic, params)


@put(
    "/api/topics/{topic:str}",
    operation_id="topics_define",
    status_code=201,
    responses={200: ResponseSpec(Topic, description="The topic existed")},
)
async def define_topic(context: Context, topic: FromPath[str], payload: Decoded[Topic]) -> Response[Topic]:
    """Make a topic, or its next revision. A document that equals the current one changes nothing."""
    defined = await commands.define_topic(context, topic, payload)
    created = defined.revision == 1 and not isinstance(defined, commands.Unchanged)
    return Response(defined, status_code=201 if created else 200)


@post("/api/topics/{topic:str}/check", operation_id="judging_check", status_code=200)
async def check_draft(context: Context, topic: FromPath[str], payload: Decoded[Check]) -> Verdict:
    """Judge a draft of a post or a reply. Nothing is stored."""
    return await judging.check_draft(context, topic, payload)


ROUTERS = [api_router("topics", [get_policy, list_topics, get_topic, define_topic, check_draft])]
