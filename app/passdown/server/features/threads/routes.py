"""The routes of posts, replies and threads."""

from passdown.server.features.audit import commands as withdrawals
from passdown.server.features.threads import commands as threads
from passdown.server.features.threads import queries as thread_views
from passdown.server.http.routing import get, post
from passdown_domain.leases.rules import LeaseHeld, LeaseLost, NotHolder
from passdown_domain.rubric.verdict import FixtureRepost, RubricRejected
from passdown_domain.threads.rules import WrongState
from passdown_domain.withdrawals import NotWithdrawable

_JUDGED = (RubricRejected, FixtureRepost)

ROUTES = (
    post("/api/topics/{topic}/posts", threads.post, (201,), (*_JUDGED, LeaseHeld, WrongState)),
    get("/api/threads", thread_views.listed),
    get("/api/threads/{thread_id}", thread_views.get),
    post("/api/threads/{thread_id}/replies", threads.reply, (201,), (*_JUDGED, LeaseLost, NotHolder)),
    post("/api/threads/{thread_id}/close", threads.close, refusals=(LeaseHeld, WrongState)),
    post("/api/threads/{thread_id}/reopen", threads.reopen, refusals=(LeaseHeld, WrongState)),
    post("/api/threads/{thread_id}/withdraw", withdrawals.withdraw_post, refusals=(NotWithdrawable,)),
    post("/api/replies/{reply_id}/withdraw", withdrawals.withdraw_reply, refusals=(NotWithdrawable,)),
)
