"""Reading the log."""

import re
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from passdown.server.eventstore import log, moments
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.identity.projection import spelling
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.visibility import seen
from passdown.wire import events as wire
from passdown.wire.common import Page
from passdown_domain.access import Caller, Right
from passdown_domain.clock import parse_time, to_datetime
from passdown_domain.errors import invalid
from passdown_domain.events import EVENT_TYPES, Entry
from passdown_domain.leases.resources import valid_resource
from passdown_domain.limits import limit

PAGE_BYTES = limit("page_max_bytes", 4 * 2**20)

_ID = re.compile(r"(th|ar|ap|ob|ta|ls|re)_[0-9a-f]+")
_KINDS = {"th": "thread", "ar": "artifact", "ap": "apparatus", "ob": "observation", "ta": "task"}


async def listed(call: Call, query: wire.EventQuery) -> Page[wire.Event]:
    """List events in the order of the log, or against it."""

    def view(snapshot: Snapshot) -> Page[wire.Event]:
        wanted, descending = narrowed(snapshot, query), query.order == "desc"
        if (position := paging.position_of(snapshot, query.cursor)) is not None:
            if descending:
                wanted = replace(wanted, through=min(wanted.through, position - 1))
            else:
                wanted = replace(wanted, after=max(wanted.after, position))
        found, fitting = within_budget(log.find(snapshot, wanted, query.limit + 1, descending), query.limit)
        return paging.page(
            snapshot,
            found,
            fitting,
            lambda entry: entry.seq,
            lambda some: present(snapshot, call.caller, some),
        )

    return await call.read(Right.READ, view)


def narrowed(snapshot: Snapshot, query: wire.EventFilter) -> log.Filter:
    """A reader's filter in the log's own terms."""
    after, through = query.after or 0, snapshot.seq
    if query.since:
        after = max(after, moments.before(snapshot, parse_time(query.since, "since")))
    if query.until:
        through = moments.at_time(snapshot, parse_time(query.until, "until")).seq
    return log.Filter(
        after,
        through,
        types=_types(query.type) if query.type else None,
        actor=query.actor and spelling(snapshot, query.actor),
        subject=query.subject and _subject(snapshot, query.subject.strip()),
    )


def within_budget(entries: Iterable[Entry], most: int, budget: int = PAGE_BYTES) -> tuple[list[Entry], int]:
    """Take entries until one does not fit on a page. Returns them, that one too, and how many fit."""
    taken: list[Entry] = []
    size = 0
    for entry in entries:
        taken.append(entry)
        if size > budget:
            return taken, len(taken) - 1
        size += size_of(entry)
    return taken, most


def size_of(entry: Entry) -> int:
    return len(entry.data) + len(entry.content or b"")


def present(snapshot: Snapshot, caller: Caller, entries: Sequence[Entry]) -> list[wire.Event]:
    return [to_wire(entry) for entry, _ in seen(snapshot, caller, entries)]


def to_wire(entry: Entry) -> wire.Event:
    """An entry that has been through `seen`."""
    return wire.Event(
        seq=entry.seq,
        at=to_datetime(entry.at),
        type=entry.type,
        version=entry.version,
        actor=entry.actor,
        subject=entry.subject,
        data=msgspec.json.decode(entry.data),
        content=None if entry.content is None else msgspec.json.decode(entry.content),
    )


def _types(typed: str) -> list[str]:
    types: set[str] = set()
    for each in typed.lower().replace(",", " ").split():
        matching = {name for name in EVENT_TYPES if name.startswith(each.removesuffix("*"))}
        if not matching:
            families = sorted({name.partition(".")[0] + "." for name in EVENT_TYPES})
            raise invalid("type", f"names no type of event. Types start with: {' '.join(families)}")
        types |= {each} if each in matching else matching
    return sorted(types or EVENT_TYPES)


def _subject(snapshot: Snapshot, typed: str) -> str:
    kind, _, value = typed.partition(":")
    if kind == "participant":
        return f"participant:{spelling(snapshot, value)}"
    if kind in ("path", "name"):
        return valid_resource(typed, "subject")
    if ":" in typed or typed == "workspace":
        return typed
    # No subject has this form, and an empty answer would say that nothing had happened.
    found = _ID.fullmatch(typed)
    if not found:
        return valid_resource(f"path:{typed}", "subject")
    if found[1] not in _KINDS:
        raise invalid(
            "subject",
            "is not the id of a thread, artifact, apparatus, observation or task. For a lease, give what it is on.",
        )
    return f"{_KINDS[found[1]]}:{typed}"
