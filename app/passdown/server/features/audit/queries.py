"""Reading the log."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from passdown.server.eventstore import log, moments
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.identity.projection import spelling
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext, as_it_stood
from passdown.server.runtime.visibility import Visible, visible
from passdown.wire.audit import events as wire
from passdown.wire.common import IdQuery, Page
from passdown_domain import ids
from passdown_domain.access import Caller, Right
from passdown_domain.clock import parse_time, to_datetime
from passdown_domain.errors import invalid
from passdown_domain.events import EVENT_TYPES, Entry, decode_fields
from passdown_domain.leases.events import LeaseRenewed
from passdown_domain.leases.resources import valid_resource
from passdown_domain.limits import limit

PAGE_BYTES = limit("page_max_bytes", 4 * 2**20)


async def list_events(context: RequestContext, query: wire.EventQuery, as_of: str | None = None) -> Page[wire.Event]:

    def read(view: ReadView) -> Page[wire.Event]:
        wanted, descending = narrowed(view, query), query.order == "desc"
        if as_of is not None:
            wanted = replace(wanted, through=min(wanted.through, as_it_stood(view, as_of, "as_of").seq))
        if (position := paging.position_of(view, query.cursor)) is not None:
            if descending:
                wanted = replace(wanted, through=min(wanted.through, position - 1))
            else:
                wanted = replace(wanted, after=max(wanted.after, position))
        entries = in_full(view, log.find(view, wanted, query.limit + 1, descending))
        found, fitting = within_budget(entries, query.limit)
        return paging.page(
            view,
            found,
            fitting,
            lambda entry: entry.seq,
            lambda some: present_events(view, context.caller, some),
        )

    return await context.read(Right.READ, read)


async def list_ids(context: RequestContext, query: IdQuery) -> Page[str]:
    tables = (states for each in context.node.features for kind, states in each.ids.items() if kind.starts(query.q))
    states = next(tables, None)

    def read(view: ReadView) -> Page[str]:
        after = paging.key_of(view, query.cursor) or ""
        found = view.keys_starting_with(states, query.q, after, query.limit + 1) if states else []
        return paging.page(view, found, query.limit, str, list)

    return await context.read(Right.READ, read)


def narrowed(view: ReadView, query: wire.EventFilter) -> log.Filter:
    """A reader's filter in the log's own terms."""
    after, through = query.after or 0, view.seq
    if query.since:
        after = max(after, moments.before(view, parse_time(query.since, "since")))
    if query.until:
        through = moments.at_time(view, parse_time(query.until, "until")).seq
    return log.Filter(
        after,
        through,
        types=_types(query.type) if query.type else None,
        actor=query.actor and spelling(view, query.actor),
        subject=query.subject and _subject(view, query.subject.strip()),
    )


def in_full(view: ReadView, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Readers get a renewal with all its resources, although the log lists them only in the grant."""
    for entry in entries:
        yield _whole_renewal(view, entry) if entry.kind is LeaseRenewed else entry


def _whole_renewal(view: ReadView, entry: Entry) -> Entry:
    data = decode_fields(entry)
    if granted_seq := data.pop("resources_at", None):
        data["resources"] = decode_fields(view.entry(granted_seq))["resources"]
    return replace(entry, version=LeaseRenewed.VERSION, data=msgspec.json.encode(data))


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


def present_events(view: ReadView, caller: Caller, entries: Sequence[Entry]) -> list[wire.Event]:
    return [present_event(each) for each in visible(view, caller, entries)]


def present_event(seen: Visible) -> wire.Event:
    """An event in its present version. One from a later release is listed as it was stored, without its content."""
    entry, data = seen.entry, seen.fields()
    content = data.pop("content")
    return wire.Event(
        seq=entry.seq,
        at=to_datetime(entry.at),
        type=entry.type,
        version=entry.kind.VERSION if entry.kind else entry.version,
        actor=entry.actor,
        subject=entry.subject,
        data=data,
        content=content,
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


def _subject(view: ReadView, typed: str) -> str:
    kind, _, value = typed.partition(":")
    if kind == "participant":
        return f"participant:{spelling(view, value)}"
    if kind in ("path", "name"):
        return valid_resource(typed, "subject")
    if ":" in typed or typed == "workspace":
        return typed
    # No subject has this form, and an empty answer would say that nothing had happened.
    found = ids.kind_of(typed)
    if not found:
        return valid_resource(f"path:{typed}", "subject")
    if found.subject is None:
        raise invalid(
            "subject",
            "is not the id of a thread, artifact, apparatus, observation or task. For a lease, give what it is on.",
        )
    return f"{found.subject}:{typed}"
