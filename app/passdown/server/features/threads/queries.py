"""Threads as readers see them."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.evidence import _citations as citations
from passdown.server.features.identity.projection import spelling
from passdown.server.features.leases import queries as lease_views
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads import projection as threads
from passdown.server.features.topics.queries import current_revision
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.visibility import Seen, notes_at, seen_at
from passdown.wire import threads as wire
from passdown.wire.common import Page
from passdown_domain.access import Caller, Right
from passdown_domain.clock import Now, to_datetime
from passdown_domain.errors import NotFound
from passdown_domain.leases.state import Lease
from passdown_domain.threads.events import Judgement, Text
from passdown_domain.threads.rules import label_of
from passdown_domain.threads.state import Reply, Thread


class _Data(Struct):
    """What every reader may see of a post or a reply."""

    cites: tuple[str, ...]
    judgement: Judgement
    lease_id: str | None = None
    fence: int | None = None


async def listed(call: Call, query: wire.ThreadQuery) -> Page[wire.ThreadSummary]:
    """List threads without their bodies, in the order of their posts."""

    def view(snapshot: Snapshot) -> Page[wire.ThreadSummary]:
        if query.topic:
            current_revision(snapshot, query.topic)
        author, holder = (name and spelling(snapshot, name) for name in (query.author, query.holder))
        wanted = threads.Filter(topic=query.topic, state=query.state, author=author, holder=holder)
        beyond = paging.position_of(snapshot, query.cursor)
        found = threads.find(snapshot, wanted, beyond, query.limit + 1, query.order == "desc")
        return paging.page(
            snapshot,
            found,
            query.limit,
            lambda each: each.posted_seq,
            lambda some: summaries(snapshot, call.caller, some),
        )

    return await call.read(Right.READ, view, query.as_of)


async def get(call: Call, thread_id: str, query: wire.RepliesQuery) -> wire.Thread:
    """Show a thread: its post, a page of its replies, its lease and its last status."""
    return await call.read_briefly(
        Right.READ,
        lambda at: present(at, call.caller, find(at, thread_id), query),
        [(threads.THREADS, thread_id)],
        query.as_of,
    )


def find(snapshot: Snapshot, thread_id: str) -> Thread:
    thread = snapshot.get(threads.THREADS, thread_id)
    if thread is None:
        when = "is" if snapshot.as_of is None else "was then"
        raise NotFound(f"There {when} no thread {thread_id!r}. List the threads to find its id, which starts with th_.")
    return thread


def valid_lease(snapshot: Snapshot, thread: Thread) -> Lease | None:
    hold = thread.hold_at(snapshot.now)
    return snapshot.need(LEASES, hold.lease_id) if hold else None


def text_of(seen: Seen) -> Text | None:
    return None if seen.entry.content is None else msgspec.json.decode(seen.entry.content, type=Text)


def summaries(snapshot: Snapshot, caller: Caller, found: Sequence[Thread]) -> list[wire.ThreadSummary]:
    posts = seen_at(snapshot, caller, (thread.posted_seq for thread in found))
    return [_summary(thread, posts[thread.posted_seq], snapshot.now) for thread in found]


def present(snapshot: Snapshot, caller: Caller, thread: Thread, query: wire.RepliesQuery) -> wire.Thread:
    beyond = paging.position_of(snapshot, query.cursor)
    found = threads.replies(snapshot, thread, beyond, query.limit + 1, query.order == "desc")
    seen = seen_at(snapshot, caller, [thread.posted_seq, *(reply.seq for reply in found)])
    replies = paging.page(
        snapshot,
        found,
        query.limit,
        lambda each: each.seq,
        lambda some: [_reply(each, seen[each.seq]) for each in some],
    )
    post, lease = _post(seen[thread.posted_seq]), valid_lease(snapshot, thread)
    cited = dict.fromkeys(cite for message in (post, *replies.items) for cite in message.cites)
    return wire.Thread(
        **asdict(_summary(thread, seen[thread.posted_seq], snapshot.now)),
        post=post,
        replies=replies,
        lease=lease_views.present_one(snapshot, caller, lease) if lease else None,
        status=lease_views.present_status(
            thread.status, notes_at(snapshot, caller, [thread.status.seq] if thread.status else [])
        ),
        evidence=citations.standings(snapshot, caller, list(cited)),
    )


def _summary(thread: Thread, post: Seen, now: Now) -> wire.ThreadSummary:
    text, hold = text_of(post), thread.hold_at(now)
    return wire.ThreadSummary(
        id=thread.id,
        state=thread.state_at(now),
        superseded_by=thread.superseded_by,
        supersedes=thread.supersedes,
        topic=thread.topic,
        label=label_of(text) if text else "(withdrawn)",
        title=text.title if text else None,
        author=thread.author,
        posted_at=to_datetime(thread.posted_at),
        updated_at=to_datetime(thread.updated_at),
        withdrawn=post.withdrawn,
        holder=hold.holder if hold else None,
        expires_at=to_datetime(hold.deadline - now.lag) if hold else None,
        takeovers=thread.takeovers,
        reply_count=thread.replies,
    )


def _post(seen: Seen) -> wire.Post:
    data, text = msgspec.json.decode(seen.entry.data, type=_Data), text_of(seen)
    return wire.Post(
        **_message(seen, data, text),
        title=text.title if text else None,
        keywords=text.keywords if text else (),
        artifact=text.artifact if text else None,
        judgement=data.judgement,
        verdict=text.verdict if text else None,
    )


def _reply(reply: Reply, seen: Seen) -> wire.Reply:
    data = msgspec.json.decode(seen.entry.data, type=_Data)
    return wire.Reply(**_message(seen, data, text_of(seen)), id=reply.id, lease_id=data.lease_id, fence=data.fence)


def _message(seen: Seen, data: _Data, text: Text | None) -> dict[str, Any]:
    return {
        "seq": seen.entry.seq,
        "author": seen.entry.actor,
        "at": to_datetime(seen.entry.at),
        "withdrawn": seen.withdrawn,
        "body": text.body if text else None,
        "sha256": text.sha256 if text else None,
        "cites": data.cites,
    }
