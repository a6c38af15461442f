"""Sign-in links and sessions. They are operational: no event holds them, and a rebuild leaves them alone."""

from msgspec.structs import asdict
from sqlalchemy import BigInteger, Column, Connection, Index, Text, delete, insert, select

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.tables import Key, workspace_table
from passdown_domain.identity.sign_ins import KEPT_MAX, Kind, SignIn

SIGN_INS = workspace_table(
    "sign_ins",
    Column("key", Key, primary_key=True),
    Column("kind", Key, nullable=False),
    Column("history", Text, nullable=False),
    Column("token_hash", Key, nullable=False),
    Column("deadline", BigInteger, nullable=False),
    indexes={"deadline": ("deadline",), "token": ("token_hash", "kind", "deadline")},
)
# Like a token, the secret is all that a request has.
Index("sign_ins_by_hash", SIGN_INS.c.key, unique=True)


def find_sign_in(connection: Connection, kind: Kind, key: str) -> SignIn | None:
    row = connection.execute(select(SIGN_INS).where(SIGN_INS.c.key == key, SIGN_INS.c.kind == kind)).first()
    return SignIn(**row._asdict()) if row else None


def remove_sign_in(connection: Connection, kind: Kind, key: str) -> bool:
    """Of several transactions that remove one row, exactly one is told so."""
    return connection.execute(delete(SIGN_INS).where(SIGN_INS.c.key == key, SIGN_INS.c.kind == kind)).rowcount == 1


def add_sign_in(view: ReadView, sign_in: SignIn) -> None:
    """Make room first: the overdue go, and the oldest of a token that has too many."""
    c, here = SIGN_INS.c, SIGN_INS.c.workspace == view.workspace
    alike = select(c.key).where(here, c.token_hash == sign_in.token_hash, c.kind == sign_in.kind)
    view.execute(delete(SIGN_INS).where(here, c.deadline <= view.now.steady))
    view.execute(delete(SIGN_INS).where(here, c.key.in_(alike.order_by(c.deadline.desc()).offset(KEPT_MAX - 1))))
    view.execute(insert(SIGN_INS), asdict(sign_in))
