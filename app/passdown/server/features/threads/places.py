"""A thread's place in the plan: what it waits on, and how the work before it ended."""

from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.threads.lookups import closed_children, open_children
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.topics.projection import done_requires
from passdown.server.runtime.visibility import Visible, visible_at
from passdown.wire import places as wire
from passdown_domain.access import Caller
from passdown_domain.clock import to_datetime
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.state import Status
from passdown_domain.limits import limit
from passdown_domain.planning.readiness import WAITS_SHOWN_MAX, Wait, waits
from passdown_domain.text import one_line
from passdown_domain.threads.events import Text
from passdown_domain.threads.rules import label_of
from passdown_domain.threads.state import CLOSED, Reopening, Thread

WITHDRAWN_LABEL = "(withdrawn)"

_AFTER_SHOWN_MAX = limit("place_after_shown_max", 20)
_CHILDREN_SHOWN_MAX = limit("place_children_shown_max", 20)
_WAITS_LABELLED = 10
_REPLY_WIDTH = 400


def waits_of(view: ReadView, thread: Thread) -> list[Wait]:
    children = [] if thread.finished else open_children(view, thread, WAITS_SHOWN_MAX)
    ancestors = view.get_many(THREADS, thread.inherited.ancestors)
    return list(islice(waits(thread, ancestors, [child.id for child in children], view.now), WAITS_SHOWN_MAX))


def present_waits(view: ReadView, thread: Thread) -> tuple[wire.Wait, ...]:
    return tuple(
        wire.Wait(
            kind=each.kind,
            id=each.id,
            through=each.through,
            until=None if each.until is None else to_datetime(each.until),
            abandoned=each.abandoned,
            withdrawn=each.withdrawn,
        )
        for each in waits_of(view, thread)
    )


def place_of_lease(view: ReadView, caller: Caller, resources: Sequence[str]) -> wire.Place | None:
    """The place of the first thread among a lease's resources."""
    held = view.get_many(THREADS, threads_of(resources)[:1])
    return present_place(view, caller, held[0]) if held else None


def present_place(view: ReadView, caller: Caller, thread: Thread) -> wire.Place:
    plan, reopening = thread.plan, thread.reopening
    after = view.get_many(THREADS, plan.after[:_AFTER_SHOWN_MAX])
    parent = view.need(THREADS, plan.parent) if plan.parent else None
    children, waiting_on = closed_children(view, thread, _CHILDREN_SHOWN_MAX), present_waits(view, thread)
    awaited = view.get_many(THREADS, [each.id for each in waiting_on[:_WAITS_LABELLED] if each.kind != "date"])
    seqs = [thread.posted_seq, *_texts_of(filter(None, [parent, *after, *children]))]
    seqs += [*(each.posted_seq for each in awaited), *([reopening.seq] if reopening else [])]
    seen = visible_at(view, caller, seqs)
    labels = {each.id: label(seen[each.posted_seq]) for each in awaited}
    return wire.Place(
        thread_id=thread.id,
        label=label(seen[thread.posted_seq]),
        priority=plan.priority,
        parent=_neighbour(view, parent, seen) if parent else None,
        after=tuple(_neighbour(view, each, seen) for each in after),
        more_after=len(plan.after) - len(after),
        children=tuple(_neighbour(view, each, seen) for each in children),
        more_children=thread.closed_children - len(children),
        waiting_on=tuple(replace(each, label=labels.get(each.id)) for each in waiting_on),
        paths=plan.paths,
        done_requires=() if thread.finished or view.as_of is not None else done_requires(view, thread.topic),
        reopened=_reopened(reopening, seen[reopening.seq]) if reopening else None,
    )


def label(post: Visible) -> str:
    text = post.content(Text)
    return label_of(text) if text else WITHDRAWN_LABEL


def _texts_of(threads: Iterable[Thread]) -> Iterable[int]:
    for thread in threads:
        yield thread.posted_seq
        if closing := _closing(thread):
            approved = thread.conversation.approved
            yield from filter(None, (closing.seq, thread.last_reply_seq, approved and approved.seq))


def _closing(thread: Thread) -> Status | None:
    return thread.status if thread.recorded in CLOSED else None


def _neighbour(view: ReadView, thread: Thread, seen: dict[int, Visible]) -> wire.Neighbour:
    ending = None
    if closing := _closing(thread):
        reply = seen[thread.last_reply_seq].content(Text) if thread.last_reply_seq else None
        approved = thread.conversation.approved
        ending = wire.Ending(
            by=closing.by,
            at=to_datetime(closing.at),
            seq=closing.seq,
            overrides=closing.overrides,
            note=seen[closing.seq].note,
            last_reply=one_line(reply.body, _REPLY_WIDTH) if reply else None,
            submitted=_submitted(seen[approved.seq]) if approved else None,
        )
    return wire.Neighbour(
        id=thread.id, label=label(seen[thread.posted_seq]), state=thread.state_at(view.now), ending=ending
    )


def _submitted(event: Visible) -> wire.Submitted:
    entry = event.entry
    return wire.Submitted(by=entry.actor, at=to_datetime(entry.at), seq=entry.seq, note=event.note or None)


def _reopened(reopening: Reopening, event: Visible) -> wire.Reopened:
    return wire.Reopened(by=reopening.by, at=to_datetime(reopening.at), seq=reopening.seq, note=event.note)
