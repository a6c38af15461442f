"""Sign-in links and sessions. The database keeps only hashes of their secrets, and nothing of a token but its hash."""

import secrets
from collections.abc import Callable
from typing import TypeVar

from passdown.server.eventstore.databases.base import Connection, Database
from passdown.server.eventstore.read_view import ReadView, all_heads, current_view
from passdown.server.features.identity.projection import longest_standing_admins
from passdown.server.features.identity.sign_in_table import add_sign_in, find_sign_in, remove_sign_in
from passdown.server.runtime.context import RequestContext, create_context
from passdown.server.runtime.node import REMEMBERED_MAX, Node, NodeService
from passdown.server.runtime.tokens import TOKENS
from passdown.wire.common import Empty
from passdown.wire.sign_ins import SignInLink
from passdown_domain.access import Caller, Right, require, require_valid
from passdown_domain.clock import to_datetime
from passdown_domain.errors import Unauthenticated
from passdown_domain.identity.participants import hash_token
from passdown_domain.identity.sign_ins import Kind, SignIn, deadline_of, gone, require_current
from passdown_domain.workspaces import choose

T = TypeVar("T")


class _RecentSessions(NodeService):
    """The hash of each session that was lately seen, with that of its token."""

    def __init__(self, node: Node) -> None:
        self.token_hashes: dict[str, str] = {}


async def create_link(context: RequestContext, body: Empty) -> SignInLink:
    return await _written(context, lambda view: _link(view, context.caller.token_hash))


def operator_link(database: Database) -> SignInLink:
    """A link for the first workspace's longest-standing admin. Access to the database is the authority for it."""
    with database.writing() as connection:
        view = current_view(database, connection, choose(all_heads(connection), None).id)
        return _link(view, longest_standing_admins(view, 1)[0].token_hash)


async def invited(node: Node, code: str) -> Caller:
    """Whom a link would sign in. This does not spend it."""

    def work(connection: Connection) -> Caller:
        view, found = _current(node.database, connection, "link", code)
        return require_valid(view.get(TOKENS, found.token_hash), view.now)

    return await node.read_for_stranger(work)


async def with_link(node: Node, code: str) -> str:
    """Spend a link, and return the secret of a new session."""

    def work(connection: Connection) -> str:
        view, found = _current(node.database, connection, "link", code)
        if not remove_sign_in(connection, "link", found.key):
            raise gone("link")
        return _issue(view, "session", found.token_hash)

    await invited(node, code)  # A stranger's guess is not to hold up the writer.
    return await node.database.write(work)


async def with_token(node: Node, token: str) -> str:
    """The secret of a new session."""
    context = await create_context(node, token)
    return await _written(context, lambda view: _issue(view, "session", context.caller.token_hash))


async def resume(node: Node, secret: str) -> RequestContext:
    """Authenticate by a session, out of its token's quota. Each read and write checks that the token is still valid.

    The node's memory decides only in which queue the session is looked up, never whether it holds.
    """

    def token_of(connection: Connection) -> str:
        return _current(node.database, connection, "session", secret)[1].token_hash

    key = hash_token(secret)
    sessions = node.service(_RecentSessions).token_hashes
    seen = sessions.get(key)
    workspace, caller, quota = await node.identify_hash(seen or await node.read_for_stranger(token_of))
    if len(sessions) >= REMEMBERED_MAX:
        sessions.clear()
    sessions[key] = caller.token_hash
    quota.spend()
    if seen:
        try:
            async with quota.reading:
                await node.database.read(token_of)
        except Unauthenticated:
            sessions.pop(key, None)  # So that an ended session cannot use up its token's quota.
            raise
    return RequestContext(node, workspace, caller, quota, secret)


async def end(node: Node, secret: str) -> None:
    key = hash_token(secret)
    if await node.read_for_stranger(lambda connection: find_sign_in(connection, "session", key)):
        await node.database.write(lambda connection: remove_sign_in(connection, "session", key))


async def _written(context: RequestContext, work: Callable[[ReadView], T]) -> T:
    """No event is appended, so this passes by the writer's queue, and must take its turn as a read does."""
    await context.read(Right.READ, lambda _: None)
    database = context.node.database
    async with context.quota.reading:
        return await database.write(lambda connection: work(current_view(database, connection, context.workspace)))


def _current(database: Database, connection: Connection, kind: Kind, secret: str) -> tuple[ReadView, SignIn]:
    found = find_sign_in(connection, kind, hash_token(secret))
    if found is None:
        raise gone(kind)
    view = current_view(database, connection, found.workspace)
    require_current(found, view.head.history, view.now)
    return view, found


def _link(view: ReadView, token_hash: str) -> SignInLink:
    return SignInLink(
        path=f"/signin?code={_issue(view, 'link', token_hash)}",
        name=view.need(TOKENS, token_hash).name,
        expires_at=to_datetime(deadline_of("link", view.now) - view.now.lag),
    )


def _issue(view: ReadView, kind: Kind, token_hash: str) -> str:
    require(require_valid(view.get(TOKENS, token_hash), view.now), Right.READ)
    # Hexadecimal, since terminals and chats cut a link that ends in a dash or an underscore.
    secret, deadline = secrets.token_hex(20), deadline_of(kind, view.now)
    add_sign_in(view, SignIn(hash_token(secret), kind, view.workspace, view.head.history, token_hash, deadline))
    return secret
