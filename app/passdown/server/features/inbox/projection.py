"""The notices of the workspace and of each participant, and how far each has read."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    BigInteger,
    Column,
    Executable,
    LargeBinary,
    Select,
    bindparam,
    func,
    literal,
    select,
    tuple_,
    union_all,
)

from passdown.server.eventstore.projections import UPGRADES, Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases.projection import LEASES, SLOTS
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads.projection import THREADS
from passdown_domain.events import Event, Stamp
from passdown_domain.inbox.notices import NOTABLE, Kind, News, Notice, news_of, news_of_grant
from passdown_domain.inbox.reading import FIRST_FORMAT, InboxAcknowledged, read_through
from passdown_domain.leases.events import LeaseGranted
from passdown_domain.leases.state import slot_keys
from passdown_domain.threads.events import ThreadEvent

EVERYONE = ""  # Stands for the workspace among the recipients. No participant has this name.

notices = workspace_table(
    "notices",
    Column("recipient", Key, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("kind", Key, nullable=False),
    Column("notice", LargeBinary, nullable=False),
    indexes={"kind": ("recipient", "kind", "seq")},
)
ACKNOWLEDGED = StateTable("acknowledgements", InboxAcknowledged, key=lambda each: each.name)

_decode = msgspec.json.Decoder(Notice).decode


class Stored(NamedTuple):
    seq: int
    notice: Notice


def stored_after(view: ReadView, recipient: str, after: int, limit: int, but: Collection[Kind] = ()) -> list[Stored]:
    return _stored(view.execute(_after(view, recipient, after, but).order_by(notices.c.seq).limit(limit)))


def stored_at(view: ReadView, recipient: str, seqs: Collection[int]) -> list[Stored]:
    query = _after(view, recipient, 0).where(notices.c.seq.in_(seqs)).order_by(notices.c.seq)
    return _stored(view.execute(query)) if seqs else []


def latest(view: ReadView, recipient: str, after: int, limit: int) -> list[Stored]:
    return _stored(view.execute(_after(view, recipient, after).order_by(notices.c.seq.desc()).limit(limit)))


def count_after(view: ReadView, recipient: str, after: int, most: int, but: Collection[Kind] = ()) -> int:
    some = _after(view, recipient, after, but).with_only_columns(notices.c.seq).order_by(notices.c.seq).limit(most)
    return int(view.execute(select(func.count()).select_from(some.subquery())).scalar_one())


def latest_of_kinds(view: ReadView, recipient: str, kinds: tuple[Kind, ...], after: int, each: int) -> list[Stored]:
    """The last few of each kind, and the newest of all first."""
    bounds = {"workspace": view.workspace, "recipient": recipient, "after": after, "through": view.seq, "each": each}
    return sorted(_stored(view.execute(_latest_of_kinds(kinds), bounds)), key=lambda it: -it.seq)


@cache
def _latest_of_kinds(kinds: tuple[Kind, ...]) -> Executable:
    """Only the index of kinds has the order that each part asks for, so no planner takes another."""
    c = notices.c
    mine = select(c.seq, c.notice).where(c.workspace == bindparam("workspace"), c.recipient == bindparam("recipient"))
    parts = (
        mine.where(c.kind >= kind, tuple_(c.kind, c.seq) <= tuple_(literal(kind), bindparam("through")))
        .order_by(c.kind.desc(), c.seq.desc())
        .limit(bindparam("each"))
        .subquery()
        for kind in kinds
    )
    return union_all(*(select(part).where(part.c.seq > bindparam("after")) for part in parts))


def _after(view: ReadView, recipient: str, after: int, but: Collection[Kind] = ()) -> Select[*tuple[Any, ...]]:
    c = notices.c
    query = select(c.seq, c.notice).where(c.workspace == view.workspace, c.recipient == recipient, c.seq > after)
    return query.where(c.kind.not_in(but)) if but else query


def read_position(view: ReadView, name: str) -> int:
    """The `seq` after which a participant's notices are unread."""
    view.prefetch([(ACKNOWLEDGED, name), (UPGRADES, str(FIRST_FORMAT))])
    return read_through(view.get(ACKNOWLEDGED, name), view.get(UPGRADES, str(FIRST_FORMAT)), view.seq)


def _stored(rows: Iterable[Any]) -> list[Stored]:
    return [Stored(row.seq, _decode(row.notice)) for row in rows]


PROJECTION = Projection(
    "inbox", version=3, tables=[notices, ACKNOWLEDGED], reads=[leases.PROJECTION, threads.PROJECTION]
)


def _notable(uow: UnitOfWork, event: Event, stamp: Stamp) -> None:
    changes, thread = uow.changes(THREADS), None
    if isinstance(event, ThreadEvent):
        thread = next((old for old, _ in changes if old.id == event.thread_id), uow.need(THREADS, event.thread_id))
    _store(uow, news_of(event, stamp, thread, changes))


for _kind in NOTABLE:
    PROJECTION.on(_kind)(_notable)


@PROJECTION.on(LeaseGranted)
def _granted(uow: UnitOfWork, event: LeaseGranted, stamp: Stamp) -> None:
    if event.previous_id or event.also_previous_id:
        slots = uow.get_many(SLOTS, slot_keys(event.resources, event.repository))
        last_ids = dict.fromkeys((event.previous_id, event.also_previous_id, *(slot.last_id for slot in slots)))
        _store(uow, news_of_grant(event, uow.get_many(LEASES, filter(None, last_ids)), slots))


@PROJECTION.on(InboxAcknowledged)
def _acknowledged(uow: UnitOfWork, event: InboxAcknowledged, stamp: Stamp) -> None:
    uow.put(ACKNOWLEDGED, event)


def _store(uow: UnitOfWork, news: News | None) -> None:
    for recipient, notice in ({EVERYONE: news.notice} | news.told).items() if news else ():
        uow.insert(notices, recipient=recipient, seq=uow.seq, kind=notice.kind, notice=msgspec.json.encode(notice))
