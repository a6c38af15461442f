"""Withdrawing text from view. It stays in the log, for auditors and admins."""

from collections.abc import Callable

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.artifacts.projection import ARTIFACTS, digest_in
from passdown.server.features.audit.projection import WITHDRAWALS
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.threads.projection import REPLIES
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.wire.common import Written
from passdown.wire.threads import Withdrawal
from passdown_domain.access import Right
from passdown_domain.artifacts.published import orphaned
from passdown_domain.errors import NotFound
from passdown_domain.threads.events import ThreadPosted
from passdown_domain.withdrawals import withdraw


async def withdraw_post(call: Call, thread_id: str, body: Withdrawal) -> Written:
    """Hide a thread's post, with its digest and its artifact. This is for its author and for admins."""
    return await _withdraw(call, thread_id, body, lambda at: thread_views.find(at, thread_id).posted_seq)


async def withdraw_reply(call: Call, reply_id: str, body: Withdrawal) -> Written:
    """Hide a reply. This is for its author and for admins."""

    def locate(snapshot: Snapshot) -> int:
        reply = snapshot.get(REPLIES, reply_id)
        if reply is None:
            raise NotFound(f"There is no reply {reply_id!r}. Its thread shows the id, which starts with re_.")
        return reply.seq

    return await _withdraw(call, reply_id, body, locate)


async def withdraw_event(call: Call, seq: int, body: Withdrawal) -> Written:
    """Hide the text of any event, such as a status note. This is for its actor and for admins."""
    return await _withdraw(call, seq, body, lambda _: seq)


async def _withdraw(call: Call, target: str | int, body: Withdrawal, locate: Callable[[Snapshot], int]) -> Written:
    def decide(ledger: Ledger) -> Written:
        seq = locate(ledger)
        if not 1 <= seq <= ledger.seq:
            raise NotFound(f"There is no event {seq}. The log runs from 1 to {ledger.seq}.")
        earlier = ledger.get(WITHDRAWALS, str(seq))
        entry = ledger.entries([seq])[seq]
        ledger.emit(call.caller.name, withdraw(entry, earlier, call.caller, body.reason))
        if entry.type == ThreadPosted.TYPE and (digest := digest_in(entry.event())):
            for copy in orphaned(ledger.need(ARTIFACTS, digest), entry.actor, call.caller):
                published = ledger.entries([copy.seq])[copy.seq]
                ledger.emit(call.caller.name, withdraw(published, None, call.caller, body.reason))
        return Written(seq=ledger.seq)

    return await call.write(Right.WORK, Write(("withdraw", target, body), decide, Written))
