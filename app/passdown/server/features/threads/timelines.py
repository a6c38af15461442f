"""Who held a thread when."""

from datetime import datetime

from msgspec import Struct

from passdown.server.eventstore import log
from passdown.server.eventstore.read_view import Snapshot
from passdown.server.features.leases import queries as lease_views
from passdown.server.features.leases.projection import LEASES
from passdown.server.features.threads import queries as thread_views
from passdown.server.runtime.context import Call
from passdown.server.runtime.visibility import notes_at
from passdown.wire import leases as wire
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.leases.events import LeaseAccepted, LeaseGranted
from passdown_domain.limits import limit

SHOWN_MAX = limit("timeline_max_leases", 30)


class Tenure(Struct, frozen=True):
    """`taken_from` is the holder before, if their lease ran out. `reason` is that of a revocation."""

    lease: wire.Lease
    taken_from: str | None
    reason: str | None


class Timeline(Struct, frozen=True):
    """The latest leases on a thread, the oldest first. `more` says that there were earlier ones."""

    at: datetime
    tenures: list[Tenure]
    more: bool


async def of_thread(call: Call, thread_id: str, as_of: str | None) -> Timeline:
    def view(snapshot: Snapshot) -> Timeline:
        subject = f"thread:{thread_views.find(snapshot, thread_id).id}"
        wanted = log.Filter(0, snapshot.seq, (LeaseGranted.TYPE, LeaseAccepted.TYPE), subject=subject)
        grants = [entry.event() for entry in log.find(snapshot, wanted, SHOWN_MAX + 1, descending=True)]
        held = snapshot.get_many(LEASES, [each.lease_id for each in reversed(grants) if isinstance(each, LeaseGranted)])
        revoked = {lease.id: lease.end.seq for lease in held if lease.end and lease.end.reason == "revoked"}
        reasons, shown = (
            notes_at(snapshot, call.caller, revoked.values()),
            lease_views.present(snapshot, call.caller, held),
        )
        tenures = [
            Tenure(
                lease,
                before.holder if before and before.end_reason == "expired" else None,
                reasons.get(revoked.get(lease.id, 0)),
            )
            for before, lease in zip([None, *shown], shown, strict=False)
        ]
        return Timeline(to_datetime(snapshot.now.wall), tenures[-SHOWN_MAX:], len(tenures) > SHOWN_MAX)

    return await call.read(Right.READ, view, as_of)
