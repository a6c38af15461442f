"""The routes of leases."""

from passdown.server.features.leases import commands as leases
from passdown.server.features.leases import queries as lease_views
from passdown.server.http.routing import get, post
from passdown_domain.identity.participants import ParticipantGone
from passdown_domain.leases.rules import LeaseHeld, LeaseLost, NoOffer, NotHolder
from passdown_domain.threads.rules import WrongState

_AS_HOLDER = (LeaseLost, NotHolder)

ROUTES = (
    post("/api/leases", leases.claim, (201,), (LeaseHeld, WrongState)),
    post("/api/leases/next", leases.claim_next, (201, 204)),
    get("/api/leases", lease_views.listed),
    get("/api/leases/{lease_id}", lease_views.get),
    post("/api/leases/{lease_id}/renew", leases.renew, refusals=_AS_HOLDER),
    post("/api/leases/{lease_id}/release", leases.release, refusals=_AS_HOLDER),
    post("/api/leases/{lease_id}/status", leases.report, refusals=_AS_HOLDER),
    post("/api/leases/{lease_id}/offer", leases.offer, refusals=(*_AS_HOLDER, ParticipantGone)),
    post("/api/leases/{lease_id}/accept", leases.accept, (201,), (LeaseLost, NoOffer)),
    post("/api/leases/{lease_id}/decline", leases.decline, refusals=(LeaseLost, NoOffer)),
    post("/api/leases/{lease_id}/revoke", leases.revoke, refusals=(LeaseLost,)),
)
