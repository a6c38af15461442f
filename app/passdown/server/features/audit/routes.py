"""The routes of the log."""

from passdown.server.features.audit import _ids as prefixes
from passdown.server.features.audit import commands as withdrawals
from passdown.server.features.audit import queries as events
from passdown.server.http.routing import get, post
from passdown_domain.withdrawals import NotWithdrawable

ROUTES = (
    get("/api/events", events.listed),
    get("/api/ids", prefixes.listed),
    post("/api/events/{seq}/withdraw", withdrawals.withdraw_event, refusals=(NotWithdrawable,)),
)
