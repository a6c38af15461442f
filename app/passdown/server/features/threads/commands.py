"""Posting, replying, closing and reopening."""

from collections.abc import Callable
from hashlib import sha256

from msgspec import UNSET
from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.artifacts.queries import attachable
from passdown.server.features.evidence.queries import citable
from passdown.server.features.leases.commands import still_valid
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.plan_checks import rehearse
from passdown.server.features.threads.projection import THREADS, StoredGraph
from passdown.server.features.threads.queries import find_thread, keywords_of, thread_from, valid_lease
from passdown.server.features.topics.judging import Judged, draft_of, judge_draft, judge_reply, reviewed
from passdown.server.features.topics.projection import TOPICS, done_requires
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write, answer_wanted, recorded
from passdown.server.runtime.ids import new_id
from passdown.wire import threads as wire
from passdown_domain import ids
from passdown_domain.access import Right
from passdown_domain.conversation.requirements import require_of_successor
from passdown_domain.errors import Unavailable
from passdown_domain.leases.rules import renew
from passdown_domain.leases.state import Lease
from passdown_domain.planning.graph import Graph
from passdown_domain.planning.plan import Plan, valid_source_id
from passdown_domain.planning.rules import Edit, first_plan, plan_warnings, require_new_source
from passdown_domain.rubric.judge import admit
from passdown_domain.threads import rules
from passdown_domain.threads.events import Judgement, Text, ThreadEvent, ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Thread


async def post_thread(context: RequestContext, topic: str, body: wire.NewPost) -> wire.Posted:
    caller = context.caller
    judged = await _judged(
        context,
        (TOPICS, topic),
        lambda view: judge_draft(view, caller, topic, draft_of(body, topic), body.supersedes),
    )
    thread_id, edit = new_id(ids.THREAD), _edit(body)
    source_id = None if body.source_id is None else valid_source_id(body.source_id)

    def plan(view: ReadView, graph: Graph) -> Plan:
        return first_plan(graph, thread_id, find_thread(view, body.supersedes) if body.supersedes else None, edit)

    def decide(uow: UnitOfWork) -> wire.Posted:
        events: list[ThreadEvent] = []
        if source_id:
            require_new_source(source_id, thread_from(uow, source_id))
        graph, old = StoredGraph(uow), None if body.supersedes is None else find_thread(uow, body.supersedes)
        if old:
            events.append(rules.supersede(old, valid_lease(uow, old), caller, thread_id, uow.now))
            require_of_successor(old, done_requires(uow, old.topic), done_requires(uow, topic))
        cites = citable(uow, caller, body.cites or ())
        planned = plan(uow, graph)
        judgement, text = _admitted(judged)
        if body.keywords is None and old and old.keywords:  # Withdrawn keywords are not passed on.
            text = replace(text, keywords=keywords_of(uow, caller, old))
        if body.artifact is not None:  # Last, so that a client can learn whether to publish the file at all.
            text = replace(text, artifact=attachable(uow, caller, body.artifact))
        posted = ThreadPosted(
            thread_id=thread_id,
            topic=topic,
            supersedes=body.supersedes,
            cites=cites,
            judgement=judgement,
            content=text,
            plan=planned,
            source_id=source_id,
        )
        uow.emit(caller.name, posted, *events)
        warnings = plan_warnings(graph, uow.need(THREADS, thread_id), edit)
        return wire.Posted(seq=uow.seq, id=thread_id, sha256=text.sha256, verdict=text.verdict, warnings=warnings)

    prefetch = await rehearse(context, plan) if edit.adds_edges else []
    return await context.write(Right.WORK, Write(("threads.post", topic, body), decide, wire.Posted, prefetch))


def _edit(body: wire.NewPost) -> Edit:
    return Edit(
        priority=UNSET if body.priority is None else body.priority,
        add_after=body.after or (),
        parent=body.parent or UNSET,
        not_before=body.not_before or UNSET,
        paths=UNSET if body.paths is None else body.paths,
        repository=body.repository or UNSET,
        repository_aliases=body.repository_aliases or (),
    )


async def reply_to_thread(context: RequestContext, thread_id: str, body: wire.NewReply) -> wire.Posted:
    caller = context.caller
    judged = await _judged(
        context, (THREADS, thread_id), lambda view: judge_reply(view, caller, find_thread(view, thread_id), body)
    )

    def decide(uow: UnitOfWork) -> wire.Posted:
        thread, renewal = find_thread(uow, thread_id), None
        if body.lease_id is not None:
            lease = still_valid(uow, body.lease_id)
            renewal = renew(lease, caller.name, uow.now)
            rules.require_covers(lease, thread)
        cites = citable(uow, caller, body.cites or ())
        judgement, text = _admitted(judged)
        replied = ThreadReplied(
            thread_id=thread.id,
            reply_id=new_id(ids.REPLY),
            lease_id=body.lease_id,
            fence=renewal.fence if renewal else None,
            cites=cites,
            judgement=judgement,
            content=text,
        )
        uow.emit(caller.name, *filter(None, [renewal]), replied)
        return wire.Posted(seq=uow.seq, id=replied.reply_id, sha256=text.sha256, verdict=text.verdict)

    prefetch: list[Ref] = [(THREADS, thread_id), *([(LEASES, body.lease_id)] if body.lease_id else [])]
    return await context.write(Right.WORK, Write(("threads.reply", thread_id, body), decide, wire.Posted, prefetch))


async def close_thread(context: RequestContext, thread_id: str, body: wire.Closing) -> wire.ThreadChanged:
    return await _change(
        context,
        ("threads.close", thread_id, body),
        lambda view, thread, lease: rules.close(
            thread, lease, context.caller, body.state, body.note, view.now, done_requires(view, thread.topic)
        ),
    )


async def reopen_thread(context: RequestContext, thread_id: str, body: wire.Reopening) -> wire.ThreadChanged:
    return await _change(
        context,
        ("threads.reopen", thread_id, body),
        lambda view, thread, lease: rules.reopen(thread, lease, context.caller, body.note, view.now),
    )


async def _change(
    context: RequestContext,
    request: tuple[str, str, object],
    change: Callable[[ReadView, Thread, Lease | None], ThreadEvent],
) -> wire.ThreadChanged:
    def decide(uow: UnitOfWork) -> wire.ThreadChanged:
        thread = find_thread(uow, request[1])
        uow.emit(context.caller.name, change(uow, thread, valid_lease(uow, thread)))
        thread = uow.need(THREADS, thread.id)
        overrides = thread.status.overrides if thread.status else ()
        return wire.ThreadChanged(seq=uow.seq, id=thread.id, state=thread.state_at(uow.now), overrides=overrides)

    return await context.write(Right.WORK, Write(request, decide, wire.ThreadChanged))


async def _judged(context: RequestContext, about: Ref, judge: Callable[[ReadView], Judged]) -> Judged | None:
    """Judge a draft, unless its key is known and the write will only be replayed."""
    prefetch = [about, *answer_wanted(context.caller, context.key)]
    judged = await context.read_by_key(
        Right.WORK, lambda view: None if recorded(view, context.caller, context.key) else judge(view), prefetch
    )
    return judged and await reviewed(context, judged)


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
