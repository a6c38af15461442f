"""The command behind each button that acts on a thread."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from passdown.server.features.audit.commands import withdraw_event
from passdown.server.features.conversation import commands as conversation
from passdown.server.features.leases import commands as leases
from passdown.server.features.threads import commands as threads
from passdown.server.runtime.context import RequestContext
from passdown.server.web.forms import Form
from passdown.wire.common import Empty, Seq
from passdown.wire.conversation import NewAnswer, NewComment, NewQuestion, NewReview
from passdown.wire.leases import NewLease, NewStatus, Offer, Renewal, Revocation
from passdown.wire.threads import Closing, NewReply, NewSubmission, Reopening, Withdrawal
from passdown_domain.errors import invalid


class _Button(NamedTuple):
    """`target` is the field that names what the command acts on, if that is not the thread."""

    command: Callable[[RequestContext, str, Any], Awaitable[object]]
    request: type[Any]
    target: str | None = None


class _WithdrawalAt(Withdrawal, frozen=True, kw_only=True):
    seq: Seq


async def _claim(context: RequestContext, thread_id: str, asked: NewLease) -> object:
    return await leases.claim_lease(context, NewLease(resource=f"thread:{thread_id}", ttl_seconds=asked.ttl_seconds))


async def _withdraw(context: RequestContext, _: str, asked: _WithdrawalAt) -> object:
    return await withdraw_event(context, asked.seq, Withdrawal(reason=asked.reason))


BUTTONS = {
    "reply": _Button(threads.reply_to_thread, NewReply),
    "comment": _Button(conversation.add_comment, NewComment),
    "ask": _Button(conversation.ask_question, NewQuestion),
    "answer": _Button(conversation.answer_question, NewAnswer, "question_id"),
    "review": _Button(conversation.review_work, NewReview),
    "claim": _Button(_claim, NewLease),
    "close": _Button(threads.close_thread, Closing),
    "reopen": _Button(threads.reopen_thread, Reopening),
    "withdraw": _Button(_withdraw, _WithdrawalAt),
    "status": _Button(leases.report_status, NewStatus, "lease_id"),
    "submit": _Button(conversation.submit_work, NewSubmission, "lease_id"),
    "renew": _Button(leases.renew_lease, Renewal, "lease_id"),
    "release": _Button(leases.release_lease, Empty, "lease_id"),
    "offer": _Button(leases.offer_lease, Offer, "lease_id"),
    "accept": _Button(leases.accept_offer, Empty, "lease_id"),
    "decline": _Button(leases.decline_offer, Empty, "lease_id"),
    "revoke": _Button(leases.revoke_lease, Revocation, "lease_id"),
}


async def press(context: RequestContext, thread_id: str, form: Form) -> object:
    name = form["do"]
    if name not in BUTTONS:
        raise invalid("do", f"must be one of: {', '.join(BUTTONS)}.")
    if name in ("renew", "release") and form["note"].strip():
        raise invalid("note", f"goes only with a status. Set the status first, or clear the note, then {name}.")
    command, request, target = BUTTONS[name]
    return await command(context, form.id(target) if target else thread_id, form.decoded(request))
