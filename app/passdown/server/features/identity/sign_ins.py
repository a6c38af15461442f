"""Sign-in links and sessions. The database keeps only hashes of their secrets, and nothing of a token but its hash."""

import secrets
from collections.abc import Callable
from typing import TypeVar

from passdown.server.eventstore.databases.base import Connection, Database
from passdown.server.eventstore.read_view import Snapshot, all_heads, live
from passdown.server.features.identity import projection as participants
from passdown.server.features.identity import sign_in_table as sign_ins
from passdown.server.features.identity.projection import TOKENS
from passdown.server.runtime.context import Call, begin
from passdown.server.runtime.node import REMEMBERED_MAX, Node
from passdown.wire.common import Empty
from passdown.wire.sign_ins import SignInLink
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import to_datetime
from passdown_domain.errors import Unauthenticated
from passdown_domain.identity.participants import hash_token
from passdown_domain.identity.sign_ins import Kind, SignIn, deadline_of, gone, require_current
from passdown_domain.workspaces import choose

T = TypeVar("T")


async def link(call: Call, body: Empty) -> SignInLink:
    """Make a link that signs one browser in as the caller. It works once, for ten minutes, and appends no event."""
    return await _written(call, lambda snapshot: _link(snapshot, call.caller.token_hash))


def operator_link(database: Database) -> SignInLink:
    """A link for the first workspace's longest-standing admin. Access to the database is the authority for it."""
    with database.writing() as connection:
        snapshot = live(database, connection, choose(all_heads(connection), None).id)
        return _link(snapshot, participants.admins(snapshot, 1)[0].token_hash)


async def invited(node: Node, code: str) -> Caller:
    """Whom a link would sign in. This does not spend it."""

    def work(connection: Connection) -> Caller:
        snapshot, found = _current(node.database, connection, "link", code)
        return require_valid(snapshot.get(TOKENS, found.token_hash), snapshot.now)

    return await node.read_for_stranger(work)


async def with_link(node: Node, code: str) -> str:
    """Spend a link, and return the secret of a new session."""

    def work(connection: Connection) -> str:
        snapshot, found = _current(node.database, connection, "link", code)
        if not sign_ins.remove(connection, "link", found.key):
            raise gone("link")
        return _issue(snapshot, "session", found.token_hash)

    await invited(node, code)  # A stranger's guess is not to hold up the writer.
    return await node.database.write(work)


async def with_token(node: Node, token: str) -> str:
    """The secret of a new session."""
    call = await begin(node, token)
    return await _written(call, lambda snapshot: _issue(snapshot, "session", call.caller.token_hash))


async def resume(node: Node, secret: str) -> Call:
    """Authenticate by a session, out of its token's share. Each read and write checks that the token is still valid.

    The node's memory decides only in which queue the session is looked up, never whether it holds.
    """

    def token_of(connection: Connection) -> str:
        return _current(node.database, connection, "session", secret)[1].token_hash

    key = hash_token(secret)
    seen = node.sessions.get(key)
    workspace, caller, share = await node.identify_hash(seen or await node.read_for_stranger(token_of))
    if len(node.sessions) >= REMEMBERED_MAX:
        node.sessions.clear()
    node.sessions[key] = caller.token_hash
    share.spend()
    if seen:
        try:
            async with share.reading:
                await node.database.read(token_of)
        except Unauthenticated:
            node.sessions.pop(key, None)  # So that an ended session cannot use up its token's share.
            raise
    return Call(node, workspace, caller, share, secret)


async def end(node: Node, secret: str) -> None:
    key = hash_token(secret)
    if await node.read_for_stranger(lambda connection: sign_ins.find(connection, "session", key)):
        await node.database.write(lambda connection: sign_ins.remove(connection, "session", key))


async def _written(call: Call, work: Callable[[Snapshot], T]) -> T:
    """No event is appended, so this passes by the writer's queue, and must take its turn as a read does."""
    await call.read(Right.READ, lambda _: None)
    database = call.node.database
    async with call.share.reading:
        return await database.write(lambda connection: work(live(database, connection, call.workspace)))


def _current(database: Database, connection: Connection, kind: Kind, secret: str) -> tuple[Snapshot, SignIn]:
    found = sign_ins.find(connection, kind, hash_token(secret))
    if found is None:
        raise gone(kind)
    snapshot = live(database, connection, found.workspace)
    require_current(found, snapshot.head.history, snapshot.now)
    return snapshot, found


def _link(snapshot: Snapshot, token_hash: str) -> SignInLink:
    return SignInLink(
        path=f"/signin?code={_issue(snapshot, 'link', token_hash)}",
        name=snapshot.need(TOKENS, token_hash).name,
        expires_at=to_datetime(deadline_of("link", snapshot.now) - snapshot.now.lag),
    )


def _issue(snapshot: Snapshot, kind: Kind, token_hash: str) -> str:
    require(require_valid(snapshot.get(TOKENS, token_hash), snapshot.now), Right.READ)
    # Hexadecimal, since terminals and chats cut a link that ends in a dash or an underscore.
    secret, deadline = secrets.token_hex(20), deadline_of(kind, snapshot.now)
    sign_ins.add(
        snapshot, SignIn(hash_token(secret), kind, snapshot.workspace, snapshot.head.history, token_hash, deadline)
    )
    return secret
