"""The brief: where one participant stands, small enough to go into an agent's context whole."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import msgspec
from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.desk import still_asked
from passdown.server.features.inbox.notices import ANY_READER, labels_of, listed, present_notices
from passdown.server.features.inbox.projection import (
    Stored,
    count_after,
    latest,
    latest_of_kinds,
    read_position,
)
from passdown.server.features.leases.projection import LEASES, SLOTS, unended_leases
from passdown.server.features.leases.queries import present_leases
from passdown.server.features.leases.rivals import successor_of
from passdown.server.features.threads.lookups import count_ready
from passdown.server.runtime.context import RequestContext
from passdown.wire import inbox as wire
from passdown.wire.leases import Status
from passdown_domain.access import Caller, Right
from passdown_domain.inbox.notices import Kind
from passdown_domain.inbox.reading import COUNTED_MAX, LOSSES_MAX
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit
from passdown_domain.text import one_line

BYTES_MAX = limit("brief_max_bytes", 4000)

_MARKS_BYTES = 150  # What a surface adds to say that text is untrusted: once,
_ITEM_MARKS_BYTES = 30  # and for each item.
_LABEL_BYTES, _NOTE_BYTES = 200, 400
_FIT_AT_MOST = 10
_NEWS_EXAMINED = 50

# These wait for the reader, or are what the reader waits for. So they come first, however much news has followed.
_PRESSING: tuple[Kind, ...] = ("answer", "changes_requested", "question", "review_requested", "offer", "mention")
_LOSSES: tuple[Kind, ...] = ("lease_lost", "taken_over")


async def get_brief(context: RequestContext) -> wire.Brief:
    return await context.read(Right.READ, lambda view: brief_of(view, context.caller))


def brief_of(view: ReadView, caller: Caller) -> wire.Brief:
    name, read = caller.name, read_position(view, caller.name)
    unended = unended_leases(view, name, COUNTED_MAX)
    held = sorted((each for each in unended if each.valid_at(view.now)), key=lambda each: each.deadline)
    losses = latest_of_kinds(view, name, _LOSSES, read, LOSSES_MAX)
    lost = _still_lost(view, [each for each in unended if each.overdue_at(view.now)], losses)[:LOSSES_MAX]
    news = latest_of_kinds(view, name, _PRESSING, read, _FIT_AT_MOST)
    news.sort(key=lambda each: _PRESSING.index(each.notice.kind))
    news += [each for each in latest(view, name, read, _NEWS_EXAMINED) if each.notice.kind not in _PRESSING + _LOSSES]
    awaiting = still_asked(view, name, read)
    whole = wire.Brief(
        name=name,
        role=caller.role,
        lost=_present_lost(view, lost[:_FIT_AT_MOST], losses),
        leases=_present_held(view, held[:_FIT_AT_MOST]),
        inbox=_headlines(view, news, name),
        awaiting=_headlines(view, awaiting, name),
        lost_count=len(lost),
        lease_count=len(held),
        unread_count=count_after(view, name, read, COUNTED_MAX),
        awaiting_count=min(len(awaiting), COUNTED_MAX),
        ready_count=count_ready(view, COUNTED_MAX),
        seq=view.seq,
    )
    return _fitted(whole)


def _still_lost(view: ReadView, overdue: Sequence[Lease], losses: Sequence[Stored]) -> list[Lease]:
    """The latest first, without those whose work the holder has claimed again."""
    told_of = view.get_many(LEASES, {each.notice.lease_id or "" for each in losses})
    slots = {each.key: each for each in view.get_many(SLOTS, map(_main_slot, told_of))}
    view.get_many(LEASES, filter(None, (i for each in slots.values() for i in (*each.lease_ids[-1:], each.last_id))))

    def regained(lease: Lease) -> bool:
        slot = slots[_main_slot(lease)]
        later = view.need(LEASES, slot.lease_ids[-1] if slot.lease_ids else slot.last_id or lease.id)
        return later.holder == lease.holder and later.fence > lease.fence

    return [*overdue, *sorted((each for each in told_of if not regained(each)), key=lambda each: -each.seq)]


def _main_slot(lease: Lease) -> str:
    return next((f"thread:{each}" for each in threads_of(lease.resources)), lease.slot_keys[0])


def _present_held(view: ReadView, leases: Sequence[Lease]) -> list[wire.Held]:
    return [
        wire.Held(
            id=it.id,
            thread_id=thread_id,
            label=label,
            fence=it.fence,
            expires_at=it.expires_at,
            remaining_seconds=round(it.remaining_seconds, 3),
            status=_shortened(it.status),
            offered_to=it.offered_to,
        )
        for it, (thread_id, label) in zip(present_leases(view, ANY_READER, leases), _named(view, leases), strict=True)
    ]


def _present_lost(view: ReadView, leases: Sequence[Lease], losses: Sequence[Stored]) -> list[wire.Lost]:
    """Whoever took a lease's thread counts, and not who took one of its paths.

    A claim that only overlaps a lost pattern gives no notice, so its holder is looked for now.
    """
    shown = {each.id for each in leases}
    takeovers = [each for each in losses if each.notice.kind == "taken_over" and each.notice.lease_id in shown]
    taken_at = {it.notice.lease_id: it.seq for it in sorted(takeovers, key=lambda it: bool(it.notice.thread_id))}
    grants = view.entries(taken_at.values())
    takers = {it.id: later.holder for it in leases if it.id not in taken_at and (later := successor_of(view, it))}
    takers |= {it.id: grants[taken_at[it.id]].actor for it in leases if it.id in taken_at}
    return [
        wire.Lost(
            id=it.id,
            thread_id=thread_id,
            label=label,
            end_reason=it.end_reason,
            ended_at=it.ended_at,
            taken_by=takers.get(it.id),
            status=_shortened(it.status),
        )
        for it, (thread_id, label) in zip(present_leases(view, ANY_READER, leases), _named(view, leases), strict=True)
        if it.end_reason and it.ended_at
    ]


def _named(view: ReadView, leases: Sequence[Lease]) -> list[tuple[str | None, str]]:
    """Each lease's first thread, and its label."""
    firsts = [next(iter(threads_of(each.resources)), None) for each in leases]
    titles = labels_of(view, list(filter(None, firsts)))
    return [
        (first, _cut(titles[first] if first else listed(lease.resources), _LABEL_BYTES))
        for first, lease in zip(firsts, leases, strict=True)
    ]


