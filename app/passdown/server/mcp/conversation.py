"""The tool `comment`, which stands for all the routes that write one."""

from passdown.mcp import catalogue
from passdown.server.features.audit.commands import withdraw_comment
from passdown.server.features.conversation import commands
from passdown.server.features.conversation.queries import get_comment, get_question
from passdown.server.mcp.arguments import as_request
from passdown.server.runtime.context import RequestContext
from passdown.wire.conversation import AnswerWait, NewAnswer, NewComment, NewQuestion, NewReview
from passdown.wire.threads import Withdrawal
from passdown_domain import ids
from passdown_domain.errors import invalid

_TARGETS = {
    "comment": ids.THREAD,
    "ask": ids.THREAD,
    "answer": ids.QUESTION,
    "approve": ids.SUBMISSION,
    "request_changes": ids.SUBMISSION,
}


async def comment(context: RequestContext, asked: catalogue.Comment) -> object:
    target = asked.id.strip().removeprefix("thread:")
    act = asked.act or ("answer" if ids.QUESTION.starts(target) else "ask" if asked.to or asked.options else "comment")
    if act == "withdraw":
        return await withdraw_comment(context, target, as_request(Withdrawal, asked, "id", "act"))
    if not _TARGETS[act].starts(target):
        raise invalid("id", f"must start with {_TARGETS[act].prefix}_ if `act` is {act}. `resume` gives that id.")
    if act == "comment":
        return await commands.add_comment(context, target, as_request(NewComment, asked, "id", "act"))
    if act == "ask":
        question = as_request(NewQuestion, asked, "id", "act", "wait_seconds")
        made = await commands.ask_question(context, target, question)
        return (
            await get_question(context, made.id, AnswerWait(wait_seconds=wait))
            if (wait := asked.wait_seconds)
            else made
        )
    if act == "answer":
        return await commands.answer_question(context, target, as_request(NewAnswer, asked, "id", "act"))
    review = as_request(NewReview, asked, "id", "act", decision=act, submission_id=target)
    return await commands.review_work(context, (await get_comment(context, target)).thread_id, review)
