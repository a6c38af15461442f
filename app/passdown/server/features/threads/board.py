"""The board: the first threads in each state, the other leases, and what needs attention. Its cost is bounded."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.projection import valid_leases
from passdown.server.features.leases.queries import present_leases, present_status
from passdown.server.features.threads.attention import needing_attention
from passdown.server.features.threads.board_states import States
from passdown.server.features.threads.projection import THREADS
from passdown.server.features.threads.queries import present_summaries
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import notes_at
from passdown.wire.leases import Lease, Status
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Caller, Right
from passdown_domain.clock import to_datetime
from passdown_domain.leases.resources import thread_of
from passdown_domain.limits import limit
from passdown_domain.threads.attention import Concern
from passdown_domain.threads.state import FINISHED, STATES, Thread, ThreadState

COUNTED_MAX = limit("board_counted_max_threads", 999)
ROWS_MAX = limit("board_section_max_rows", 20)
_FINISHED_MAX = limit("board_finished_max_rows", 5)
_LEASES_EXAMINED = limit("board_examined_max_leases", 300)


class Moment(Struct, frozen=True):
    """Where a workspace stood when a page was made. `seq` is the last event in view, and `last_seq` the log's."""

    workspace: str
    at: datetime
    seq: int
    last_seq: int


class Card(Struct, frozen=True):
    thread: ThreadSummary
    status: Status | None
    concerns: list[Concern]


class Board(Struct, frozen=True, kw_only=True):
    """A count over `COUNTED_MAX` means only that there are more. A thread stands in one section at most."""

    counts: dict[ThreadState, int]
    attention: list[Card]
    more_attention: bool
    claimed: list[Card]
    open: list[Card]
    finished: list[Card]
    leases: list[Lease]
    more_leases: bool


async def get_moment(context: RequestContext, as_of: str | None = None) -> Moment:
    return await context.read(
        Right.READ, lambda view: Moment(view.head.name, to_datetime(view.now.wall), view.seq, view.head.seq), as_of
    )


async def get_board(context: RequestContext, as_of: str | None = None) -> Board:
    return await context.read(Right.READ, lambda view: _board(view, context.caller), as_of)


def _board(view: ReadView, caller: Caller) -> Board:
    states = States(view, COUNTED_MAX + 1)
    concerns = needing_attention(view, caller, states, ROWS_MAX + 1)
    urgent = view.get_many(THREADS, list(concerns)[:ROWS_MAX])
    listed = {thread.id for thread in urgent}

    def first(state: ThreadState, most: int, newest: bool = False) -> list[Thread]:
        found = states.first(state, most + len(listed), newest)
        return [thread for thread in found if thread.id not in listed][:most]

    def cards(some: Iterable[Thread]) -> list[Card]:
        some = list(some)
        notes = notes_at(view, caller, [each.status.seq for each in some if each.status and not each.finished])
        return [
            Card(summary, present_status(thread.status, notes), concerns.get(thread.id, []))
            for thread, summary in zip(some, present_summaries(view, caller, some), strict=True)
        ]

    finished = [thread for state in FINISHED for thread in first(state, ROWS_MAX, newest=True)]
    valid = valid_leases(view, _LEASES_EXAMINED + 1)
    others = [lease for lease in valid if not all(map(thread_of, lease.resources))]
    return Board(
        counts={state: states.count(state) for state in STATES},
        attention=cards(urgent),
        more_attention=len(concerns) > ROWS_MAX,
        claimed=cards(first("claimed", ROWS_MAX)),
        open=cards(first("open", ROWS_MAX)),
        finished=cards(sorted(finished, key=lambda thread: thread.updated_at, reverse=True)[:_FINISHED_MAX]),
        leases=present_leases(view, caller, others[:ROWS_MAX]),
        more_leases=len(others) > ROWS_MAX or len(valid) > _LEASES_EXAMINED,
    )
