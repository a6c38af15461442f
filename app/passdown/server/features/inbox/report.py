"""The report: what was finished and taken over in a period, and how the rest stood at its end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from passdown.server.eventstore import moments
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.conversation.projection import find_questions
from passdown.server.features.inbox.notices import ANY_READER, labels_of, listed
from passdown.server.features.inbox.projection import EVERYONE, Stored, latest_of_kinds
from passdown.server.features.leases.projection import LEASES, overdue_leases
from passdown.server.features.threads.lookups import ThreadFilter, find_threads, troubled
from passdown.server.features.threads.projection import THREADS
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import WITHDRAWALS, notes_at, visible_at
from passdown.wire import inbox as wire
from passdown_domain.access import Right
from passdown_domain.clock import SECOND, Instant, parse_time, to_datetime
from passdown_domain.conversation.events import ThreadReviewed
from passdown_domain.errors import invalid
from passdown_domain.events import Event
from passdown_domain.inbox.notices import Kind
from passdown_domain.leases.resources import threads_of
from passdown_domain.limits import limit
from passdown_domain.text import one_line
from passdown_domain.threads.attention import dead_ends, is_stranded
from passdown_domain.threads.state import Thread

T = TypeVar("T")

LISTED_MAX = limit("report_listed_max_items", 500)
_NOTE_WIDTH = 200


class _Cause(NamedTuple):
    """Why a thread is stuck. It began at `since`, or else with the event at `seq`."""

    thread_id: str
    reason: str
    seq: int
    to: str | None = None
    by: str | None = None
    since: Instant | None = None
    note_seq: int = 0


async def get_report(context: RequestContext, query: wire.ReportQuery) -> wire.Report:
    since, until = parse_time(query.since, "since"), parse_time(query.until, "until") if query.until else None
    if until is not None and until < since:
        raise invalid("until", "is before `since`.")

    def read(live: ReadView) -> wire.Report:
        view = live if until is None else moments.at_time(live, until)
        return _Reporter(view, moments.before(live, since)).report(moments.at_time(live, since).now.wall)

    return await context.read(Right.READ, read)


class _Reporter:
    """`view` is the workspace at the period's end, and `after` the last event before the period."""

    def __init__(self, view: ReadView, after: int) -> None:
        self._view, self._after = view, after
        self._truncated: set[str] = set()

    def report(self, since: Instant) -> wire.Report:
        return wire.Report(
            since=to_datetime(since),
            until=to_datetime(self._view.now.wall),
            done=self._finished("done", "done", "approved"),
            abandoned=self._finished("abandoned", "abandoned"),
            stuck=self._stuck(),
            under_way=self._under_way(),
            takeovers=self._takeovers(),
            truncated=sorted(self._truncated),
        )

    def _capped(self, section: str, found: list[T]) -> list[T]:
        if len(found) > LISTED_MAX:
            self._truncated.add(section)
        return found[:LISTED_MAX]

    def _notices(self, section: str, *kinds: Kind) -> list[Stored]:
        """The last of these kinds in the period, the oldest first."""
        found = latest_of_kinds(self._view, EVERYONE, kinds, self._after, LISTED_MAX + 1)
        return self._capped(section, found)[::-1]

    def _finished(self, state: str, *kinds: Kind) -> list[wire.Finished]:
        """Work that was reopened within the period is left out, unless it was finished again."""
        view, seqs = self._view, [each.seq for each in self._notices(state, *kinds)]
        events = {seq: each.data(Event) for seq, each in visible_at(view, ANY_READER, seqs).items()}
        named = dict.fromkeys(each for seq in seqs for each in threads_of(events[seq].subjects))
        threads = view.get_many(THREADS, self._capped(state, list(named)))
        labels, finished = labels_of(view, [each.id for each in threads]), []
        for thread in threads:
            if (status := thread.status) and status.state == state and (event := events.get(status.seq)):
                by, approver = (event.submitter, status.by) if isinstance(event, ThreadReviewed) else (status.by, None)
                at = to_datetime(status.at)
                finished.append(
                    wire.Finished(
                        thread_id=thread.id,
                        label=labels[thread.id],
                        by=by,
                        at=at,
                        approved_by=approver,
                        overrides=status.overrides,
                    )
                )
        return sorted(finished, key=lambda each: each.at)

    def _stuck(self) -> list[wire.Stuck]:
        """The longest first. A thread stands once, under the cause that a person can act on."""
        view, first = self._view, dict[str, _Cause]()
        for cause in (*self._requests(), *self._blocks(), *self._strandings(), *self._lapses()):
            first.setdefault(cause.thread_id, cause)
        causes = self._capped("stuck", sorted(first.values(), key=lambda each: each.seq))
        labels, began = labels_of(view, [it.thread_id for it in causes]), view.entries(it.seq for it in causes)
        notes = self._notes([each.note_seq for each in causes if each.note_seq])
        stuck = [
            wire.Stuck(
                thread_id=each.thread_id,
                label=labels[each.thread_id],
                reason=each.reason,
                since=to_datetime(each.since or began[each.seq].at),
                seconds=self._seconds_since(each.since or began[each.seq].at),
                by=each.by or began[each.seq].actor,
                to=each.to,
                note=notes.get(each.note_seq),
            )
            for each in causes
        ]
        return sorted(stuck, key=lambda each: each.since)

    def _requests(self) -> Iterator[_Cause]:
        for question in self._capped("stuck", find_questions(self._view, None, LISTED_MAX + 1, is_open=True)):
            yield _Cause(question.thread_id, "question", question.seq, question.to)
        for thread in self._threads("stuck", ThreadFilter(in_review=True)):
            if submission := thread.conversation.in_review:
                yield _Cause(thread.id, "review", submission.seq, submission.to)

    def _blocks(self) -> Iterator[_Cause]:
        """A holder may repeat the report to keep the lease. Only the first gave a notice."""
        notices = latest_of_kinds(self._view, EVERYONE, ("blocked",), 0, LISTED_MAX)
        first_reports = {notice.thread_id: seq for seq, notice in reversed(notices)}
        for thread in self._threads("stuck", ThreadFilter(state="blocked")):
            if status := thread.status:
                yield _Cause(thread.id, "blocked", first_reports.get(thread.id, status.seq), note_seq=status.seq)

    def _strandings(self) -> Iterator[_Cause]:
        view = self._view
        for thread in filter(is_stranded, self._capped("stuck", troubled(view, LISTED_MAX + 1))):
            [awaited] = view.get_many(THREADS, dead_ends(thread)[:1])
            if act := view.get(WITHDRAWALS, str(awaited.posted_seq)) if awaited.shelved else awaited.status:
                yield _Cause(thread.id, "stranded", thread.posted_seq, by=act.by, since=max(act.at, thread.posted_at))

    def _lapses(self) -> Iterator[_Cause]:
        """Ready work whose holder vanished, and that nobody has taken over."""
        view = self._view
        lost = [each.notice for each in latest_of_kinds(view, EVERYONE, ("lease_lost",), 0, LISTED_MAX)]
        recorded = view.get_many(LEASES, [each.lease_id for each in lost if each.lease_id and each.thread_id])
        leases = [*overdue_leases(view, LISTED_MAX), *recorded]
        view.get_many(THREADS, [each for lease in leases for each in threads_of(lease.resources)])  # Loaded together.
        for lease in leases:
            for thread in view.get_many(THREADS, threads_of(lease.resources)):
                if thread.ready_at(view.now) and (thread.hold or thread.lapsed_from == lease.holder):
                    yield _Cause(thread.id, "lease_lost", lease.seq, by=lease.holder, since=lease.expiry(view.now))

    def _under_way(self) -> list[wire.UnderWay]:
        view, threads = self._view, self._threads("under_way", ThreadFilter(state="claimed"))
        leases = {it.id: it for it in view.get_many(LEASES, [each.hold.lease_id for each in threads if each.hold])}
        labels = labels_of(view, [each.id for each in threads])
        notes = self._notes([each.status.seq for each in leases.values() if each.status])
        return [
            wire.UnderWay(
                thread_id=thread.id,
                label=labels[thread.id],
                holder=lease.holder,
                since=to_datetime(lease.granted_at),
                seconds=self._seconds_since(lease.granted_at),
                note=notes.get(lease.status.seq) if lease.status else None,
            )
            for thread in threads
            if thread.hold and (lease := leases[thread.hold.lease_id])
        ]

    def _takeovers(self) -> list[wire.Takeover]:
        view, found = self._view, self._notices("takeovers", "taken_over")
        grants = view.entries(each.seq for each in found)
        leases = {it.id: it for it in view.get_many(LEASES, [each.notice.lease_id or "" for each in found])}
        labels = labels_of(view, [each.notice.thread_id for each in found if each.notice.thread_id])
        return [
            wire.Takeover(
                thread_id=notice.thread_id,
                label=labels[notice.thread_id] if notice.thread_id else listed(lost.resources),
                by=grants[seq].actor,
                previous_holder=lost.holder,
                end_reason=lost.end.reason,
                at=to_datetime(grants[seq].at),
            )
            for seq, notice in found
            if (lost := leases[notice.lease_id or ""]).end
        ]

    def _threads(self, section: str, wanted: ThreadFilter) -> list[Thread]:
        return self._capped(section, find_threads(self._view, wanted, None, LISTED_MAX + 1))

    def _notes(self, seqs: Sequence[int]) -> dict[int, str]:
        return {seq: one_line(note, _NOTE_WIDTH) for seq, note in notes_at(self._view, ANY_READER, seqs).items()}

    def _seconds_since(self, instant: Instant) -> float:
        return max(self._view.now.wall - instant, 0) / SECOND
