"""The inbox as a person works through it: requests stay while they are open, and news until it is acknowledged."""

from msgspec import Struct

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.conversation.projection import find_questions
from passdown.server.features.inbox.notices import present_notices
from passdown.server.features.inbox.projection import (
    EVERYONE,
    Stored,
    count_after,
    latest_of_kinds,
    read_position,
    stored_after,
    stored_at,
)
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.lookups import ThreadFilter, find_threads
from passdown.server.runtime.context import RequestContext
from passdown.wire.inbox import Notice
from passdown_domain.access import Right
from passdown_domain.inbox.notices import Kind
from passdown_domain.inbox.reading import COUNTED_MAX
from passdown_domain.limits import limit

SHOWN_MAX = limit("inbox_page_section_max_items", 30)

_REQUESTS: tuple[Kind, ...] = ("question", "review_requested", "offer")


class Section(Struct, frozen=True):
    """The oldest notices of a kind, and how many `more` there are. Counting stops at `COUNTED_MAX`."""

    notices: list[Notice]
    more: int


class Desk(Struct, frozen=True):
    """`others` are the open questions and reviews that went to someone else or to nobody. Anyone may take them up."""

    requests: Section
    news: Section
    others: Section


async def get_desk(context: RequestContext) -> Desk:
    name = context.caller.name

    def read(view: ReadView) -> Desk:
        def section(found: list[Stored], count: int, told: str | None) -> Section:
            return Section(present_notices(view, found[:SHOWN_MAX], told), max(0, count - SHOWN_MAX))

        seqs, position = _open_seqs(view, view.seq), read_position(view, name)
        mine = _requests(view, name, seqs)
        others = stored_at(view, EVERYONE, set(seqs).difference(each.seq for each in mine))
        news = stored_after(view, name, position, SHOWN_MAX, but=_REQUESTS)
        return Desk(
            requests=section(mine, len(mine), name),
            news=section(news, count_after(view, name, position, COUNTED_MAX, but=_REQUESTS), name),
            others=section(others, len(others), None),
        )

    return await context.read(Right.READ, read)


async def count_desk(context: RequestContext) -> int:
    """The caller's requests and news together."""
    name = context.caller.name

    def read(view: ReadView) -> int:
        news = count_after(view, name, read_position(view, name), COUNTED_MAX, but=_REQUESTS)
        return min(COUNTED_MAX, len(_requests(view, name, _open_seqs(view, view.seq))) + news)

    return await context.read(Right.READ, read)


def still_asked(view: ReadView, name: str, through: int) -> list[Stored]:
    """A participant's notices, up to an event, of questions and submissions that are still open."""
    return _asked(view, name, _open_seqs(view, through))


def _open_seqs(view: ReadView, through: int) -> list[int]:
    seqs = [each.seq for each in find_questions(view, through + 1, COUNTED_MAX, descending=True, is_open=True)]
    in_review = find_threads(view, ThreadFilter(in_review=True), None, COUNTED_MAX, descending=True)
    return seqs + [it.seq for each in in_review if (it := each.conversation.in_review) and it.seq <= through]


def _asked(view: ReadView, name: str, seqs: list[int]) -> list[Stored]:
    return [each for each in stored_at(view, name, seqs) if each.notice.kind in _REQUESTS]


def _requests(view: ReadView, name: str, seqs: list[int]) -> list[Stored]:
    """A lease that was offered twice counts once."""
    offers = {it.notice.lease_id or "": it for it in reversed(latest_of_kinds(view, name, ("offer",), 0, SHOWN_MAX))}
    standing = [offers[it.id] for it in view.get_many(LEASES, offers) if it.is_offered_to(name, view.now)]
    return sorted([*_asked(view, name, seqs), *standing], key=lambda each: each.seq)
