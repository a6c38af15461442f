"""What whoever has the database can do without a token: start a server, and recover an admin."""

from typing import NamedTuple

from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.read_view import all_heads
from passdown.server.eventstore.store import EventStore, silent
from passdown.server.features.identity.commands import furnish_workspace
from passdown.server.features.identity.projection import longest_standing_admins
from passdown.server.features.identity.queries import find_participant
from passdown.server.runtime.ids import new_id, new_token
from passdown.server.runtime.tokens import find_token
from passdown.wire import participants as wire
from passdown.wire.audit.archive import Progress
from passdown_domain import ids
from passdown_domain.access import OPERATOR
from passdown_domain.clock import Now
from passdown_domain.identity.participants import hash_token, recover, valid_admin_token
from passdown_domain.workspaces import choose

FIRST_WORKSPACE = "default"


class Recovery(NamedTuple):
    workspace: str
    old_token_hash: str
    token: wire.Token


def prepare(store: EventStore, admin_token: str | None, progress: Progress = silent) -> wire.Workspace | None:
    """Upgrade the database. If it holds no workspace, make the first, and return that."""
    with store.upgraded(progress) as connection:
        if all_heads(connection):
            return None
        token = new_token() if admin_token is None else valid_admin_token(admin_token)
        uow = store.create_log(connection, new_id(ids.WORKSPACE), Now(store.database.now(connection)))
        furnish_workspace(uow, FIRST_WORKSPACE, token, first=True)
        uow.flush()
    return wire.Workspace(seq=uow.seq, id=uow.workspace, name=FIRST_WORKSPACE, token=token)


def knows_token(database: Database, token: str) -> bool:
    with database.reading() as connection:
        return find_token(connection, hash_token(token)) is not None


def recover_admin(store: EventStore, workspace: str | None, name: str | None) -> Recovery:
    """Replace an admin's token, by default the longest-standing one's."""
    token = new_token()
    with store.upgraded() as connection, store.locked(connection, choose(all_heads(connection), workspace).id) as uow:
        admin = find_participant(uow, name) if name else longest_standing_admins(uow, 1)[0]
        uow.emit(OPERATOR, recover(admin, token))
    new = wire.Token(seq=uow.seq, name=admin.name, role=admin.role, token=token)
    return Recovery(uow.head.name, admin.token_hash, new)
