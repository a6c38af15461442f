"""Adding participants, agents and workspaces, and changing tokens."""

from functools import cache
from unicodedata import normalize

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.identity.projection import (
    APPEARANCES,
    PARTICIPANTS,
    WORKSPACE_NAMES,
    agent_policy,
    agents_under,
    longest_standing_admins,
    participant_named,
)
from passdown.server.features.identity.queries import find_participant
from passdown.server.features.leases.commands import RevokeLeases
from passdown.server.features.leases.projection import leases_held_by
from passdown.server.features.proofs.projection import signing_key
from passdown.server.runtime.context import RequestContext
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_id, new_token
from passdown.server.runtime.tokens import TOKENS
from passdown.wire import participants as wire
from passdown.wire.common import Empty, Written
from passdown_domain import ids
from passdown_domain.access import SERVER, Right, Role
from passdown_domain.errors import Forbidden
from passdown_domain.identity import agents
from passdown_domain.identity import participants as rules
from passdown_domain.identity.names import NameTaken, appearances, fold, valid_name
from passdown_domain.proofs.keys import KeyAnnounced
from passdown_domain.rubric.builtin import HANDOFFS
from passdown_domain.topics import TopicDefined
from passdown_domain.workspaces import LOG_FORMAT, WorkspaceAdded, WorkspaceCreated


async def add_participant(context: RequestContext, body: wire.NewParticipant) -> wire.Token:
    name, token = valid_name(body.name), new_token()

    def decide(uow: UnitOfWork) -> wire.Token:
        admit(uow, context.caller.name, name, body.role, token)
        return wire.Token(seq=uow.seq, name=name, role=body.role, token=token)

    return await context.write(
        Right.ADMINISTER, Write(("participants.add", body), decide, wire.Token, holds_token=True)
    )


async def add_agent(context: RequestContext, body: wire.NewAgent) -> wire.Token:
    name, token, owner = valid_name(body.name), new_token(), context.caller

    def decide(uow: UnitOfWork) -> wire.Token:
        agents.require_may_add(owner, agent_policy(uow), agents_under(uow, owner.principal))
        admit(uow, owner.name, name, "member", token, owner.name)
        return wire.Token(seq=uow.seq, name=name, role="member", owner=owner.name, token=token)

    return await context.write(Right.WORK, Write(("agents.add", body), decide, wire.Token, holds_token=True))


async def set_agent_policy(context: RequestContext, body: wire.NewAgentPolicy) -> Written:
    def decide(uow: UnitOfWork) -> Written:
        uow.emit(context.caller.name, agents.AgentPolicySet(allowed=body.allowed))
        return Written(seq=uow.seq)

    return await context.write(Right.ADMINISTER, Write(("agents.set_policy", body), decide, Written))


async def rotate_token(context: RequestContext, name: str, body: Empty) -> wire.Token:
    token = new_token()

    def decide(uow: UnitOfWork) -> wire.Token:
        participant = find_participant(uow, name)
        uow.emit(context.caller.name, rules.rotate(participant, context.caller, token))
        return wire.Token(
            seq=uow.seq,
            name=participant.name,
            role=participant.role,
            owner=participant.owner,
            token=token,
        )

    return await context.write(Right.READ, Write(("participants.rotate", name), decide, wire.Token, holds_token=True))


