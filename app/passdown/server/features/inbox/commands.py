"""Acknowledging notices."""

from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.inbox.projection import ACKNOWLEDGED, read_position
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.wire import inbox as wire
from passdown_domain.access import Right
from passdown_domain.inbox.reading import acknowledge


async def acknowledge_notices(
    context: RequestContext, body: wire.Acknowledgement, field: str = "seq"
) -> wire.Acknowledged:
    """`field` is what the caller knows `seq` as."""
    name = context.caller.name

    def decide(uow: UnitOfWork) -> wire.Acknowledged:
        if acknowledged := acknowledge(name, body.seq, read_position(uow, name), uow.seq, field):
            uow.emit(name, acknowledged)
        return wire.Acknowledged(seq=uow.seq, through=read_position(uow, name))

    write = Write(("inbox.acknowledge", body), decide, wire.Acknowledged, [(ACKNOWLEDGED, name)])
    return await context.write(Right.WORK, write)
