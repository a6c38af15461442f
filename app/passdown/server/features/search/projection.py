"""The index that finds posts, replies, comments and artifacts by their words. A withdrawal removes a text's terms."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import BigInteger, Column, LargeBinary, Text, bindparam, delete, select

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView, chunks
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.tables import Key, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.artifacts.discovery import described, searchable
from passdown_domain.artifacts.format import ATTACHED_NOTE
from passdown_domain.artifacts.orientation import read_source
from passdown_domain.artifacts.published import ArtifactPublished
from passdown_domain.conversation.events import CommentEvent
from passdown_domain.events import Stamp
from passdown_domain.limits import limit
from passdown_domain.search import index as layout
from passdown_domain.search.index import Extent, Unsealed
from passdown_domain.search.ranking import Holders
from passdown_domain.threads.events import ThreadPlanned, ThreadPosted, ThreadReplied
from passdown_domain.withdrawals import ContentWithdrawn

_LONGER_FORMS_MAX = limit("search_longer_forms_max_postings", 1000)
_TERMS_SOUGHT_SINGLY = 16

_ONLY = "extent"
EXTENT = StateTable("search_extent", Extent, key=lambda _: _ONLY)
documents = workspace_table(
    "search_documents",
    Column("number", BigInteger, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("block", BigInteger, nullable=False),
    Column("owner", Key, nullable=False),
    Column("terms", Text, nullable=False),
    indexes={"event": ("seq",)},
)
postings = workspace_table(
    "search_postings",
    Column("term", Key, primary_key=True),
    Column("block", BigInteger, primary_key=True),
    Column("holders", LargeBinary, nullable=False),
)

_OWN_DOCUMENTS = documents.c.workspace == bindparam("workspace")
# The upper bound keeps a rebuild on PostgreSQL from passing all the later rows, which it has deleted.
_FROM_NUMBER = select(documents.c.number, documents.c.terms).where(
    _OWN_DOCUMENTS, documents.c.number >= bindparam("first"), documents.c.number < bindparam("end")
)
_NUMBERED = select(documents.c.number, documents.c.owner).where(
    _OWN_DOCUMENTS, documents.c.number.in_(bindparam("numbers", expanding=True))
)
_POSTINGS = select(postings.c.term, postings.c.block, postings.c.holders).where(
    postings.c.workspace == bindparam("workspace")
)
_OF_TERMS = _POSTINGS.where(postings.c.term.in_(bindparam("keys", expanding=True)))
_OF_LONGER = (
    _POSTINGS.where(postings.c.term > bindparam("low"), postings.c.term < bindparam("high"))
    .order_by(postings.c.term, postings.c.block)
    .limit(_LONGER_FORMS_MAX)
)


class Index:
    """The index as one query sees it."""

    def __init__(self, view: ReadView) -> None:
        self._view, self._own = view, {"workspace": view.workspace}
        self.extent = _extent(view)
        self._unsealed = Unsealed(_unsealed(view, self.extent))

    def holders(self, terms: Collection[str], starts: Collection[str]) -> Holders:
        """The holders of these terms, and of longer ones with these starts."""
        run = self._view.execute
        rows: list[Any] = []
        for keys in chunks(map(layout.key_of, terms)):
            rows += run(_OF_TERMS, self._own | {"keys": keys}).all()
        for key in map(layout.key_of, starts):
            rows += run(_OF_LONGER, self._own | {"low": key, "high": f"{key}\U0010ffff"}).all()
        found = layout.sealed_holders(rows, self.extent)
        present = self._unsealed.vocabulary.intersection(terms) if len(terms) > _TERMS_SOUGHT_SINGLY else terms
        whole = [f"{term}\t" for term in present if not term.startswith(tuple(starts))]
        for place, members in self._unsealed.holders([*whole, *starts]).items():
            found[place] = found.get(place, 0) | members
        return found

    def owners(self, numbers: Iterable[int]) -> dict[int, str]:
        """The thread's id or the artifact's digest for each document that is not withdrawn."""
        rows = self._view.execute(_NUMBERED, self._own | {"numbers": list(numbers)})
        return {row.number: row.owner for row in rows}


def _extent(view: ReadView) -> Extent:
    return view.get(EXTENT, _ONLY) or Extent()


def _unsealed(view: ReadView, extent: Extent) -> list[Any]:
    span = {"workspace": view.workspace, "first": extent.block, "end": extent.next_number}
    return list(view.execute(_FROM_NUMBER, span).all())


PROJECTION = Projection("search", version=3, tables=[EXTENT, documents, postings])


@PROJECTION.on(ThreadPosted)
def _posted(uow: UnitOfWork, event: ThreadPosted, stamp: Stamp) -> None:
    text = event.content
    fields = {"title": text.title or "", "keywords": " ".join(text.keywords), "body": text.body}
    _add(uow, stamp.seq, event.thread_id, fields)


@PROJECTION.on(ThreadPlanned)
def _planned(uow: UnitOfWork, event: ThreadPlanned, stamp: Stamp) -> None:
    if event.content and event.content.keywords:
        _add(uow, stamp.seq, event.thread_id, {"keywords": " ".join(event.content.keywords)})


@PROJECTION.on(ThreadReplied)
def _replied(uow: UnitOfWork, event: ThreadReplied, stamp: Stamp) -> None:
    _add(uow, stamp.seq, event.thread_id, {"reply": event.content.body})


@PROJECTION.on(CommentEvent)
def _commented(uow: UnitOfWork, event: CommentEvent, stamp: Stamp) -> None:
    if remark := event.content:
        _add(uow, stamp.seq, event.thread_id, {"comment": "\n".join([remark.body, *remark.options])})


@PROJECTION.on(ArtifactPublished)
def _published(uow: UnitOfWork, event: ArtifactPublished, stamp: Stamp) -> None:
    source = read_source(event.content.file, "The artifact")
    text = {"body": source.body} if ATTACHED_NOTE in source.header.freshness else {}
    _add(uow, stamp.seq, event.content.sha256, searchable(described(source)) | text)


def _add(uow: UnitOfWork, seq: int, owner: str, fields: Mapping[str, str]) -> None:
    extent, listed = _extent(uow), layout.listed_terms(fields)
    grown = extent.with_document(listed)
    if grown.overfull:
        for key, holders in layout.postings(extent.block, _unsealed(uow, extent)).items():
            uow.insert(postings, term=key, block=extent.block, holders=holders)
        extent = extent.sealed()
        grown = extent.with_document(listed)
    uow.insert(documents, number=extent.next_number, seq=seq, block=extent.block, owner=owner, terms=listed)
    uow.put(EXTENT, grown)


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    this = (documents.c.workspace == uow.workspace, documents.c.seq == event.seq)
    if document := uow.execute(select(documents).where(*this)).first():
        uow.execute(delete(documents).where(*this))
        uow.put(EXTENT, _extent(uow).without_document())
        in_block = (postings.c.workspace == uow.workspace, postings.c.block == document.block)
        for keys in chunks(layout.postings(document.block, [(document.number, document.terms)])):
            these = (*in_block, postings.c.term.in_(keys))
            before = uow.execute(select(postings.c.term, postings.c.holders).where(*these)).all()
            uow.execute(delete(postings).where(*these))
            for row in before:
                if rest := layout.posting_without(row.holders, document.number - document.block):
                    uow.insert(postings, term=row.term, block=document.block, holders=rest)
