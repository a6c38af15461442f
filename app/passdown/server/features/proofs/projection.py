"""The public key that signs each log's checkpoints."""

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import StateTable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.events import Stamp
from passdown_domain.proofs.keys import KeyAnnounced, SigningKey

_CURRENT = "current"

SIGNING_KEYS = StateTable("signing_keys", SigningKey, key=lambda _: _CURRENT)


def signing_key(view: ReadView) -> SigningKey | None:
    return view.get(SIGNING_KEYS, _CURRENT)


PROJECTION = Projection("signing_keys", version=1, tables=[SIGNING_KEYS])


@PROJECTION.on(KeyAnnounced)
def _announced(uow: UnitOfWork, event: KeyAnnounced, stamp: Stamp) -> None:
    uow.put(SIGNING_KEYS, SigningKey(event.public_key, stamp.seq))
