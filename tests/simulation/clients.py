"""Calling the real commands and queries as a route would, over a network that loses and repeats things."""

import asyncio
from itertools import count

import msgspec

from passdown.server.features.audit import commands as audit
from passdown.server.features.audit.queries import list_events
from passdown.server.features.conversation import commands as conversation
from passdown.server.features.evidence.commands import register_apparatus
from passdown.server.features.identity.commands import add_participant
from passdown.server.features.inbox.commands import acknowledge_notices
from passdown.server.features.inbox.queries import list_inbox
from passdown.server.features.leases import commands as leases
from passdown.server.features.leases.renewing import renew_leases
from passdown.server.features.planning import commands as planning
from passdown.server.features.tasks.commands import open_task
from passdown.server.features.tasks.queries import get_task
from passdown.server.features.tasks.tools import call_tool
from passdown.server.features.threads import commands as threads
from passdown.server.features.threads import resuming
from passdown.server.features.threads.queries import get_thread, list_threads
from passdown.server.runtime.context import create_context
from passdown.wire import artifacts, common, inbox, participants
from passdown.wire import conversation as talk
from passdown.wire import leases as lease_wire
from passdown.wire import planning as plan_wire
from passdown.wire import threads as thread_wire
from passdown.wire.audit.events import EventQuery
from passdown.wire.evidence.observations import NewApparatus
from passdown.wire.evidence.tasks import NewTask
from passdown_domain.errors import Refusal, Unavailable
from tests.simulation.checker.operations import Operation
from tests.simulation.storage import Crash

_LOST, _DOUBLED, _GIVEN_UP, _SENT_AGAIN_LATER = 0.01, 0.01, 0.15, 0.01

# Each kind of operation: what its route calls, and the type of its request.
_ROUTES = {
    "join": (add_participant, participants.NewParticipant),
    "add": (threads.post_thread, thread_wire.NewPost),
    "plan": (planning.plan_thread, plan_wire.PlanChange),
    "reply": (threads.reply_to_thread, thread_wire.NewReply),
    "close": (threads.close_thread, thread_wire.Closing),
    "reopen": (threads.reopen_thread, thread_wire.Reopening),
    "withdraw post": (audit.withdraw_post, thread_wire.Withdrawal),
    "withdraw question": (audit.withdraw_comment, thread_wire.Withdrawal),
    "next": (planning.claim_next, plan_wire.NextLease),
    "claim": (leases.claim_lease, lease_wire.NewLease),
    "renew": (leases.renew_lease, lease_wire.Renewal),
    "renew many": (renew_leases, lease_wire.Renewals),
    "status": (leases.report_status, lease_wire.NewStatus),
    "release": (leases.release_lease, common.Empty),
    "offer": (leases.offer_lease, lease_wire.Offer),
    "accept": (leases.accept_offer, common.Empty),
    "decline": (leases.decline_offer, common.Empty),
    "revoke": (leases.revoke_lease, lease_wire.Revocation),
    "comment": (conversation.add_comment, talk.NewComment),
    "ask": (conversation.ask_question, talk.NewQuestion),
    "answer": (conversation.answer_question, talk.NewAnswer),
    "submit": (conversation.submit_work, thread_wire.NewSubmission),
    "review": (conversation.review_work, talk.NewReview),
    "acknowledge": (acknowledge_notices, inbox.Acknowledgement),
    "register apparatus": (register_apparatus, NewApparatus),
    "open task": (open_task, NewTask),
    "call tool": (lambda context, task, tool, body: call_tool(context, task, tool, msgspec.json.encode(body)), dict),
    "show task": (lambda context, task, _: get_task(context, task), dict),
    "inbox": (list_inbox, inbox.InboxQuery),
    "ready": (list_threads, thread_wire.ThreadQuery),
    "show": (get_thread, thread_wire.RepliesQuery),
    "resume": (lambda *arguments: resuming.resume_thread(*arguments), artifacts.ResumeQuery),
    "follow": (list_events, EventQuery),
}


class Client:
    """One participant, who carries out one operation at a time. Every try of an operation has the same key."""

    def __init__(self, episode, name, token):
        self.name, self.chance = name, episode.world.chance(name)
        self._episode, self._checker, self._token = episode, episode.checker, token
        self._numbers, self._done_earlier = count(1), None

    async def do(self, kind, *about, **request):
        """The answer, or None if there was a refusal or the client gave up."""
        if self._done_earlier and self._happens(_SENT_AGAIN_LATER, "request comes again, much later"):
            await self._try(self._done_earlier)
        operation = Operation(self.name, f"{self.name}-{next(self._numbers)}", kind, about, request)
        self._checker.tally.count("operations", kind)
        while True:
            if not request.get("wait_seconds") and self._happens(_DOUBLED, "request comes twice at once"):
                attempt, _ = await asyncio.gather(self._try(operation), self._try(operation))
            else:
                attempt = await self._try(operation)
            if not attempt.unsure and not self._happens(_LOST, "answer is lost"):
                break
            if self._happens(_GIVEN_UP, "client gives up, and never learns the outcome"):
                return None
            await asyncio.sleep(self.chance.expovariate(5))
        if operation.events and self.chance.random() < 0.1:
            self._done_earlier = operation
        return attempt.answer

    async def _try(self, operation):
        await asyncio.sleep(self.chance.uniform(0, 0.01))
        route, request_type = _ROUTES[operation.kind]
        node = self.chance.choice(self._episode.nodes)
        request = msgspec.convert(operation.request, request_type)
        try:
            context = await create_context(node, self._token, operation.key)
        except Unavailable:
            return await self._try(operation)  # The node could not look the token up, so nothing was begun.
        attempt = self._checker.sent(operation, node)
        try:
            attempt.answer = msgspec.to_builtins(await route(context, *operation.about, request))
        except (Unavailable, Crash):
            attempt.unsure = True
        except Refusal as refusal:
            attempt.refusal = {"code": refusal.code, "detail": refusal.detail, **refusal.facts}
        self._checker.answered(attempt)
        return attempt

    def _happens(self, probability, mishap):
        if happens := not self._episode.calm and self.chance.random() < probability:
            self._checker.tally.count("mishaps of clients", mishap)
        return happens
