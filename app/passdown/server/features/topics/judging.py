"""Judging a draft, which happens before the write lock is taken."""

from typing import NamedTuple

from msgspec.structs import replace

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.evidence.queries import citable
from passdown.server.features.identity.projection import participant_named
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.projection import replies_of
from passdown.server.features.threads.queries import find_thread
from passdown.server.features.topics.model_judge import second_opinion
from passdown.server.features.topics.queries import current_revision, rules_at
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown.wire import threads as wire
from passdown_domain.access import Caller, Right
from passdown_domain.errors import invalid
from passdown_domain.events import decode
from passdown_domain.leases.events import LeaseAccepted, LeaseGranted
from passdown_domain.leases.rules import shows_taking
from passdown_domain.limits import limit
from passdown_domain.planning import backlog
from passdown_domain.rubric.document import TopicDocument
from passdown_domain.rubric.judge import MAX_RECENT, Draft, judge, named_acceptors
from passdown_domain.rubric.verdict import Verdict
from passdown_domain.threads.events import Text
from passdown_domain.threads.rules import body_of, tidy_keywords
from passdown_domain.threads.state import Thread

_GRANTS_SEARCHED = limit("acceptance_checked_leases", 50)
_ACCEPTORS_CHECKED = limit("acceptance_checked_names", 10)


class Judged(NamedTuple):
    topic: TopicDocument
    revision: int
    draft: Draft
    verdict: Verdict


async def check_draft(context: RequestContext, topic: str, body: wire.Check) -> Verdict:
    if body.thread_id is not None and body.parent_body is not None:
        raise invalid("parent_body", "cannot go with `thread_id`. Give one of them.")

    def read(view: ReadView) -> Judged:
        # An id that a post could not cite must not meet `requires_citations` here.
        citable(view, context.caller, body.cites or ())
        if body.thread_id is None:
            draft = replace(draft_of(body, topic), parent=body.parent_body)
            return judge_draft(view, context.caller, topic, draft, body.supersedes)
        thread = find_thread(view, body.thread_id)
        if thread.topic != topic:
            raise invalid("thread_id", f"is a thread of the topic {thread.topic}. Check the reply there.")
        return judge_reply(view, context.caller, thread, body)

    return (await reviewed(context, await context.read(Right.READ, read))).verdict


async def reviewed(context: RequestContext, judged: Judged) -> Judged:
    """The same, with the model judge's verdict if the operator has set one up."""
    return judged._replace(verdict=await second_opinion(context.node, judged.topic, judged.draft, judged.verdict))


def draft_of(writing: wire.Writing, topic: str | None = None) -> Draft:
    """`topic` is that of a post."""
    body = writing.body
    if topic == backlog.NAME and isinstance(writing, wire.PostDraft) and writing.fields is None:
        body = backlog.body_or_title(body, writing.title)
    draft = Draft(body_of(body, writing.fields), writing.fields, cites=len(writing.cites or ()))
    if isinstance(writing, wire.PostDraft):
        title = " ".join((writing.title or "").split()) or None
        return replace(draft, title=title, keywords=tidy_keywords(writing.keywords or ()))
    return draft


def judge_reply(view: ReadView, caller: Caller, thread: Thread, writing: wire.Writing) -> Judged:
    latest = replies_of(view, thread, None, MAX_RECENT, descending=True)
    seqs = [thread.posted_seq, *(reply.seq for reply in reversed(latest))]
    seen = visible_at(view, caller, seqs)
    parent, *recent = (text.body if (text := seen[seq].content(Text)) else "" for seq in seqs)
    title = post.title if (post := seen[thread.posted_seq].content(Text)) else None
    draft = replace(draft_of(writing), parent=parent, parent_title=title or "", recent=tuple(filter(None, recent)))
    return judge_draft(view, caller, thread.topic, draft, thread.id)


def judge_draft(view: ReadView, caller: Caller, topic: str, draft: Draft, thread_id: str | None) -> Judged:
    """`thread_id` is the thread that the draft replies to or supersedes."""
    revision = current_revision(view, topic)
    found = ((name, participant_named(view, name)) for name in sorted(named_acceptors(draft.body))[:_ACCEPTORS_CHECKED])
    named = {name: participant.name for name, participant in found if participant}
    proven = [name for name in named if _has_taken(view, named[name], caller, draft, thread_id)]
    draft = replace(draft, participants=frozenset(named), accepted_by=frozenset(proven))
    document = rules_at(view, revision)
    return Judged(document, revision.revision, draft, judge(document, draft))


def _has_taken(view: ReadView, name: str, author: Caller, draft: Draft, thread_id: str | None) -> bool:
    grants = log.Filter(0, view.seq, (LeaseGranted.TYPE, LeaseAccepted.TYPE), actor=name)
    events = [decode(entry) for entry in log.find(view, grants, _GRANTS_SEARCHED, descending=True)]
    held = view.get_many(LEASES, [event.lease_id for event in events if isinstance(event, LeaseGranted)])
    return any(shows_taking(lease, author.name, draft.body, thread_id) for lease in held)