async def revoke_participant(context: RequestContext, name: str, body: Empty) -> Written:
    """Its token and its agents' stop at once. Many leases end in further commands, before the answer."""
    by = context.caller.name

    def decide(uow: UnitOfWork) -> Written:
        rules.require_may_revoke(participant_named(uow, name), context.caller)
        # Asking again finishes a revocation that was cut short.
        if not leases_held_by(uow, _revoked_together(uow, name), 1):
            participant = find_participant(uow, name)
            own = agents.made_by(participant.name, agents_under(uow, participant.principal))
            uow.prefetch(ref for each in own for ref in ((PARTICIPANTS, fold(each.name)), (TOKENS, each.token_hash)))
            uow.emit(by, *rules.revoke(participant, own, admins=len(longest_standing_admins(uow, 2))))
        RevokeLeases(_revoked_together(uow, name), by).run(uow)
        return Written(seq=uow.seq)

    written = await context.write(Right.WORK, Write(("participants.revoke", name), decide, Written))
    node, workspace, turn = context.node, context.workspace, context.quota.holder
    holders = await node.reader.submit(workspace, turn, lambda view: _revoked_together(view, name), ())
    while await node.writer.submit(workspace, RevokeLeases(holders, by), turn):
        pass
    return written


def _revoked_together(view: ReadView, name: str) -> tuple[str, ...]:
    participant = participant_named(view, name)
    return (participant.name, *participant.revoked_with) if participant and participant.revoked_at else ()


def admit(uow: UnitOfWork, actor: str, name: str, role: Role, token: str, owner: str | None = None) -> None:
    looks = appearances(name, _ASCII_LOOK_ALIKES if name.isascii() else _look_alikes())
    for taken in uow.get_many(APPEARANCES, looks):
        raise NameTaken(f"The name {name!r} is, or looks like, that of {taken.name!r}. Choose another.")
    content = rules.TokenHash(rules.hash_token(token))
    uow.emit(actor, rules.ParticipantAdded(name=name, role=role, appearances=looks, owner=owner, content=content))


_ASCII_LOOK_ALIKES = {ord("I"): "l", ord("1"): "l", ord("0"): "O"}


@cache
def _look_alikes() -> dict[int, str]:
    """Each character that Unicode lists as confusable, and the one that stands for its group: ASCII if there is one."""
    from confusable_homoglyphs.confusables import confusables_data  # Large, and seldom needed.

    alike = {
        key.strip("\u200e"): [each["c"].strip("\u200e") for each in group] for key, group in confusables_data.items()
    }
    table = dict(_ASCII_LOOK_ALIKES)
    for character, group in alike.items():
        if len(character) == 1 and not normalize("NFKC", character).isascii():
            # The data is a star: a group's prototype lists all the others, and each of them lists only it.
            table[ord(character)] = max([character, *group], key=lambda c: (c.isascii(), len(alike.get(c, ())), c))
    return table


FIRST_ADMIN = "admin"


async def add_workspace(context: RequestContext, body: wire.NewWorkspace) -> wire.Workspace:
    name, workspace, token = valid_name(body.name), new_id(ids.WORKSPACE), new_token()

    def decide(uow: UnitOfWork) -> wire.Workspace:
        if not uow.head.first:
            raise Forbidden("Only the admins of this server's first workspace may make workspaces.")
        if taken := uow.get(WORKSPACE_NAMES, fold(name)):
            raise NameTaken(f"There is a workspace named {taken.name!r}. Choose another name.")
        uow.emit(context.caller.name, WorkspaceAdded(workspace_id=workspace, name=name))
        created = uow.create_workspace(workspace)
        furnish_workspace(created, name, token, first=False)
        if key := signing_key(uow):  # Not this node's own, which may be missing or another.
            created.emit(SERVER, KeyAnnounced(public_key=key.public_key))
        return wire.Workspace(seq=uow.seq, id=workspace, name=name, token=token)

    return await context.write(
        Right.ADMINISTER, Write(("workspaces.add", body), decide, wire.Workspace, holds_token=True)
    )


def furnish_workspace(uow: UnitOfWork, name: str, admin_token: str, first: bool) -> None:
    uow.emit(SERVER, WorkspaceCreated(name=name, history=new_id(ids.HISTORY), first=first, format=LOG_FORMAT))
    admit(uow, SERVER, FIRST_ADMIN, "admin", admin_token)
    uow.emit(SERVER, TopicDefined(topic="handoffs", revision=1, content=HANDOFFS))
