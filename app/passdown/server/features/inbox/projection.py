"""The notices of the workspace and of each participant."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import BigInteger, Column, LargeBinary, select

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases import projection as leases
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads.projection import THREADS
from passdown_domain.events import Event, Stamp
from passdown_domain.inbox.notices import NOTABLE, News, Notice, news_of, news_of_grant
from passdown_domain.leases.events import LeaseGranted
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

_decode = msgspec.json.Decoder(Notice).decode


class Stored(NamedTuple):
    seq: int
    notice: Notice


def stored_after(view: ReadView, recipient: str, after: int, limit: int) -> list[Stored]:
    c = notices.c
    query = select(c.seq, c.notice).where(c.workspace == view.workspace, c.recipient == recipient, c.seq > after)
    return _stored(view.execute(query.order_by(c.seq).limit(limit)))


def _stored(rows: Iterable[Any]) -> list[Stored]:
    return [Stored(row.seq, _decode(row.notice)) for row in rows]


PROJECTION = Projection("inbox", version=1, tables=[notices], reads=[leases.PROJECTION, threads.PROJECTION])


def _notable(uow: UnitOfWork, event: Event, stamp: Stamp) -> None:
    changes, thread = uow.changes(THREADS), None
    if isinstance(event, ThreadEvent):
        thread = next((old for old, _ in changes if old.id == event.thread_id), uow.need(THREADS, event.thread_id))
    _store(uow, news_of(event, stamp, thread, changes))


for _kind in NOTABLE:
    PROJECTION.on(_kind)(_notable)


@PROJECTION.on(LeaseGranted)
def _granted(uow: UnitOfWork, event: LeaseGranted, stamp: Stamp) -> None:
    _store(uow, news_of_grant(event, uow.need(LEASES, event.lease_id)))


def _store(uow: UnitOfWork, news: News | None) -> None:
    for recipient, notice in ({EVERYONE: news.notice} | news.told).items() if news else ():
        uow.insert(notices, recipient=recipient, seq=uow.seq, kind=notice.kind, notice=msgspec.json.encode(notice))
