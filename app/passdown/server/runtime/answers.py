"""The answers to keyed writes. They are operational: no event holds them, and a rebuild leaves them alone."""

from msgspec import Struct
from sqlalchemy import BigInteger, delete, select

from passdown.server.eventstore.state_tables import Derived, View
from passdown.server.eventstore.unit_of_work import Ledger
from passdown_domain.clock import Instant


class Answer(Struct, frozen=True):
    """`body` is the answer or the refusal as JSON, encrypted if `sealed`. `deadline` is in steady time."""

    key: str
    request_sha256: str
    seq: int
    deadline: Instant
    body: str
    refused: bool = False
    sealed: bool = False


ANSWERS: View[Answer] = View(
    "answers",
    Answer,
    key=lambda answer: answer.key,
    columns={"deadline": Derived(BigInteger, lambda answer: answer.deadline)},
    indexes={"deadline": ("deadline",)},
)


def discard_overdue(ledger: Ledger, limit: int) -> int:
    """Delete up to `limit` answers, and say how many there were."""
    table = ANSWERS.table
    here = table.c.workspace == ledger.workspace
    overdue = select(table.c.key).where(here, table.c.deadline <= ledger.now.steady).limit(limit)
    keys = ledger.execute(overdue).scalars().all()
    if keys:
        ledger.execute(delete(table).where(here, table.c.key.in_(keys)))
        ledger.forget(ANSWERS)
    return len(keys)
