"""Notices as a reader may see them now, and a cursor over them."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.projection import EVERYONE, Stored, stored_after
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads.places import label
from passdown.server.features.threads.projection import QUESTIONS, THREADS
from passdown.server.runtime.visibility import Visible, visible_at
from passdown.wire import inbox as wire
from passdown_domain.access import SERVER, Caller
from passdown_domain.clock import to_datetime
from passdown_domain.conversation.events import CommentEvent, QuestionAsked, Remark, ThreadSubmitted
from passdown_domain.events import Event
from passdown_domain.ids import DIGITS
from passdown_domain.inbox.summaries import summary_of
from passdown_domain.leases.events import LeaseOffered
from passdown_domain.limits import limit
from passdown_domain.text import one_line
from passdown_domain.threads.events import Text
from passdown_domain.withdrawals import Note

TEXT_MAX = limit("notice_text_max_characters", 500)
_LABEL_WIDTH = 160

# A notice is passed on, to a chat or into an agent's context. So even an admin's holds no withdrawn text.
ANY_READER = Caller("", SERVER, "reader")


def wanted_after(
    view: ReadView, after: int, limit: int, participant: str | None, kinds: Sequence[str] | None
) -> tuple[list[Stored], int]:
    """Those of the next `limit` notices that are of these kinds, and the next cursor.

    With no `participant` they are the workspace's. There may be more if the cursor is below `view.seq`.
    """
    found = stored_after(view, participant or EVERYONE, after, limit)
    wanted = [each for each in found if not kinds or each.notice.is_of(kinds)]
    return wanted, found[-1].seq if len(found) == limit else view.seq


def present_notices(view: ReadView, some: Sequence[Stored], participant: str | None) -> list[wire.Notice]:
    labels = labels_of(view, [each.notice.thread_id for each in some if each.notice.thread_id])
    leases = {it.id: it for it in view.get_many(LEASES, filter(None, (each.notice.lease_id for each in some)))}
    seen = visible_at(view, ANY_READER, [each.seq for each in some])
    still_open = _still_open(view, some, seen)
    presented = []
    for seq, notice in some:
        entry, event = seen[seq].entry, seen[seq].data(Event)
        lease, remark = leases.get(notice.lease_id or ""), seen[seq].content(Remark)
        presented.append(
            wire.Notice(
                id=_id(view, seen[seq]),
                seq=seq,
                at=to_datetime(entry.at),
                kind=notice.kind,
                actor=entry.actor,
                summary=summary_of(notice, event, entry.actor, lease, participant),
                thread_id=notice.thread_id,
                label=labels[notice.thread_id] if notice.thread_id else listed(lease.resources if lease else ()),
                text=_text(seen[seq]),
                options=remark.options if remark else (),
                comment_id=event.comment_id if isinstance(event, CommentEvent) else None,
                lease_id=notice.lease_id,
                open=seq in still_open,
            )
        )
    return presented


def _still_open(view: ReadView, some: Sequence[Stored], seen: Mapping[int, Visible]) -> set[int]:
    """Of the questions, submissions and offers that these tell of, the `seq` of each that awaits a response."""
    events = {seq: seen[seq].data(Event) for seq, _ in some}
    questions = view.get_many(QUESTIONS, [it.comment_id for it in events.values() if isinstance(it, QuestionAsked)])
    threads = view.get_many(THREADS, [it.thread_id for it in events.values() if isinstance(it, ThreadSubmitted)])
    offers = {seq: it for seq, it in events.items() if isinstance(it, LeaseOffered)}
    return {
        *(each.seq for each in questions if each.open),
        *(submission.seq for each in threads if (submission := each.conversation.in_review)),
        *(seq for seq, it in offers.items() if view.need(LEASES, it.lease_id).is_offered_to(it.to, view.now)),
    }


def labels_of(view: ReadView, thread_ids: Sequence[str]) -> dict[str, str]:
    threads = view.get_many(THREADS, thread_ids)
    posts = visible_at(view, ANY_READER, [each.posted_seq for each in threads])
    return {each.id: label(posts[each.posted_seq]) for each in threads}


def listed(resources: Sequence[str]) -> str:
    return one_line(", ".join(resources), _LABEL_WIDTH)


def _id(view: ReadView, event: Visible) -> str:
    """After a restore a `seq` may be used again, but at another time."""
    return f"nt_{sha256(f'{view.workspace} {event.entry.seq} {event.entry.at}'.encode()).hexdigest()[:DIGITS]}"


def _text(event: Visible) -> str | None:
    said, note = event.content(Remark) or event.content(Text), event.content(Note)
    text = said.body if said else note.note if note else None
    return text if text is None or len(text) <= TEXT_MAX else f"{text[: TEXT_MAX - 1]}…"