def _headlines(view: ReadView, some: Sequence[Stored], name: str) -> list[wire.Notice]:
    found = present_notices(view, some[:_FIT_AT_MOST], name)
    return [replace(each, label=_cut(each.label, _LABEL_BYTES), text=None, options=()) for each in found]


def _shortened(status: Status | None) -> Status | None:
    return replace(status, note=_cut(status.note, _NOTE_BYTES)) if status and status.note else status


def _fitted(whole: wire.Brief) -> wire.Brief:
    """The lists take turns, so that a long one cannot crowd out the first of another."""
    kept: dict[str, list[Any]] = {name: [] for name in ("lost", "leases", "inbox", "awaiting")}
    room = BYTES_MAX - _MARKS_BYTES - _size(replace(whole, **kept))
    for place, items in enumerate(zip_longest(*(getattr(whole, name) for name in kept))):
        for some, item in zip(kept.values(), items, strict=True):
            if item and len(some) == place and (needed := _size(item) + _ITEM_MARKS_BYTES) <= room:
                some.append(item)
                room -= needed
    return replace(whole, **kept)


def _cut(text: str, size: int) -> str:
    line = one_line(text, size)
    while _size(line) > size:
        line = one_line(line, len(line) * 9 // 10)
    return line


def _size(value: object) -> int:
    """As JSON in ASCII, which no other way of writing it exceeds."""
    return len(json.dumps(msgspec.to_builtins(value)))
