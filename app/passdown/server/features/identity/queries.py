"""Participants as readers see them."""

from passdown.server.eventstore.read_view import ReadView
from passdown.server.features.identity.projection import agent_policy, participant_named, participants_after
from passdown.server.runtime import paging
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.node import Node, NodeService
from passdown.wire import participants as wire
from passdown.wire.common import Page, Paged
from passdown_domain.access import Right
from passdown_domain.clock import to_datetime
from passdown_domain.errors import Forbidden, Refusal, Unavailable
from passdown_domain.identity import participants as rules


class _MetricsReaders(NodeService):
    """The tokens that were last seen to have a right to metrics."""

    def __init__(self, node: Node) -> None:
        self.token_hashes: set[str] = set()


async def list_participants(context: RequestContext, query: Paged) -> Page[wire.Participant]:

    def read(view: ReadView) -> Page[wire.Participant]:
        found = participants_after(view, paging.position_of(view, query.cursor) or 0, query.limit + 1)
        return paging.page(view, found, query.limit, lambda each: each.added_seq, lambda some: list(map(_shown, some)))

    return await context.read(Right.READ, read)


async def whoami(context: RequestContext) -> wire.Identity:
    caller = context.caller
    return await context.read(
        Right.READ,
        lambda view: wire.Identity(
            name=caller.name,
            role=caller.role,
            owner=next(iter(caller.owners), None),
            workspace=view.head.name,
            workspace_id=view.workspace,
        ),
    )


async def get_agent_policy(context: RequestContext) -> wire.AgentPolicy:
    return await context.read(Right.READ, lambda view: wire.AgentPolicy(allowed=agent_policy(view).allowed))


def find_participant(view: ReadView, name: str) -> rules.Participant:
    return rules.present(participant_named(view, name), name)


def _shown(participant: rules.Participant) -> wire.Participant:
    return wire.Participant(
        name=participant.name,
        role=participant.role,
        owner=participant.owner,
        added_at=to_datetime(participant.added_at),
        revoked_at=None if participant.revoked_at is None else to_datetime(participant.revoked_at),
    )


async def require_first_workspace(context: RequestContext) -> None:
    """Metrics concern the whole server, so they are for its first workspace. They matter most in an outage."""
    watchers, token_hash = context.node.service(_MetricsReaders).token_hashes, context.caller.token_hash
    try:
        first = await context.read(Right.READ, lambda view: view.head.first)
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
