"""Posting, replying, closing and reopening."""

from collections.abc import Callable
from hashlib import sha256

from msgspec.structs import replace

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.artifacts import commands as artifacts
from passdown.server.features.evidence import _citations as citations
from passdown.server.features.leases import commands as leases
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads import queries as thread_views
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.topics import judging
from passdown.server.features.topics.judging import Judged
from passdown.server.features.topics.projection import TOPICS
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write, answer_wanted, recorded
from passdown.server.runtime.ids import new_id
from passdown.wire import threads as wire
from passdown_domain.access import Right
from passdown_domain.errors import Unavailable
from passdown_domain.leases.rules import renew
from passdown_domain.leases.state import Lease
from passdown_domain.rubric.judge import admit
from passdown_domain.threads import rules
from passdown_domain.threads.events import Judgement, Text, ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Thread


async def post(call: Call, topic: str, body: wire.NewPost) -> wire.Posted:
    """Start a thread with a post that meets the topic's rules. It assigns nothing, and can never be edited."""
    caller = call.caller
    judged = await _judged(
        call,
        (TOPICS, topic),
        lambda at: judging.judge_draft(at, caller, topic, judging.draft_of(body), body.supersedes),
    )

    def decide(ledger: Ledger) -> wire.Posted:
        thread_id, events = new_id("th"), list[ThreadEvent]()
        if body.supersedes is not None:
            old = thread_views.find(ledger, body.supersedes)
            events.append(rules.supersede(old, thread_views.valid_lease(ledger, old), caller, thread_id, ledger.now))
        cites = citations.citable(ledger, caller, body.cites or ())
        judgement, text = _admitted(judged)
        if body.artifact is not None:  # Last, so that a client can learn whether to publish the file at all.
            text = replace(text, artifact=artifacts.attachable(ledger, caller, body.artifact))
        posted = ThreadPosted(
            thread_id=thread_id,
            topic=topic,
            supersedes=body.supersedes,
            cites=cites,
            judgement=judgement,
            content=text,
        )
        ledger.emit(caller.name, posted, *events)
        return wire.Posted(seq=ledger.seq, id=thread_id, sha256=text.sha256, verdict=text.verdict)

    return await call.write(Right.WORK, Write(("threads.post", topic, body), decide, wire.Posted))


async def reply(call: Call, thread_id: str, body: wire.NewReply) -> wire.Posted:
    """Reply to a thread. No lease is needed; under one, the reply is fenced and renews it."""
    caller = call.caller
    judged = await _judged(
        call, (THREADS, thread_id), lambda at: judging.judge_reply(at, caller, thread_views.find(at, thread_id), body)
    )

    def decide(ledger: Ledger) -> wire.Posted:
        thread, renewal = thread_views.find(ledger, thread_id), None
        if body.lease_id is not None:
            lease = leases.still_valid(ledger, body.lease_id)
            renewal = renew(lease, caller.name, ledger.now)
            rules.require_covers(lease, thread)
        cites = citations.citable(ledger, caller, body.cites or ())
        judgement, text = _admitted(judged)
        replied = ThreadReplied(
            thread_id=thread.id,
            reply_id=new_id("re"),
            lease_id=body.lease_id,
            fence=renewal.fence if renewal else None,
            cites=cites,
            judgement=judgement,
            content=text,
        )
        ledger.emit(caller.name, *filter(None, [renewal]), replied)
        return wire.Posted(seq=ledger.seq, id=replied.reply_id, sha256=text.sha256, verdict=text.verdict)

    wants: list[Ref] = [(THREADS, thread_id), *([(LEASES, body.lease_id)] if body.lease_id else [])]
    return await call.write(Right.WORK, Write(("threads.reply", thread_id, body), decide, wire.Posted, wants))


async def close(call: Call, thread_id: str, body: wire.Closing) -> wire.ThreadChanged:
    """Close a thread that nobody holds, as done or abandoned. This is for its author and for admins."""
    return await _change(
        call,
        ("threads.close", thread_id, body),
        lambda at, thread, lease: rules.close(thread, lease, call.caller, body.state, body.note, at.now),
    )


async def reopen(call: Call, thread_id: str, body: wire.Reopening) -> wire.ThreadChanged:
    """Reopen a blocked, done or abandoned thread that nobody holds. This is for its author and for admins."""
    return await _change(
        call,
        ("threads.reopen", thread_id, body),
        lambda at, thread, lease: rules.reopen(thread, lease, call.caller, body.note, at.now),
    )


async def _change(
    call: Call,
    request: tuple[str, str, object],
    change: Callable[[Snapshot, Thread, Lease | None], ThreadEvent],
) -> wire.ThreadChanged:
    def decide(ledger: Ledger) -> wire.ThreadChanged:
        thread = thread_views.find(ledger, request[1])
        ledger.emit(call.caller.name, change(ledger, thread, thread_views.valid_lease(ledger, thread)))
        return wire.ThreadChanged(
            seq=ledger.seq, id=thread.id, state=ledger.need(THREADS, thread.id).state_at(ledger.now)
        )

    return await call.write(Right.WORK, Write(request, decide, wire.ThreadChanged))


async def _judged(call: Call, about: Ref, judge: Callable[[Snapshot], Judged]) -> Judged | None:
    """Judge a draft, unless its key is known and the write will only be replayed."""
    wants = [about, *answer_wanted(call.caller, call.key)]
    judged = await call.read_briefly(
        Right.WORK, lambda at: None if recorded(at, call.caller, call.key) else judge(at), wants
    )
    return judged and await judging.reviewed(call, judged)


def _admitted(judged: Judged | None) -> tuple[Judgement, Text]:
    """The verdict is acted on under the lock, so that one who has lost their lease is told that first."""
    if judged is None:
        raise Unavailable("The idempotency key ran out while the request was waiting. Send it again.")
    draft, verdict = judged.draft, judged.verdict
    admit(judged.topic, draft, verdict)
    return (
        Judgement(judged.revision, verdict.rules_sha256, verdict.judge, verdict.judge_version, verdict.outcome),
        Text(
            body=draft.body,
            sha256=sha256(draft.body.encode()).hexdigest(),
            verdict=verdict,
            title=draft.title,
            keywords=tuple(draft.keywords),
            fields=draft.fields,
        ),
    )
