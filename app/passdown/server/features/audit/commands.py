"""Withdrawing text from view. It stays in the log, for auditors and admins."""

from collections.abc import Callable

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.artifacts.projection import ARTIFACTS, digest_in
from passdown.server.features.conversation.queries import find_comment
from passdown.server.features.threads.projection import REPLIES
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.visibility import WITHDRAWALS
from passdown.wire.common import Written
from passdown.wire.threads import Withdrawal
from passdown_domain.access import Right
from passdown_domain.artifacts.published import orphaned
from passdown_domain.errors import NotFound
from passdown_domain.events import decode
from passdown_domain.threads.events import ThreadPosted
from passdown_domain.withdrawals import withdraw


async def withdraw_post(context: RequestContext, thread_id: str, body: Withdrawal) -> Written:
    return await _withdraw(context, thread_id, body, lambda view: find_thread(view, thread_id).posted_seq)


async def withdraw_reply(context: RequestContext, reply_id: str, body: Withdrawal) -> Written:

    def locate(view: ReadView) -> int:
        reply = view.get(REPLIES, reply_id)
        if reply is None:
            raise NotFound(f"There is no reply {reply_id!r}. Its thread shows the id, which starts with re_.")
        return reply.seq

    return await _withdraw(context, reply_id, body, locate)


async def withdraw_comment(context: RequestContext, comment_id: str, body: Withdrawal) -> Written:
    return await _withdraw(context, comment_id, body, lambda view: find_comment(view, comment_id).seq)


async def withdraw_event(context: RequestContext, seq: int, body: Withdrawal) -> Written:
    return await _withdraw(context, seq, body, lambda _: seq)


async def _withdraw(
    context: RequestContext, target: str | int, body: Withdrawal, locate: Callable[[ReadView], int]
) -> Written:
    def decide(uow: UnitOfWork) -> Written:
        seq = locate(uow)
        if not 1 <= seq <= uow.seq:
            raise NotFound(f"There is no event {seq}. The log runs from 1 to {uow.seq}.")
        earlier = uow.get(WITHDRAWALS, str(seq))
        entry = uow.entries([seq])[seq]
        uow.emit(context.caller.name, withdraw(entry, earlier, context.caller, body.reason))
        if entry.type == ThreadPosted.TYPE and (digest := digest_in(decode(entry))):
            for copy in orphaned(uow.need(ARTIFACTS, digest), entry.actor, context.caller):
                published = uow.entries([copy.seq])[copy.seq]
                uow.emit(context.caller.name, withdraw(published, None, context.caller, body.reason))
        return Written(seq=uow.seq)

    return await context.write(Right.WORK, Write(("withdraw", target, body), decide, Written))
