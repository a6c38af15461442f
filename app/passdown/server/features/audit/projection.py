"""Which events' content is withdrawn."""

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.runtime.visibility import WITHDRAWALS
from passdown_domain.events import Stamp
from passdown_domain.withdrawals import ContentWithdrawn, Withdrawal

PROJECTION = Projection("withdrawals", version=1, tables=[WITHDRAWALS])


@PROJECTION.on(ContentWithdrawn)
def _withdrawn(uow: UnitOfWork, event: ContentWithdrawn, stamp: Stamp) -> None:
    uow.add(WITHDRAWALS, Withdrawal(event.seq, stamp.actor, stamp.now.wall))
