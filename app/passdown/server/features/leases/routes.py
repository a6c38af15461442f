"""The routes of leases."""

from litestar import get, post
from litestar.params import FromPath

from passdown.server.features.leases import commands, queries, renewing
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Empty, Page, Past
from passdown.wire.leases import Lease, LeaseQuery, NewLease, NewStatus, Offer, Renewal, Renewals, Renewed, Revocation
from passdown_domain.conversation.requirements import EvidenceRequired, ReviewRequired
from passdown_domain.identity.participants import ParticipantGone
from passdown_domain.leases.budget import TooBroad
from passdown_domain.leases.rules import LeaseHeld, LeaseLost, NoOffer, NotHolder
from passdown_domain.planning.readiness import UnfinishedWork
from passdown_domain.threads.rules import WrongState


@post("/api/leases", operation_id="leases_claim", status_code=201, refusals=[LeaseHeld, WrongState, TooBroad])
async def claim_lease(context: Context, payload: Decoded[NewLease]) -> Lease:
    """Take a lease on all of the resources, or on none. With `wait_seconds`, wait for them to come free."""
    return await commands.claim_lease(context, payload)


@get("/api/leases", operation_id="lease_views_listed", refusals=[TooBroad])
async def list_leases(context: Context, params: Decoded[LeaseQuery]) -> Page[Lease]:
    """List the valid leases, in the order of their fences."""
    return await queries.list_leases(context, params)


@get("/api/leases/{lease_id:str}", operation_id="lease_views_get")
async def get_lease(context: Context, lease_id: FromPath[str], params: Decoded[Past]) -> Lease:
    """Show one lease, valid or ended."""
    return await queries.get_lease(context, lease_id, params)


@post("/api/leases/renew", operation_id="leases_renew_many", status_code=200, refusals=[NotHolder])
async def renew_leases(context: Context, payload: Decoded[Renewals]) -> Renewed:
    """Renew several of your leases, or all, in one write. One that has ended does not keep the others from it."""
    return await renewing.renew_leases(context, payload)


@post("/api/leases/{lease_id:str}/renew", operation_id="leases_renew", status_code=200, refusals=[LeaseLost, NotHolder])
async def renew_lease(context: Context, lease_id: FromPath[str], payload: Decoded[Renewal]) -> Lease:
    """Let a lease run from now for `ttl_seconds`, or else for its own length and never less than it has left."""
    return await commands.renew_lease(context, lease_id, payload)


@post(
    "/api/leases/{lease_id:str}/release",
    operation_id="leases_release",
    status_code=200,
    refusals=[LeaseLost, NotHolder],
)
async def release_lease(context: Context, lease_id: FromPath[str], payload: Decoded[Empty]) -> Lease:
    """Give a lease up. A thread that it was on is open again, unless it is blocked."""
    return await commands.release_lease(context, lease_id, payload)


@post(
    "/api/leases/{lease_id:str}/status",
    operation_id="leases_report",
    status_code=200,
    refusals=[LeaseLost, NotHolder, UnfinishedWork, EvidenceRequired, ReviewRequired],
)
async def report_status(context: Context, lease_id: FromPath[str], payload: Decoded[NewStatus]) -> Lease:
    """Report how the work stands. Working and blocked renew the lease; done and abandoned end it."""
    return await commands.report_status(context, lease_id, payload)


@post(
    "/api/leases/{lease_id:str}/offer",
    operation_id="leases_offer",
    status_code=200,
    refusals=[LeaseLost, NotHolder, ParticipantGone],
)
async def offer_lease(context: Context, lease_id: FromPath[str], payload: Decoded[Offer]) -> Lease:
    """Offer a lease to another participant. The holder keeps it until they accept."""
    return await commands.offer_lease(context, lease_id, payload)


@post("/api/leases/{lease_id:str}/accept", operation_id="leases_accept", status_code=201, refusals=[LeaseLost, NoOffer])
async def accept_offer(context: Context, lease_id: FromPath[str], payload: Decoded[Empty]) -> Lease:
    """Accept an offer. The offered lease ends, and the answer is the caller's new one, with a higher fence."""
    return await commands.accept_offer(context, lease_id, payload)


@post(
    "/api/leases/{lease_id:str}/decline", operation_id="leases_decline", status_code=200, refusals=[LeaseLost, NoOffer]
)
async def decline_offer(context: Context, lease_id: FromPath[str], payload: Decoded[Empty]) -> Lease:
    """Decline an offer. The holder keeps the lease."""
    return await commands.decline_offer(context, lease_id, payload)


@post("/api/leases/{lease_id:str}/revoke", operation_id="leases_revoke", status_code=200, refusals=[LeaseLost])
async def revoke_lease(context: Context, lease_id: FromPath[str], payload: Decoded[Revocation]) -> Lease:
    """End anyone's lease, with a reason. This is for admins."""
    return await commands.revoke_lease(context, lease_id, payload)


ROUTERS = [
    api_router(
        "leases",
        [
            claim_lease,
            list_leases,
            get_lease,
            renew_lease,
            renew_leases,
            release_lease,
            report_status,
            offer_lease,
            accept_offer,
            decline_offer,
            revoke_lease,
        ],
    )
]
