"""The routes of audit."""

from passdown.server.features.audit import feed, holder
from passdown.server.features.audit.streams import EVENT_STREAM, stream
from passdown.server.http.routing import get
from passdown_domain.errors import HistoryChanged, NotFound

ROUTES = (
    get(
        "/api/events/stream",
        feed.subscribe,
        status=(200, 204),
        refusals=(HistoryChanged,),
        media_type=EVENT_STREAM,
        headers={"Last-Event-ID": "last_event_id"},
        respond=stream,
    ),
    get("/api/audit/holder", holder.find, refusals=(NotFound,)),
)
