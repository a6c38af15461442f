"""The board: what needs a person, the first threads of each standing, and the other leases. Its cost is bounded."""

from collections.abc import Callable
from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.conversation.presenting import present_questions
from passdown.server.features.conversation.projection import find_questions
from passdown.server.features.leases.projection import valid_leases
from passdown.server.features.leases.queries import present_leases, present_status
from passdown.server.features.threads.attention import needing_attention
from passdown.server.features.threads.board_states import States
from passdown.server.features.threads.lookups import (
    ThreadFilter,
    count_ready,
    count_waiting,
    find_threads,
    last_closed,
    ready_threads,
    waiting_threads,
)
from passdown.server.features.threads.projection import QUESTIONS, THREADS
from passdown.server.features.threads.queries import present_summaries
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import notes_at
from passdown.wire.conversation import Question
from passdown.wire.leases import Lease, Status
from passdown.wire.threads import ThreadSummary
from passdown_domain.access import Caller, Right
from passdown_domain.clock import to_datetime
from passdown_domain.leases.resources import thread_of
from passdown_domain.limits import limit
from passdown_domain.planning.readiness import Standing, standing_of
from passdown_domain.threads.attention import Concern
from passdown_domain.threads.state import CLOSED, Thread

T = TypeVar("T")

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


class Card(Struct, frozen=True, kw_only=True):
    """`question` is the oldest that is open on the thread, and `reviewer` was asked to review it."""

    thread: ThreadSummary
    status: Status | None
    concerns: list[Concern]
    question: Question | None
    reviewer: str | None


class Section(Struct, Generic[T], frozen=True):
    """The first of some things, and how many `more` there are. If counting stopped, that is only the `least`."""

    items: list[T]
    more: int
    least: bool


class Board(Struct, frozen=True, kw_only=True):
    """A count over `COUNTED_MAX` means only that there are more. A thread stands in one section at most."""

    counts: dict[Standing, int]
    questions: Section[Card]
    reviews: Section[Card]
    attention: Section[Card]
    claimed: Section[Card]
    ready: Section[Card]
    waiting: Section[Card]
    finished: Section[Card]
    leases: Section[Lease]

    @property
    def cards(self) -> list[Card]:
        sections = (self.questions, self.reviews, self.attention, self.claimed, self.ready, self.waiting, self.finished)
        return [card for section in sections for card in section.items]


async def get_moment(context: RequestContext, as_of: str | None = None) -> Moment:
    return await context.read(
        Right.READ, lambda view: Moment(view.head.name, to_datetime(view.now.wall), view.seq, view.head.seq), as_of
    )


async def get_board(context: RequestContext, as_of: str | None = None) -> Board:
    return await context.read(Right.READ, lambda view: _Sorter(view, context.caller).board(), as_of)


class _Sorter:
    """Deals threads into sections. Each goes to the first that has room for it."""

    def __init__(self, view: ReadView, caller: Caller) -> None:
        self._view, self._caller, self._most = view, caller, COUNTED_MAX + 1
        self._states = States(view, self._most)
        self._concerns = needing_attention(view, caller, self._states, ROWS_MAX + 1)
        self._listed: dict[str, Thread] = {}

    def board(self) -> Board:
        view, states, most = self._view, self._states, self._most
        counts: dict[Standing, int] = {"ready": count_ready(view, most), "waiting": count_waiting(view, most)}
        counts |= {state: states.count(state) for state in ("claimed", "blocked", *CLOSED)}

        def standing(found: list[Thread], *among: Standing, rows: int = ROWS_MAX) -> Section[Card]:
            total = sum(counts[each] for each in among)
            return self._section(found, total, lambda thread: standing_of(thread, view.now) in among, rows)

        return Board(
            counts=counts,
            questions=self._questions(),
            reviews=self._reviews(),
            attention=self._attention(counts["blocked"]),
            claimed=standing(states.first("claimed", self._enough), "claimed"),
            ready=standing(ready_threads(view, ThreadFilter(), None, self._enough), "ready"),
            waiting=standing(waiting_threads(view, self._enough), "waiting"),
            finished=standing(last_closed(view, _FINISHED_MAX), *CLOSED, rows=_FINISHED_MAX),
            leases=self._leases(),
        )

    @property
    def _enough(self) -> int:
        """As many as fill a section, even if those that are listed already are among them."""
        return ROWS_MAX + len(self._listed)

    def _questions(self) -> Section[Card]:
        """What is left is counted in questions, of which a thread may have several."""
        asked = find_questions(self._view, None, ROWS_MAX, is_open=True)
        threads = self._view.get_many(THREADS, dict.fromkeys(each.thread_id for each in asked))
        total = self._view.count(QUESTIONS, lambda c: [c.open_seq > 0], "open_seq", self._most)
        return self._section(threads, total, lambda _: True, ROWS_MAX)

    def _reviews(self) -> Section[Card]:
        found = find_threads(self._view, ThreadFilter(in_review=True), None, self._enough)
        total = self._view.count(THREADS, lambda c: [c.in_review_seq > 0], "in_review_seq", self._most)
        return self._section(found, total, lambda thread: thread.conversation.in_review is not None, ROWS_MAX)

    def _attention(self, blocked: int) -> Section[Card]:
        """Concerns overlap, and each has its own index, so a long list is known only to be as long as any of them."""
        found = self._view.get_many(THREADS, self._concerns)
        troubled = self._view.count(THREADS, lambda c: [c.troubled_seq > 0], "troubled_seq", self._most)
        section = self._section(found, max(len(found), blocked, troubled), lambda it: it.id in self._concerns, ROWS_MAX)
        return replace(section, least=len(found) > ROWS_MAX)

    def _section(self, found: list[Thread], total: int, belongs: Callable[[Thread], bool], rows: int) -> Section[Card]:
        shown = [thread for thread in found if thread.id not in self._listed][:rows]
        self._listed |= {thread.id: thread for thread in shown}
        more = total - sum(map(belongs, self._listed.values()))
        return Section(self._cards(shown), max(more, 0), total >= self._most)

    def _cards(self, some: list[Thread]) -> list[Card]:
        view, caller = self._view, self._caller
        unfinished = [each for each in some if not each.finished]
        notes = notes_at(view, caller, [each.status.seq for each in unfinished if each.status])
        oldest = view.get_many(QUESTIONS, [it.id for each in unfinished for it in each.conversation.unanswered[:1]])
        questions = {each.thread_id: each for each in present_questions(view, caller, oldest)}
        return [
            Card(
                thread=summary,
                status=present_status(thread.status, notes),
                concerns=self._concerns.get(thread.id, []),
                question=questions.get(thread.id),
                reviewer=submission.to if (submission := thread.conversation.in_review) else None,
            )
            for thread, summary in zip(some, present_summaries(view, caller, some), strict=True)
        ]

    def _leases(self) -> Section[Lease]:
        valid = valid_leases(self._view, _LEASES_EXAMINED + 1)
        others = [lease for lease in valid if not all(map(thread_of, lease.resources))]
        shown = present_leases(self._view, self._caller, others[:ROWS_MAX])
        return Section(shown, len(others) - len(shown), len(valid) > _LEASES_EXAMINED)
