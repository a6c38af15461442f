"""Making workspaces: the first at the first start, and others on request."""

from typing import NamedTuple

from passdown.server.eventstore.databases import schema
from passdown.server.eventstore.databases.base import Database
from passdown.server.eventstore.projections import handlers_of
from passdown.server.eventstore.read_view import all_heads
from passdown.server.eventstore.tree import signing_key
from passdown.server.eventstore.unit_of_work import Ledger, start_log
from passdown.server.eventstore.writer import locked
from passdown.server.features.identity import commands as participants
from passdown.server.features.identity._workspace_names import WORKSPACE_NAMES
from passdown.server.features.identity.projection import admins, find_token
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id, new_token
from passdown.wire import participants as wire
from passdown_domain.access import OPERATOR, SERVER, Right
from passdown_domain.clock import Now
from passdown_domain.errors import Forbidden, Refusal, Unavailable
from passdown_domain.identity.names import NameTaken, fold, valid_name
from passdown_domain.identity.participants import hash_token, recover, valid_admin_token
from passdown_domain.proofs.keys import KeyAnnounced
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.topics import TopicDefined
from passdown_domain.workspaces import WorkspaceAdded, WorkspaceCreated, choose

FIRST_WORKSPACE = "default"
FIRST_ADMIN = "admin"


class Recovery(NamedTuple):
    workspace: str
    old_token_hash: str
    token: wire.Token


async def add(call: Call, body: wire.NewWorkspace) -> wire.Workspace:
    """Make a workspace with its own log and admin. This is for the admins of the first workspace."""
    name, workspace, token = valid_name(body.name), new_id("ws"), new_token()

    def decide(ledger: Ledger) -> wire.Workspace:
        if not ledger.head.first:
            raise Forbidden("Only the admins of this server's first workspace may make workspaces.")
        if taken := ledger.get(WORKSPACE_NAMES, fold(name)):
            raise NameTaken(f"There is a workspace named {taken.name!r}. Choose another name.")
        ledger.emit(call.caller.name, WorkspaceAdded(workspace_id=workspace, name=name))
        founded = ledger.found(workspace)
        _furnish(founded, name, token, first=False)
        if key := signing_key(ledger):  # Not this node's own, which may be missing or another.
            founded.emit(SERVER, KeyAnnounced(public_key=key.public_key))
        return wire.Workspace(seq=ledger.seq, id=workspace, name=name, token=token)

    return await call.write(Right.ADMINISTER, Write(("workspaces.add", body), decide, wire.Workspace, holds_token=True))


async def require_first(call: Call) -> None:
    """Metrics concern the whole server, so they are for its first workspace. They matter most in an outage."""
    watchers, token_hash = call.node.watchers, call.caller.token_hash
    try:
        first = await call.read(Right.READ, lambda snapshot: snapshot.head.first)
    except Unavailable:
        if token_hash in watchers:
            return
        raise
    except Refusal:
        watchers.discard(token_hash)
        raise
    if not first:
        raise Forbidden("This is for the participants of this server's first workspace.")
    watchers.add(token_hash)


def prepare(database: Database, admin_token: str | None) -> wire.Workspace | None:
    """Migrate the database. If it holds no workspace, make the first, and return that."""
    with database.writing(maintenance=True) as connection:
        schema.migrate(connection)
        if all_heads(connection):
            return None
        token = new_token() if admin_token is None else valid_admin_token(admin_token)
        ledger = start_log(connection, new_id("ws"), Now(database.now(connection)), handlers_of)
        _furnish(ledger, FIRST_WORKSPACE, token, first=True)
        ledger.settle()
    return wire.Workspace(seq=ledger.seq, id=ledger.workspace, name=FIRST_WORKSPACE, token=token)


def knows_token(database: Database, token: str) -> bool:
    with database.reading() as connection:
        return find_token(connection, hash_token(token)) is not None


def recover_admin(database: Database, workspace: str | None, name: str | None) -> Recovery:
    """Replace an admin's token, by default the longest-standing one's."""
    token = new_token()
    with database.writing(maintenance=True) as connection:
        schema.migrate(connection)
        with locked(database, connection, choose(all_heads(connection), workspace).id) as ledger:
            admin = participants.find(ledger, name) if name else admins(ledger, 1)[0]
            ledger.emit(OPERATOR, recover(admin, token))
    new = wire.Token(seq=ledger.seq, name=admin.name, role=admin.role, token=token)
    return Recovery(ledger.head.name, admin.token_hash, new)


def _furnish(ledger: Ledger, name: str, admin_token: str, first: bool) -> None:
    ledger.emit(SERVER, WorkspaceCreated(name=name, history=new_id("hi"), first=first))
    participants.admit(ledger, SERVER, FIRST_ADMIN, "admin", admin_token)
    ledger.emit(SERVER, TopicDefined(topic="handoffs", revision=1, content=HANDOFFS))
