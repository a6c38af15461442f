"""What each token stands for. Every read and write looks here; the identity projection fills it."""

from sqlalchemy import Connection, Index, select

from passdown.server.eventstore.state_tables import StateTable
from passdown_domain.access import Caller

TOKENS = StateTable("callers", Caller, key=lambda caller: caller.token_hash)


# A token is all that a request has, so this is the one key that does not start with the workspace.
Index("callers_by_hash", TOKENS.table.c.key, unique=True)


def find_token(connection: Connection, token_hash: str) -> tuple[str, Caller] | None:
    """The workspace that a token belongs to, and what it stands for there."""
    table = TOKENS.table
    row = connection.execute(select(table.c.workspace, table.c.state).where(table.c.key == token_hash)).first()
    return (row.workspace, TOKENS.decode(row.state)) if row else None
