"""Who held a thread when."""

from datetime import datetime

from msgspec import Struct

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.leases.queries import present_leases
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.visibility import visible_at
from passdown.wire import leases as wire
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.events import decode
from passdown_domain.leases.events import LeaseAccepted, LeaseGranted
from passdown_domain.limits import limit

SHOWN_MAX = limit("timeline_max_leases", 30)


class Revocation(Struct, frozen=True):
    seq: int
    by: str
    reason: str | None


class Tenure(Struct, frozen=True):
    """`taken_from` is the holder before, if their lease ran out."""

    lease: wire.Lease
    taken_from: str | None
    revocation: Revocation | None


class Timeline(Struct, frozen=True):
    """The latest leases on a thread, the oldest first. `more` says that there were earlier ones."""

    at: datetime
    tenures: list[Tenure]
    more: bool


async def get_timeline(context: RequestContext, thread_id: str, as_of: str | None) -> Timeline:
    def read(view: ReadView) -> Timeline:
        subject = f"thread:{find_thread(view, thread_id).id}"
        wanted = log.Filter(0, view.seq, (LeaseGranted.TYPE, LeaseAccepted.TYPE), subject=subject)
        grants = [decode(entry) for entry in log.find(view, wanted, SHOWN_MAX + 1, descending=True)]
        held = view.get_many(LEASES, [each.lease_id for each in reversed(grants) if isinstance(each, LeaseGranted)])
        revoked = {lease.id: lease.end.seq for lease in held if lease.end and lease.end.reason == "revoked"}
        seen, shown = visible_at(view, context.caller, revoked.values()), present_leases(view, context.caller, held)
        revocations = {name: Revocation(seq, seen[seq].entry.actor, seen[seq].note) for name, seq in revoked.items()}
        tenures = [
            Tenure(
                lease,
                before.holder if before and before.end_reason == "expired" else None,
                revocations.get(lease.id),
            )
            for before, lease in zip([None, *shown], shown, strict=False)
        ]
        return Timeline(to_datetime(view.now.wall), tenures[-SHOWN_MAX:], len(tenures) > SHOWN_MAX)

    return await context.read(Right.READ, read, as_of)
