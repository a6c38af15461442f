"""Turning items into threads, in steps that can be interrupted and repeated.

An item takes several writes, and agents may be waiting on `next` meanwhile. So it is posted with the date `PARKED`,
which keeps it from being offered, and its last write replaces that date. A thread that still has it is one to go on
with. Any other is the workspace's own by now, and stays as it is.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from typing import TypeAlias, get_args

from msgspec import UNSET, Struct, UnsetType

from passdown.client.clients import Client
from passdown.importing.edges import Edges, edges_of
from passdown.importing.items import Export, Item, Kind, Notice, State
from passdown.importing.posts import Post, origin, post_of
from passdown.importing.repeating import Past, changes, comments_brought, new_edges, past_of
from passdown.wire.threads import Thread
from passdown_domain.clock import parse_time
from passdown_domain.errors import Conflict, Forbidden, Invalid, Refusal, TooManyRequests, Unauthenticated, Unavailable
from passdown_domain.planning.rules import SourceExists
from passdown_domain.text import one_line
from passdown_domain.threads.rules import WrongState
from passdown_domain.threads.state import FINISHED

PARKED = datetime(9000, 1, 1, tzinfo=UTC)
_REASON_CHARACTERS = 500

Progress: TypeAlias = Callable[[int, int], None]


class Report(Struct, frozen=True, kw_only=True):
    """`added` counts the new threads by state, and `known` the items that had one. `threads` is by source id."""

    tracker: str
    dry_run: bool
    added: dict[State, int]
    known: int
    threads: dict[str, str]
    notices: list[Notice]


class Move:
    """Call `survey`, and then `write` unless it is a dry run."""

    def __init__(self, client: Client, export: Export) -> None:
        self._client, self._export = client, export
        self._notices = list(export.notices)
        self._items: list[Item] = []
        self._new: dict[str, Post] = {}
        self._comments: dict[str, dict[str, str]] = {}
        self._threads: dict[str, Thread] = {}
        self._ids: dict[str, str] = {}
        self._edges: dict[str, Edges] = {}
        self._changed: set[str] = set()
        self._stopped: set[str] = set()
        self._clashes: list[str] = []
        self._written = False

    def survey(self, progress: Progress) -> None:
        """Decide what each item needs, with reads alone."""
        items = sorted(self._export.items, key=_age)  # Threads keep the order of their ages, which `next` goes by.
        for done, item in enumerate(items):
            progress(done, len(items))
            with self._reporting("left_out", item):
                self._survey(item)
                self._items.append(item)
        if self._clashes and not self._threads:
            raise Conflict(
                f"Other threads have this backlog's ids, such as {self._clashes[0]}, so it seems to be another "
                "project's. Nothing was added. Give its ids a start of their own, as with --id-prefix shop/"
            )
        named = {target for item in self._items for target in (*item.after, item.parent) if target}
        for source_id in sorted(named - {item.id for item in items}):
            if self._export.partial and (thread := self._thread_from(source_id)):
                self._threads[source_id] = thread
        self._ids = {source_id: thread.id for source_id, thread in self._threads.items()}
        self._edges = edges_of(self._items, self._export, self._ids.keys() | self._new.keys())
        self._note_new_edges()

    def write(self, progress: Progress) -> None:
        self._written = True
        new = [item for item in self._items if item.id in self._new]
        commented = [item for item in self._items if self._comments.get(item.id)]
        steps, total = count(), len(new) + len(commented) + 2 * len(self._arrivals())

        def each(step: Callable[[Item], None], items: Sequence[Item], refused: Kind) -> None:
            for item in items:
                progress(next(steps), total)
                if item.id not in self._stopped:
                    with self._reporting(refused, item):
                        step(item)

        each(self._post, new, "left_out")
        if any(item.id not in self._ids for item in new):  # The server refused some.
            self._edges = edges_of(self._items, self._export, self._ids)
        each(self._comment, commented, "parked")
        arriving = self._arrivals()  # Another run may have finished some.
        each(self._set_state, arriving, "parked")
        for item in self._items:
            if not self._arriving(item.id):
                with self._reporting("note", item):
                    self._link_to_arrivals(item)
        # Children first, or a parent would be ready until the first of them came.
        each(self._finish, sorted(arriving, key=lambda item: -self._edges[item.id].depth), "parked")

    def report(self) -> Report:
        dry_run = not self._written
        new = [item for item in self._items if item.id in self._new and (dry_run or item.id in self._ids)]
        counts = Counter(item.state for item in new)
        return Report(
            tracker=self._export.tracker,
            dry_run=dry_run,
            added={state: counts[state] for state in get_args(State)},
            known=sum(item.id not in self._new for item in self._items),
            threads={item.id: self._ids[item.id] for item in self._items if item.id in self._ids},
            notices=list(dict.fromkeys([*self._notices, *self._edge_notices()])),
        )

    def _survey(self, item: Item) -> None:
        tracker = self._export.tracker
        post = post_of(item, tracker)
        if not (thread := self._thread_from(item.id)):
            self._new[item.id], self._comments[item.id] = post, post.comments
            if len(post.keywords) < len(set(item.labels)):
                self._note(item, "Some of its labels are too many or too long for keywords, and are only in its text.")
            return
        body = None if thread.withdrawn else thread.post.body
        if body and thread.title != post.title and not (item.created and origin(item, tracker) in body):
            self._clashes.append(item.id)
            raise Conflict(f"Thread {thread.id} has this id and is about something else. Renumber it, and repeat.")
        self._threads[item.id] = thread
        if body:
            self._changed.update([item.id] if body != post.body else [])
            for change in changes(self._client, tracker, item, post, thread):
                self._note(item, change)
            self._survey_comments(item, post, thread)
        if item.finished and thread.state not in FINISHED and thread.not_before != PARKED:
            self._note(item, f"It is finished in {tracker} and not here. To agree: passdown close {thread.id}")

    def _survey_comments(self, item: Item, post: Post, thread: Thread) -> None:
        brought = comments_brought(self._client, thread) if post.comments else set()
        self._comments[item.id] = {key: body for key, body in post.comments.items() if key not in brought}
        if self._comments[item.id] and thread.not_before != PARKED:
            self._note(item, f"It has new comments in {self._export.tracker}, which its thread gets too.")

    def _note_new_edges(self) -> None:
        """Those between two threads that are the workspace's own by now are only reported."""
        settled = {source_id: thread_id for source_id, thread_id in self._ids.items() if not self._arriving(source_id)}
        for item in self._items:
            if item.id not in settled or (thread := self._threads[item.id]).state in FINISHED:
                continue
            edges = self._edges[item.id]
            for change in new_edges(self._client, self._export.tracker, edges, thread, settled):
                self._note(item, change)
            if edges.held and edges.lost and item.id in self._changed:
                self._note(item, f"{' '.join(edges.lost)} Its thread does not wait for that.")

    def _thread_from(self, source_id: str) -> Thread | None:
        found = self._client.threads(source_id=source_id, limit=1).items
        return self._client.thread(found[0].id, limit=1) if found else None

    def _past(self, item: Item) -> Past:
        return Past() if item.id in self._new else past_of(self._client, self._ids[item.id])

    def _arriving(self, source_id: str) -> bool:
        return source_id in self._new or self._threads[source_id].not_before == PARKED

    def _arrivals(self) -> list[Item]:
        return [item for item in self._items if self._arriving(item.id)]

    def _post(self, item: Item) -> None:
        post = self._new[item.id]
        try:
            self._ids[item.id] = self._client.add(
                post.title,
                post.body,
                priority=item.priority,
                keywords=post.keywords,
                artifact=self._client.publish(post.artifact).sha256 if post.artifact else None,
                not_before=PARKED.isoformat(),
                source_id=item.id,
            ).id
        except SourceExists as error:  # Another run has added it since the survey.
            self._ids[item.id], self._threads[item.id] = error.thread_id, self._client.thread(error.thread_id, limit=1)
            del self._new[item.id]

    def _comment(self, item: Item) -> None:
        for source_id, body in self._comments[item.id].items():
            self._client.comment(self._ids[item.id], body, source_id=source_id)

    def _set_state(self, item: Item) -> None:
        thread_id, reason = self._ids[item.id], one_line(item.reason, _REASON_CHARACTERS)
        thread = self._threads.get(item.id)
        if item.state == "open" or (thread and thread.state in FINISHED):
            return
        if (past := self._past(item)).reopened:
            return
        if item.state != "blocked":
            with suppress(WrongState):  # Someone has just closed it.
                self._client.close_thread(thread_id, item.state, reason)
        else:
            self._block(thread_id, f"{reason} Claim it to go on, or reopen it for `next` to offer.", past)

    def _block(self, thread_id: str, note: str, past: Past) -> None:
        """Only a holder can report work as blocked. The name tells an interrupted run's lease from a worker's."""
        mark = f"name:moving-in/{thread_id}"
        lease = self._client.thread(thread_id, limit=1).lease
        if not (lease and mark in lease.resources):
            if past.reported:
                return
            lease = self._client.claim([f"thread:{thread_id}", mark])
        if not lease.status:
            self._client.status(lease, "blocked", note)
        self._client.release(lease)

    def _link_to_arrivals(self, item: Item) -> None:
        """An item that came earlier gets the edges that had no other end at the time."""
        edges, thread = self._edges[item.id], self._threads[item.id]
        arrivals = (self._ids[each] for each in edges.after if each in self._ids and self._arriving(each))
        after = [each for each in arrivals if each not in thread.after]
        adopted = edges.parent and self._arriving(edges.parent) and not thread.parent
        parent = self._ids.get(edges.parent or "") if adopted else None
        if after or parent:
            self._plan(item, after, parent, UNSET)

    def _finish(self, item: Item) -> None:
        edges = self._edges[item.id]
        after = [self._ids[each] for each in edges.after]
        self._plan(item, after, self._ids.get(edges.parent or ""), UNSET if edges.held else _date(item))

    def _plan(self, item: Item, after: list[str], parent: str | None, date: str | UnsetType | None) -> None:
        """An edge is given once, so one that was removed here stays away."""
        past = self._past(item)
        self._client.plan(
            self._ids[item.id],
            add_after=[each for each in after if each not in past.after],
            parent=parent if parent and not past.parents else UNSET,
            not_before=date,
        )

    def _edge_notices(self) -> Iterator[Notice]:
        abandoned = {item.id for item in self._items if item.state == "abandoned"}
        for item in self._arrivals():
            if item.id in self._stopped:
                continue
            edges, thread_id = self._edges[item.id], self._ids.get(item.id, "THREAD")
            lost, absent = " ".join(edges.lost), [f"Its child {each} was left out." for each in edges.absent]
            if edges.held:
                unpark = f"--not-before {date}" if (date := _date(item)) else "--no-not-before"
                remedy = f"Correct the source and run this again, or do without: passdown plan {thread_id} {unpark}"
                yield Notice("parked", item.id, " ".join([*edges.lost, *absent, remedy]))
            else:
                if lost:
                    yield Notice("note", item.id, f"{lost} That holds nothing back, so only its text says so.")
                if absent:
                    yield Notice("note", item.id, f"{' '.join(absent)} Until that comes, it waits only for the others.")
            for target in abandoned.intersection(() if item.finished else edges.after):
                remedy = f"passdown plan {thread_id} --not-after {self._ids.get(target, 'THREAD')}"
                yield Notice("note", item.id, f"It waits on {target}, which was abandoned. To do without: {remedy}")

    def _note(self, item: Item, detail: str) -> None:
        self._notices.append(Notice("note", item.id, detail))

    @contextmanager
    def _reporting(self, kind: Kind, item: Item) -> Iterator[None]:
        """A refusal of one item stops that item. One that would meet every item stops the run."""
        try:
            yield
        except (Unauthenticated, Forbidden, TooManyRequests, Unavailable):
            raise
        except Refusal as refusal:
            self._notices.append(Notice(kind, item.id, refusal.detail))
            self._stopped.add(item.id)


def _date(item: Item) -> str | None:
    """With an offset, so that the command line reads it as the server does."""
    date = item.not_before
    return date.replace(tzinfo=date.tzinfo or UTC).isoformat() if date else None


def _age(item: Item) -> float:
    try:
        return parse_time(item.created, "created")
    except Invalid:
        return float("inf")
