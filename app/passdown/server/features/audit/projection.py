"""Which events' content is withdrawn. This view keeps no past, so a withdrawal also covers past states."""

from passdown.server.eventstore.state_tables import View
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.events import Stamp
from passdown_domain.withdrawals import ContentWithdrawn, Withdrawal

WITHDRAWALS = View("withdrawals", Withdrawal, key=lambda withdrawal: str(withdrawal.seq))

projection = Projection()


@projection.on(ContentWithdrawn)
def _withdrawn(ledger: Ledger, event: ContentWithdrawn, stamp: Stamp) -> None:
    ledger.add(WITHDRAWALS, Withdrawal(event.seq, stamp.actor, stamp.now.wall))
