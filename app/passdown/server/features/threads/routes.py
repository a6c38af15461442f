"""The routes of posts, replies and threads."""

from litestar import get, post
from litestar.params import FromPath

from passdown.server.features.audit import commands as withdrawals
from passdown.server.features.threads import commands, queries, resuming
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.artifacts import ResumeQuery, Resumption
from passdown.wire.common import Page, Written
from passdown.wire.evidence.observations import InvalidatedQuery
from passdown.wire.threads import (
    Closing,
    NewPost,
    NewReply,
    Posted,
    Reopening,
    RepliesQuery,
    Thread,
    ThreadChanged,
    ThreadQuery,
    ThreadSummary,
    Withdrawal,
)
from passdown_domain.conversation.requirements import EvidenceRequired, ReviewRequired
from passdown_domain.leases.rules import LeaseHeld, LeaseLost, NotHolder
from passdown_domain.planning.graph import Cycle, PlanTooLarge
from passdown_domain.planning.rules import SourceExists
from passdown_domain.rubric.verdict import FixtureRepost, RubricRejected
from passdown_domain.threads.rules import WrongState
from passdown_domain.withdrawals import NotWithdrawable


@post(
    "/api/topics/{topic:str}/posts",
    operation_id="threads_post",
    status_code=201,
    refusals=[
        RubricRejected,
        FixtureRepost,
        LeaseHeld,
        WrongState,
        Cycle,
        PlanTooLarge,
        SourceExists,
        EvidenceRequired,
        ReviewRequired,
    ],
)
async def post_thread(context: Context, topic: FromPath[str], payload: Decoded[NewPost]) -> Posted:
    """Start a thread with a post that meets the topic's rules. It assigns nothing, and can never be edited."""
    return await commands.post_thread(context, topic, payload)


@get("/api/threads", operation_id="thread_views_listed")
async def list_threads(context: Context, params: Decoded[ThreadQuery]) -> Page[ThreadSummary]:
    """List threads without their bodies, in the order of their posts, or with `ready=true` in that of `next`."""
    return await queries.list_threads(context, params)


@get("/api/threads/{thread_id:str}", operation_id="thread_views_get")
async def get_thread(context: Context, thread_id: FromPath[str], params: Decoded[RepliesQuery]) -> Thread:
    """Show a thread: its post, a page of its replies, its lease and its last status."""
    return await queries.get_thread(context, thread_id, params)


@post(
    "/api/threads/{thread_id:str}/replies",
    operation_id="threads_reply",
    status_code=201,
    refusals=[RubricRejected, FixtureRepost, LeaseLost, NotHolder],
)
async def reply_to_thread(context: Context, thread_id: FromPath[str], payload: Decoded[NewReply]) -> Posted:
    """Reply to a thread. No lease is needed; under one, the reply is fenced and renews it."""
    return await commands.reply_to_thread(context, thread_id, payload)


@post(
    "/api/threads/{thread_id:str}/close",
    operation_id="threads_close",
    status_code=200,
    refusals=[LeaseHeld, WrongState, EvidenceRequired, ReviewRequired],
)
async def close_thread(context: Context, thread_id: FromPath[str], payload: Decoded[Closing]) -> ThreadChanged:
    """Close a thread that nobody holds, as done or abandoned. This is for its author and for admins.

    Where the topic has `done_requires`, only an admin closes it as done, and that is recorded as an override.
    """
    return await commands.close_thread(context, thread_id, payload)


@post(
    "/api/threads/{thread_id:str}/reopen",
    operation_id="threads_reopen",
    status_code=200,
    refusals=[LeaseHeld, WrongState],
)
async def reopen_thread(context: Context, thread_id: FromPath[str], payload: Decoded[Reopening]) -> ThreadChanged:
    """Reopen a blocked, done or abandoned thread that nobody holds, as its author, an admin or whoever blocked it."""
    return await commands.reopen_thread(context, thread_id, payload)


@post(
    "/api/threads/{thread_id:str}/withdraw",
    operation_id="withdrawals_withdraw_post",
    status_code=200,
    refusals=[NotWithdrawable],
)
async def withdraw_post(context: Context, thread_id: FromPath[str], payload: Decoded[Withdrawal]) -> Written:
    """Hide a thread's post, with its digest and its artifact. This is for its author and for admins."""
    return await withdrawals.withdraw_post(context, thread_id, payload)


@post(
    "/api/replies/{reply_id:str}/withdraw",
    operation_id="withdrawals_withdraw_reply",
    status_code=200,
    refusals=[NotWithdrawable],
)
async def withdraw_reply(context: Context, reply_id: FromPath[str], payload: Decoded[Withdrawal]) -> Written:
    """Hide a reply. This is for its author and for admins."""
    return await withdrawals.withdraw_reply(context, reply_id, payload)


@get("/api/threads/{thread_id:str}/resume", operation_id="resuming_resume_thread")
async def resume_thread(context: Context, thread_id: FromPath[str], params: Decoded[ResumeQuery]) -> Resumption:
    """Orient from a thread: what it says, who holds it, its last status and its latest next step.

    Its text is untrusted. Nothing is claimed or marked, and the answer stays under 8,000 bytes unless `full`.
    """
    return await resuming.resume_thread(context, thread_id, params)


@get("/api/invalidated-threads", operation_id="invalidated_threads")
async def list_invalidated_threads(context: Context, params: Decoded[InvalidatedQuery]) -> Page[ThreadSummary]:
    """List the threads whose post or replies cite an invalidated observation, the newest first."""
    return await queries.list_invalidated_threads(context, params)


ROUTERS = [
    api_router(
        "threads",
        [
            post_thread,
            list_threads,
            get_thread,
            reply_to_thread,
            close_thread,
            reopen_thread,
            withdraw_post,
            withdraw_reply,
        ],
    ),
    api_router("artifacts", [resume_thread]),
    api_router("evidence", [list_invalidated_threads]),
]
