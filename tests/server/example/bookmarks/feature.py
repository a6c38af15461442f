"""A feature this small keeps its command and its route here."""

from litestar import post
from litestar.params import FromPath

from passdown.server.features.threads.queries import find_thread
from passdown.server.http.api import Context, api_router
from passdown.server.runtime.feature import Feature
from passdown.server.runtime.idempotency import Write
from passdown_domain.access import Right

from .projection import PROJECTION, SHELVES, Bookmarked, Shelf


@post("/api/threads/{thread_id:str}/bookmark", operation_id="bookmarks_add")
async def bookmark(context: Context, thread_id: FromPath[str]) -> Shelf:
    """Bookmark a thread."""

    def decide(uow):
        uow.emit(context.caller.name, Bookmarked(thread_id=find_thread(uow, thread_id).id))
        return uow.need(SHELVES, context.caller.name)

    return await context.write(Right.WORK, Write(("bookmarks.add", thread_id), decide, Shelf))


FEATURE = Feature(routes=[api_router("bookmarks", [bookmark])], projections=[PROJECTION])
