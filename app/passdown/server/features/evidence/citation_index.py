"""Which threads cite an observation, and which rest on invalidated evidence.

A change of version marks the citations of just two versions, the old and the new, so a page of such threads is one
range of an index however many threads there are.
"""

from msgspec import Struct
from sqlalchemy import BigInteger, Column, exists, select, update

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.evidence import projection as evidence
from passdown.server.features.evidence.projection import APPARATUS, OBSERVATIONS, boundaries
from passdown.server.features.threads import projection as threads
from passdown.server.features.threads.projection import THREADS
from passdown_domain.conversation.events import ThreadSubmitted
from passdown_domain.events import Stamp
from passdown_domain.evidence.apparatus import ApparatusChanged
from passdown_domain.evidence.contracts import standing
from passdown_domain.leases.events import StatusReported
from passdown_domain.leases.resources import threads_of
from passdown_domain.limits import limit
from passdown_domain.threads.events import ThreadPosted, ThreadReplied
from passdown_domain.threads.state import UNFINISHED, Thread

_CITERS_KEPT = limit("observation_citing_threads_kept", 20)


class Citers(Struct, frozen=True):
    """The threads that last cited an observation, the latest first, and whether there were `more` before them."""

    observation_id: str
    threads: tuple[str, ...] = ()
    more: bool = False


CITERS = StateTable("citers", Citers, key=lambda citers: citers.observation_id)

# `invalidated` repeats the thread's `posted_seq` while the citation is invalidated, and is otherwise null.
_citations = workspace_table(
    "citations",
    Column("apparatus_id", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("thread_id", Key, primary_key=True),
    Column("posted_seq", BigInteger, nullable=False),
    Column("invalidated", BigInteger, nullable=True),
    indexes={"invalidated": ("invalidated", "thread_id")},
)


def invalidated_threads(
    view: ReadView, apparatus_id: str | None, unfinished: bool, before: int | None, limit: int
) -> list[Thread]:
    """The newest first."""
    c, thread = _citations.c, THREADS.table.c
    query = select(c.invalidated, c.thread_id).where(
        c.workspace == view.workspace, c.invalidated < (view.seq + 1 if before is None else before)
    )
    # Appending '' keeps a planner on the index of invalidated citations, and on the key of threads.
    if apparatus_id is not None:
        query = query.where(c.apparatus_id.concat("") == apparatus_id)
    if unfinished:
        same = (thread.workspace == c.workspace) & (thread.key == c.thread_id)
        query = query.where(exists().where(same, thread.recorded.concat("").in_(UNFINISHED)))
    rows = view.execute(query.distinct().order_by(c.invalidated.desc(), c.thread_id.desc()).limit(limit))
    return view.get_many(THREADS, [row.thread_id for row in rows])


PROJECTION = Projection(
    "citations", version=3, tables=[_citations, CITERS], reads=[evidence.PROJECTION, threads.PROJECTION]
)


def _written(uow: UnitOfWork, event: ThreadPosted | ThreadReplied | ThreadSubmitted, stamp: Stamp) -> None:
    _cited(uow, event.thread_id, event.cites, stamp)


@PROJECTION.on(StatusReported)
def _reported(uow: UnitOfWork, event: StatusReported, stamp: Stamp) -> None:
    for thread_id in threads_of(event.resources) if event.cites else ():
        _cited(uow, thread_id, event.cites, stamp)


def _cited(uow: UnitOfWork, thread_id: str, cites: tuple[str, ...], stamp: Stamp) -> None:
    known = {each.observation_id: each for each in uow.get_many(CITERS, cites)}
    for before in (known.get(cite) or Citers(cite) for cite in cites):
        latest = tuple(dict.fromkeys((thread_id, *before.threads)))
        uow.put(CITERS, Citers(before.observation_id, latest[:_CITERS_KEPT], before.more or len(latest) > _CITERS_KEPT))
    origins = [each.origin for each in uow.get_many(OBSERVATIONS, cites) if each.outcome is None]
    for apparatus_id, version in {(origin.apparatus_id, origin.version) for origin in origins}:
        apparatus = uow.need(APPARATUS, apparatus_id)
        stands = standing(apparatus.contract, version, apparatus.version)
        if stands != "uncertified":
            posted_seq = uow.need(THREADS, thread_id).posted_seq
            uow.insert(
                _citations,
                apparatus_id=apparatus_id,
                version=version,
                seq=stamp.seq,
                thread_id=thread_id,
                posted_seq=posted_seq,
                invalidated=posted_seq if stands == "invalidated" else None,
            )


PROJECTION.on(ThreadPosted)(_written)
PROJECTION.on(ThreadReplied)(_written)
PROJECTION.on(ThreadSubmitted)(_written)


@PROJECTION.on(ApparatusChanged)
def _changed(uow: UnitOfWork, event: ApparatusChanged, stamp: Stamp) -> None:
    apparatus, c = uow.need(APPARATUS, event.apparatus_id), _citations.c
    [before] = boundaries(uow, apparatus.id, stamp.seq, 1, descending=True)
    if before.version == event.certified_version:
        return
    own = update(_citations).where(c.workspace == uow.workspace, c.apparatus_id == apparatus.id)
    for version in (before.version, event.certified_version):
        invalidated = standing(apparatus.contract, version, event.certified_version) == "invalidated"
        uow.execute(own.where(c.version == version).values(invalidated=c.posted_seq if invalidated else None))
