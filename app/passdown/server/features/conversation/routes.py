"""The routes of comments, questions and reviews."""

from litestar import get, post
from litestar.params import FromPath

from passdown.server.features.audit import commands as withdrawals
from passdown.server.features.conversation import commands, queries
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire import conversation as wire
from passdown.wire.common import Page, Written
from passdown.wire.conversation import Comment, Commented, Question, TimelineEntry
from passdown.wire.leases import Lease
from passdown.wire.threads import NewSubmission, Withdrawal
from passdown_domain.conversation.requirements import EvidenceRequired
from passdown_domain.conversation.review import NotInReview, StaleSubmission
from passdown_domain.conversation.rules import AlreadyAnswered, QuestionWithdrawn, TooManyQuestions
from passdown_domain.leases.rules import LeaseLost, NotHolder
from passdown_domain.planning.readiness import UnfinishedWork
from passdown_domain.threads.rules import WrongState
from passdown_domain.withdrawals import NotWithdrawable


@post("/api/threads/{thread_id:str}/comments", operation_id="conversation_comment", status_code=201)
async def add_comment(context: Context, thread_id: FromPath[str], payload: Decoded[wire.NewComment]) -> Commented:
    """Comment on a thread. A comment is not judged, is no report of progress, and changes no state."""
    return await commands.add_comment(context, thread_id, payload)


@get("/api/threads/{thread_id:str}/timeline", operation_id="conversation_timeline")
async def get_timeline(
    context: Context, thread_id: FromPath[str], params: Decoded[wire.TimelineQuery]
) -> Page[TimelineEntry]:
    """List all that was said on a thread, in order: its replies, statuses and comments of every kind."""
    return await queries.get_timeline(context, thread_id, params)


@get("/api/comments/{comment_id:str}", operation_id="conversation_get_comment")
async def get_comment(context: Context, comment_id: FromPath[str]) -> Comment:
    """Show a comment of any kind: also a question, an answer, a submission or a review."""
    return await queries.get_comment(context, comment_id)


@post(
    "/api/comments/{comment_id:str}/withdraw",
    operation_id="withdrawals_withdraw_comment",
    status_code=200,
    refusals=[NotWithdrawable],
)
async def withdraw_comment(context: Context, comment_id: FromPath[str], payload: Decoded[Withdrawal]) -> Written:
    """Hide a comment of any kind, as its author or an admin. A question that is withdrawn is no longer open."""
    return await withdrawals.withdraw_comment(context, comment_id, payload)


@post(
    "/api/threads/{thread_id:str}/questions",
    operation_id="conversation_ask",
    status_code=201,
    refusals=[WrongState, TooManyQuestions],
)
async def ask_question(context: Context, thread_id: FromPath[str], payload: Decoded[wire.NewQuestion]) -> Commented:
    """Ask a question. The thread is not ready until it is answered or withdrawn. Any lease stays as it is."""
    return await commands.ask_question(context, thread_id, payload)


@get("/api/questions", operation_id="conversation_questions")
async def list_questions(context: Context, params: Decoded[wire.QuestionQuery]) -> Page[Question]:
    """List questions with their answers, in the order in which they were asked."""
    return await queries.list_questions(context, params)


@get("/api/questions/{question_id:str}", operation_id="conversation_get_question")
async def get_question(context: Context, question_id: FromPath[str], params: Decoded[wire.AnswerWait]) -> Question:
    """Show a question, or wait for its answer. Waiting renews no lease."""
    return await queries.get_question(context, question_id, params)


@post(
    "/api/questions/{question_id:str}/answer",
    operation_id="conversation_answer",
    status_code=201,
    refusals=[AlreadyAnswered, QuestionWithdrawn],
)
async def answer_question(context: Context, question_id: FromPath[str], payload: Decoded[wire.NewAnswer]) -> Commented:
    """Answer a question, once. That lifts a status `blocked` which was set while it was open."""
    return await commands.answer_question(context, question_id, payload)


@post(
    "/api/leases/{lease_id:str}/submit",
    operation_id="conversation_submit",
    status_code=200,
    refusals=[LeaseLost, NotHolder, UnfinishedWork, WrongState, EvidenceRequired],
)
async def submit_work(context: Context, lease_id: FromPath[str], payload: Decoded[NewSubmission]) -> Lease:
    """Submit a lease's thread for review. The lease ends, and the thread waits until another participant decides."""
    return await commands.submit_work(context, lease_id, payload)


@post(
    "/api/threads/{thread_id:str}/review",
    operation_id="conversation_review",
    status_code=201,
    refusals=[NotInReview, StaleSubmission, UnfinishedWork, EvidenceRequired],
)
async def review_work(context: Context, thread_id: FromPath[str], payload: Decoded[wire.NewReview]) -> Commented:
    """Approve a submission, which makes the thread done, or request changes, which puts it back in line."""
    return await commands.review_work(context, thread_id, payload)


ROUTERS = [
    api_router(
        "conversation",
        [
            add_comment,
            get_timeline,
            get_comment,
            withdraw_comment,
            ask_question,
            list_questions,
            get_question,
            answer_question,
            submit_work,
            review_work,
        ],
    )
]
