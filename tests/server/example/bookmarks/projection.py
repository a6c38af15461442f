"""The bookmarks, and for each participant how many events they caused, those from before this feature too."""

from msgspec import Struct

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.state_tables import StateTable
from passdown_domain.events import Event


class Bookmarked(Event, frozen=True, kw_only=True):
    TYPE = "bookmark.added"
    thread_id: str


class Shelf(Struct, frozen=True):
    name: str
    events: int = 0
    threads: tuple[str, ...] = ()


SHELVES = StateTable("shelves", Shelf, key=lambda shelf: shelf.name)
PROJECTION = Projection("bookmarks", version=1, tables=[SHELVES])


@PROJECTION.on(Event)
def _happened(uow, event, stamp):
    shelf = uow.get(SHELVES, stamp.actor) or Shelf(stamp.actor)
    added = (event.thread_id,) if isinstance(event, Bookmarked) else ()
    uow.put(SHELVES, Shelf(shelf.name, shelf.events + 1, shelf.threads + added))
