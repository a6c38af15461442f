"""Reading the inbox, and waiting for it."""

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.inbox.notices import present_notices
from passdown.server.features.inbox.projection import read_position, stored_after
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.long_polls import read_until
from passdown.wire import inbox as wire
from passdown.wire.common import Page
from passdown_domain.errors import invalid


async def list_inbox(context: RequestContext, query: wire.InboxQuery) -> Page[wire.Notice]:
    name = context.caller.name

    def read(view: ReadView) -> Page[wire.Notice]:
        if query.after and query.after > view.seq:
            raise invalid("after", f"is past the log's last event, {view.seq}, so it is from another history.")
        after = paging.position_of(view, query.cursor) or query.after
        found = stored_after(view, name, read_position(view, name) if after is None else after, query.limit + 1)
        return paging.page(view, found, query.limit, lambda it: it.seq, lambda some: present_notices(view, some, name))

    return await read_until(context, read, lambda page: bool(page.items), query.wait_seconds)
