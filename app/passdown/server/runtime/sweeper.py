"""Recording expiries and steps of the clock promptly, and discarding old answers. Nothing depends on it."""

import asyncio

import structlog

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.eventstore.writer import Writer
from passdown.server.features.leases import projection as leases
from passdown.server.runtime import answers as idempotency
from passdown.server.runtime._upkeep import untidy
from passdown_domain.access import SERVER
from passdown_domain.errors import Unavailable
from passdown_domain.leases.rules import expire

_INTERVAL_SECONDS = 0.5
_AT_ONCE = 500

log = structlog.get_logger()


class _Tidy:
    wants = ()

    def run(self, ledger: Ledger) -> bool:
        """What is overdue is decided here, under the lock, so a lease renewed meanwhile is left alone."""
        overdue = leases.overdue(ledger, _AT_ONCE)
        ledger.get_many(leases.LEASES, [lease.id for lease in overdue])
        ledger.get_many(leases.SLOTS, [key for lease in overdue for key in lease.slot_keys])
        ledger.emit(SERVER, *(expire(lease, ledger.now) for lease in overdue))
        return max(len(overdue), idempotency.discard_overdue(ledger, _AT_ONCE)) == _AT_ONCE


async def tidy(database: Database, writer: Writer) -> bool:
    """Do one round of upkeep, and say whether more is waiting."""
    workspaces = await database.read(lambda connection: untidy(connection, database.now(connection)))
    return any(await asyncio.gather(*(writer.submit(workspace, _Tidy()) for workspace in workspaces)))


async def keep_tidy(database: Database, writer: Writer) -> None:
    while True:
        try:
            if await tidy(database, writer):
                continue
        except Unavailable:
            pass  # The store has logged the cause, and the next round tries again.
        except Exception:
            log.exception("upkeep failed")
        await asyncio.sleep(_INTERVAL_SECONDS)
