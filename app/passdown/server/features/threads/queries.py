"""Threads as readers see them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.conversation.presenting import present_comment, present_conversation
from passdown.server.features.conversation.projection import comments_of
from passdown.server.features.evidence.citation_index import invalidated_threads
from passdown.server.features.evidence.queries import apparatus_filter, standings
from passdown.server.features.identity.projection import spelling
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.leases.queries import present_lease, present_status
from passdown.server.features.threads.lookups import ThreadFilter, find_threads, ready_threads
from passdown.server.features.threads.places import label, present_place, present_waits
from passdown.server.features.threads.projection import SOURCES, THREADS, StoredGraph, replies_of
from passdown.server.features.topics.queries import current_revision
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import Visible, notes_at, visible_at
from passdown.wire import threads as wire
from passdown.wire.common import Page
from passdown.wire.evidence.observations import InvalidatedQuery
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Caller, Right
from passdown_domain.clock import parse_time, to_datetime
from passdown_domain.errors import NotFound, invalid
from passdown_domain.identity.names import fold
from passdown_domain.leases.state import Lease
from passdown_domain.planning.plan import valid_source_id
from passdown_domain.planning.rules import current
from passdown_domain.threads.actions import Action, allowed_actions
from passdown_domain.threads.events import KeywordList, Text, ThreadPosted, ThreadReplied
from passdown_domain.threads.rules import tidy_keywords
from passdown_domain.threads.state import Reply, Thread


async def list_threads(context: RequestContext, query: wire.ThreadQuery) -> Page[wire.ThreadSummary]:
    if query.ready and query.order == "desc":
        raise invalid("order", "cannot go with `ready=true`, which lists in the order of `next`.")

    def read(view: ReadView) -> Page[wire.ThreadSummary]:
        def present(some: Sequence[Thread]) -> list[wire.ThreadSummary]:
            # A past state still has the keywords that were withdrawn since, and must not be found by them.
            sought = set(map(fold, wanted.keywords))
            return [it for it in present_summaries(view, context.caller, some) if sought <= set(map(fold, it.keywords))]

        wanted, beyond = _filter(view, query), paging.position_of(view, query.cursor)
        if query.ready:
            found = ready_threads(view, wanted, beyond, query.limit + 1)
            return paging.page(view, found, query.limit, lambda each: each.rank, present)
        found = find_threads(view, wanted, beyond, query.limit + 1, query.order == "desc")
        return paging.page(view, found, query.limit, lambda each: each.posted_seq, present)

    return await context.read(Right.READ, read, query.as_of)


def _filter(view: ReadView, query: wire.ThreadQuery) -> ThreadFilter:
    if query.topic:
        current_revision(view, query.topic)
    author, holder = (name and spelling(view, name) for name in (query.author, query.holder))
    parent = current(StoredGraph(view), query.parent, "parent") if query.parent else None
    return ThreadFilter(
        topic=query.topic,
        state=query.state,
        author=author,
        holder=holder,
        keywords=tidy_keywords([query.keyword or ""]),
        parent=parent.id if parent and not query.ready else None,
        under=parent if query.ready else None,
        since=parse_time(query.since, "since") if query.since else None,
        only=(thread_from(view, valid_source_id(query.source_id)) or "") if query.source_id else None,
        not_ready=query.ready is False,
        in_review=query.in_review,
    )


async def get_thread(context: RequestContext, thread_id: str, query: wire.RepliesQuery) -> wire.Thread:
    return await context.read_by_key(
        Right.READ,
        lambda view: present_thread(view, context.caller, find_thread(view, thread_id), query),
        [(THREADS, thread_id)],
        query.as_of,
    )


async def get_thread_with_actions(
    context: RequestContext, thread_id: str, query: wire.RepliesQuery
) -> tuple[wire.Thread, frozenset[Action]]:
    """A thread, and what the caller may do to it. Nothing can be done to the past."""

    def read(view: ReadView) -> tuple[wire.Thread, frozenset[Action]]:
        thread = find_thread(view, thread_id)
        actions = allowed_actions(thread, valid_lease(view, thread), context.caller, view.now)
        return present_thread(view, context.caller, thread, query), frozenset() if query.as_of else actions

    return await context.read_by_key(Right.READ, read, [(THREADS, thread_id)], query.as_of)


def find_thread(view: ReadView, thread_id: str) -> Thread:
    thread = view.get(THREADS, thread_id)
    if thread is None:
        when = "is" if view.as_of is None else "was then"
        raise NotFound(f"There {when} no thread {thread_id!r}. List the threads to find its id, which starts with th_.")
    return thread


def thread_from(view: ReadView, source_id: str) -> str | None:
    source = view.get(SOURCES, source_id)
    return source.thread_id if source else None


def valid_lease(view: ReadView, thread: Thread) -> Lease | None:
    hold = thread.hold_at(view.now)
    return view.need(LEASES, hold.lease_id) if hold else None


def present_summaries(view: ReadView, caller: Caller, found: Sequence[Thread]) -> list[wire.ThreadSummary]:
    seen = visible_at(view, caller, (seq for thread in found for seq in _summary_seqs(thread)))
    view.get_many(THREADS, (each for thread in found for each in thread.inherited.ancestors))  # Loaded together.
    return [_summary(view, thread, seen) for thread in found]


def present_thread(view: ReadView, caller: Caller, thread: Thread, query: wire.RepliesQuery) -> wire.Thread:
    beyond = paging.position_of(view, query.cursor)
    found = replies_of(view, thread, beyond, query.limit + 1, query.order == "desc")
    said = comments_of(view, thread, beyond, query.limit + 1, query.order == "desc")
    seen = visible_at(view, caller, [*_summary_seqs(thread), *(it.seq for it in found), *(it.seq for it in said)])
    comments = paging.page(
        view, said, query.limit, lambda each: each.seq, lambda some: [present_comment(seen[each.seq]) for each in some]
    )
    replies = paging.page(
        view,
        found,
        query.limit,
        lambda each: each.seq,
        lambda some: [_reply(each, seen[each.seq]) for each in some],
    )
    post, lease = _post(seen[thread.posted_seq]), valid_lease(view, thread)
    conversation = present_conversation(view, caller, thread)
    cited = dict.fromkeys(cite for message in (post, *replies.items) for cite in message.cites)
    cited |= dict.fromkeys(conversation.submission.cites if conversation and conversation.submission else ())
    return wire.Thread(
        **asdict(_summary(view, thread, seen)),
        post=post,
        replies=replies,
        comments=comments,
        conversation=conversation,
        lease=present_lease(view, caller, lease) if lease else None,
        status=present_status(thread.status, notes_at(view, caller, [thread.status.seq] if thread.status else [])),
        evidence=standings(view, caller, [*cited, *thread.status_cites]),
        plan=present_place(view, caller, thread),
    )


def keywords_of(view: ReadView, caller: Caller, thread: Thread) -> tuple[str, ...]:
    """As they were typed."""
    _, seq = _summary_seqs(thread)
    return _keywords(visible_at(view, caller, [seq])[seq])


def _keywords(seen: Visible) -> tuple[str, ...]:
    tagged = seen.content(KeywordList) or seen.content(Text)
    return tagged.keywords if tagged else ()


def _summary_seqs(thread: Thread) -> tuple[int, int]:
    """The events that hold its title and its keywords."""
    return thread.posted_seq, thread.keywords_seq or thread.posted_seq


def _summary(view: ReadView, thread: Thread, seen: dict[int, Visible]) -> wire.ThreadSummary:
    (post, keyed), now, plan = (seen[seq] for seq in _summary_seqs(thread)), view.now, thread.plan
    text, hold = post.content(Text), thread.hold_at(now)
    return wire.ThreadSummary(
        id=thread.id,
        state=thread.state_at(now),
        superseded_by=thread.superseded_by,
        supersedes=thread.supersedes,
        topic=thread.topic,
        label=label(post),
        title=text.title if text else None,
        author=thread.author,
        posted_at=to_datetime(thread.posted_at),
        updated_at=to_datetime(thread.updated_at),
        withdrawn=post.withdrawn,
        holder=hold.holder if hold else None,
        expires_at=to_datetime(hold.deadline - now.lag) if hold else None,
        takeovers=thread.takeovers,
        reply_count=thread.replies,
        comment_count=thread.conversation.comments,
        keywords=_keywords(keyed),
        source_id=thread.source_id,
        priority=plan.priority,
        after=plan.after,
        parent=plan.parent,
        not_before=None if plan.not_before is None else to_datetime(plan.not_before),
        paths=plan.paths,
        repository=plan.repository,
        ready=thread.ready_at(now),
        waiting_on=present_waits(view, thread),
    )


def _post(seen: Visible) -> wire.Post:
    data, text = seen.data(ThreadPosted), seen.content(Text)
    return wire.Post(
        **_message(seen, data, text),
        title=text.title if text else None,
        keywords=text.keywords if text else (),
        artifact=text.artifact if text else None,
        judgement=data.judgement,
        verdict=text.verdict if text else None,
    )


def _reply(reply: Reply, seen: Visible) -> wire.Reply:
    data = seen.data(ThreadReplied)
    return wire.Reply(**_message(seen, data, seen.content(Text)), id=reply.id, lease_id=data.lease_id, fence=data.fence)


def _message(seen: Visible, data: ThreadPosted | ThreadReplied, text: Text | None) -> dict[str, Any]:
    return {
        "seq": seen.entry.seq,
        "author": seen.entry.actor,
        "at": to_datetime(seen.entry.at),
        "withdrawn": seen.withdrawn,
        "body": text.body if text else None,
        "sha256": text.sha256 if text else None,
        "cites": data.cites,
    }


async def list_invalidated_threads(context: RequestContext, query: InvalidatedQuery) -> Page[ThreadSummary]:

    def read(view: ReadView) -> Page[ThreadSummary]:
        of, before = apparatus_filter(view, query.apparatus_id), paging.position_of(view, query.cursor)
        return paging.page(
            view,
            invalidated_threads(view, of, query.unfinished, before, query.limit + 1),
            query.limit,
            lambda thread: thread.posted_seq,
            lambda some: present_summaries(view, context.caller, some),
        )

    return await context.read(Right.READ, read)
