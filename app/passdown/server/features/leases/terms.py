"""What each renewal replaced. With these few bytes, a renewal needs no copy of its lease or of the threads it holds.

A stored lease or thread therefore has the last deadline of its span in the log. A search of the past can still go by
that deadline, since a lease that was renewed later was valid until then.
"""

from msgspec.structs import replace
from sqlalchemy import BigInteger, Column, and_, select

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import Key, events, workspace_table
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.leases.state import Lease

_RENEWED = "seq", "expires_at", "deadline"

earlier_terms = workspace_table(
    "earlier_terms",
    Column("until", BigInteger, primary_key=True),  # The renewal. Keyed by lease, each would dirty a page of its own.
    Column("lease_id", Key, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in _RENEWED),
)


def keep_term(uow: UnitOfWork, lease: Lease) -> None:
    uow.insert(earlier_terms, lease_id=lease.id, until=uow.seq, **{name: getattr(lease, name) for name in _RENEWED})


def before_later_renewals(then: ReadView, lease: Lease) -> Lease:
    if lease.seq <= then.seq:
        return lease
    c = earlier_terms.c
    later = (
        select(*c[_RENEWED])
        .join(events, and_(events.c.workspace == c.workspace, events.c.seq == c.until))
        .where(c.workspace == then.workspace, c.lease_id == lease.id)
        .where(events.c.subject == lease.resources[0], events.c.seq > then.seq, events.c.seq <= lease.seq)
    )
    return replace(lease, **then.execute(later.order_by(events.c.seq).limit(1)).one()._asdict())
