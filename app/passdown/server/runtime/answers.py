"""The answers to keyed writes. They are operational: no event holds them, and a rebuild leaves them alone."""

from msgspec import Struct
from sqlalchemy import BigInteger, delete, select

from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown_domain.clock import Instant


class StoredAnswer(Struct, frozen=True):
    """`body` is the answer or the refusal as JSON, encrypted if `sealed`. `deadline` is in steady time."""

    key: str
    request_sha256: str
    seq: int
    deadline: Instant
    body: str
    refused: bool = False
    sealed: bool = False


ANSWERS: StateTable[StoredAnswer] = StateTable(
    "answers",
    StoredAnswer,
    key=lambda answer: answer.key,
    columns={"deadline": Derived(BigInteger, lambda answer: answer.deadline)},
    indexes={"deadline": ("deadline",)},
)


def discard_overdue(uow: UnitOfWork, limit: int) -> int:
    """Delete up to `limit` answers, and say how many there were."""
    table = ANSWERS.table
    here = table.c.workspace == uow.workspace
    overdue = select(table.c.key).where(here, table.c.deadline <= uow.now.steady).limit(limit)
    keys = uow.execute(overdue).scalars().all()
    if keys:
        uow.execute(delete(table).where(here, table.c.key.in_(keys)))
        uow.forget(ANSWERS)
    return len(keys)
