"""A notice in one sentence. It names participants, and holds no other text of theirs."""

from collections.abc import Sequence

from passdown_domain.conversation.events import QuestionAsked, ThreadSubmitted
from passdown_domain.events import Event
from passdown_domain.inbox.notices import Kind, Notice
from passdown_domain.leases.events import LeaseExpired, LeaseOffered
from passdown_domain.leases.state import Lease

_SENTENCES: dict[Kind, str] = {
    "mention": "{actor} mentioned {told} on {it}",
    "comment": "{actor} commented on {it}",
    "question": "{actor} asked {to}a question on {it}",
    "answer": "{actor} answered a question on {it}",
    "review_requested": "{actor} asked {to}for a review of {it}",
    "approved": "{actor} approved {it}, which is now done",
    "changes_requested": "{actor} requested changes to {it}",
    "reply": "{actor} replied to {it}",
    "done": "{actor} finished {it}",
    "abandoned": "{actor} abandoned {it}",
    "blocked": "{actor} reported {it} as blocked",
    "stranded": "{actor} left {it}{more} waiting on abandoned or withdrawn work",
    "reopened": "{actor} reopened {it}",
    "superseded": "{actor} superseded {it}",
    "offer": "{actor} offered {to}the lease on {it}",
    "offer_accepted": "{actor} accepted {holder}'s lease on {it}",
    "offer_declined": "{actor} declined {holder}'s lease on {it}",
    "lease_lost": "{actor} revoked {holder}'s lease on {it}",
    "taken_over": "{actor} took over {it} from {holder}",
}


def summary_of(notice: Notice, event: Event, actor: str, lease: Lease | None, told: str | None) -> str:
    """`lease` is the notice's own, and `told` the participant whose notice this is."""
    holder, resources = (lease.holder, lease.resources) if lease else (None, ())
    it = f"thread {notice.thread_id}" if notice.thread_id else _unnamed(resources)
    if isinstance(event, LeaseExpired):
        return f"{holder}'s lease on {it} expired."
    to = f"{event.to} " if isinstance(event, QuestionAsked | ThreadSubmitted | LeaseOffered) and event.to else ""
    more = f" and {notice.strands - 1:,} more" if notice.strands > 1 else ""
    sentence = _SENTENCES[notice.kind].format(actor=actor, it=it, to=to, holder=holder, told=told, more=more)
    if notice.strands and notice.kind != "stranded":
        sentence += f", which strands {notice.strands:,} {'thread' if notice.strands == 1 else 'threads'}"
    return f"{sentence}."


def _unnamed(resources: Sequence[str]) -> str:
    return f"a {resources[0].partition(':')[0]}" if len(resources) == 1 else f"{len(resources)} resources"
