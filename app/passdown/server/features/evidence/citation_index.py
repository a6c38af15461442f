"""Which threads rest on invalidated evidence.

A change of version marks the citations of just two versions, the old and the new, so a page of such threads is one
range of an index however many threads there are.
"""

from sqlalchemy import BigInteger, Column, exists, select, update

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown.server.features.evidence._observations import OBSERVATIONS
from passdown.server.features.evidence.projection import APPARATUS
from passdown.server.features.threads.projection import THREADS
from passdown_domain.events import Stamp
from passdown_domain.evidence.apparatus import ApparatusChanged
from passdown_domain.evidence.contracts import standing
from passdown_domain.threads.events import ThreadPosted, ThreadReplied
from passdown_domain.threads.state import Thread

# `invalidated` repeats the thread's `posted_seq` while the citation is invalidated, and is otherwise null.
_citations = workspace_table(
    "citations",
    Column("apparatus_id", Key, primary_key=True),
    Column("version", Key, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("thread_id", Key, nullable=False),
    Column("posted_seq", BigInteger, nullable=False),
    Column("invalidated", BigInteger, nullable=True),
    indexes={"invalidated": ("invalidated", "thread_id")},
)
_UNFINISHED = ("open", "claimed", "blocked")


def invalidated_threads(
    snapshot: Snapshot, apparatus_id: str | None, unfinished: bool, before: int | None, limit: int
) -> list[Thread]:
    """The newest first."""
    c, threads = _citations.c, THREADS.table.c
    query = select(c.invalidated, c.thread_id).where(
        c.workspace == snapshot.workspace, c.invalidated < (snapshot.seq + 1 if before is None else before)
    )
    # Appending '' keeps a planner on the index of invalidated citations, and on the key of threads.
    if apparatus_id is not None:
        query = query.where(c.apparatus_id.concat("") == apparatus_id)
    if unfinished:
        same = (threads.workspace == c.workspace) & (threads.key == c.thread_id)
        query = query.where(exists().where(same, threads.recorded.concat("").in_(_UNFINISHED)))
    rows = snapshot.execute(query.distinct().order_by(c.invalidated.desc(), c.thread_id.desc()).limit(limit))
    return snapshot.get_many(THREADS, [row.thread_id for row in rows])


projection = Projection()


def _cited(ledger: Ledger, event: ThreadPosted | ThreadReplied, stamp: Stamp) -> None:
    origins = [each.origin for each in ledger.get_many(OBSERVATIONS, event.cites)]
    for apparatus_id, version in {(origin.apparatus_id, origin.version) for origin in origins}:
        apparatus = ledger.need(APPARATUS, apparatus_id)
        stands = standing(apparatus.contract, version, apparatus.version)
        if stands != "uncertified":
            posted_seq = ledger.need(THREADS, event.thread_id).posted_seq
            ledger.insert(
                _citations,
                apparatus_id=apparatus_id,
                version=version,
                seq=stamp.seq,
                thread_id=event.thread_id,
                posted_seq=posted_seq,
                invalidated=posted_seq if stands == "invalidated" else None,
            )


projection.on(ThreadPosted)(_cited)
projection.on(ThreadReplied)(_cited)


@projection.on(ApparatusChanged)
def _changing(ledger: Ledger, event: ApparatusChanged, stamp: Stamp) -> None:
    """This runs while the apparatus still has its old version."""
    apparatus, c = ledger.need(APPARATUS, event.apparatus_id), _citations.c
    if apparatus.version == event.certified_version:
        return
    own = update(_citations).where(c.workspace == ledger.workspace, c.apparatus_id == apparatus.id)
    for version in (apparatus.version, event.certified_version):
        invalidated = standing(apparatus.contract, version, event.certified_version) == "invalidated"
        ledger.execute(own.where(c.version == version).values(invalidated=c.posted_seq if invalidated else None))
