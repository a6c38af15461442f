"""Participants, the appearances of their names, all tokens, and the first workspace's list of workspaces."""

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger

from passdown.server.eventstore.projections import Projection
from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Derived, StateTable
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.runtime.tokens import TOKENS
from passdown_domain.access import Caller
from passdown_domain.events import Stamp
from passdown_domain.evidence.events import TaskOpened
from passdown_domain.evidence.tasks import caller_name, deadline_of
from passdown_domain.identity.agents import AGENTS_MAX, AgentPolicy, AgentPolicySet
from passdown_domain.identity.names import fold
from passdown_domain.identity.participants import Participant, ParticipantAdded, ParticipantRevoked, TokenRotated
from passdown_domain.workspaces import WorkspaceAdded, WorkspaceCreated


class Appearance(Struct, frozen=True):
    looks_like: str
    name: str


class KnownWorkspace(Struct, frozen=True):
    id: str
    name: str


PARTICIPANTS: StateTable[Participant] = StateTable(
    "participants",
    Participant,
    key=lambda participant: fold(participant.name),
    columns={
        "added_seq": Derived(BigInteger, lambda participant: participant.added_seq),
        "role": Derived(Key, lambda each: None if each.revoked_at else each.role, nullable=True),
        "principal": Derived(Key, lambda each: each.principal if each.owner and not each.revoked_at else None, True),
    },
    indexes={"age": ("added_seq",), "role": ("role", "added_seq"), "principal": ("principal", "added_seq")},
)
AGENT_POLICY = StateTable("agent_policy", AgentPolicy, key=lambda _: "")
APPEARANCES = StateTable("appearances", Appearance, key=lambda appearance: appearance.looks_like)


WORKSPACE_NAMES = StateTable("workspace_names", KnownWorkspace, key=lambda workspace: fold(workspace.name))


def participant_named(view: ReadView, name: str) -> Participant | None:
    return view.get(PARTICIPANTS, fold(name))


def spelling(view: ReadView, name: str) -> str:
    """A name as the log spells it, for a filter that was typed in any case."""
    participant = participant_named(view, name)
    return participant.name if participant else name


def participants_after(view: ReadView, after: int, limit: int) -> list[Participant]:
    return view.select(PARTICIPANTS, lambda c: [c.added_seq > after], "added_seq", limit)


def longest_standing_admins(view: ReadView, limit: int) -> list[Participant]:
    """The longest-standing admins who are not revoked."""
    return view.select(PARTICIPANTS, lambda c: [c.role == "admin"], "added_seq", limit)


def agents_under(view: ReadView, principal: str) -> list[Participant]:
    """All the agents that use a participant's quotas and are not revoked, the oldest first."""
    return view.select(PARTICIPANTS, lambda c: [c.principal == principal], "added_seq", AGENTS_MAX)


def agent_policy(view: ReadView) -> AgentPolicy:
    return view.get(AGENT_POLICY, "") or AgentPolicy()


PROJECTION = Projection(
    "identity", version=3, tables=[PARTICIPANTS, APPEARANCES, TOKENS, WORKSPACE_NAMES, AGENT_POLICY]
)


def _end_token(uow: UnitOfWork, token_hash: str) -> None:
    uow.put(TOKENS, replace(uow.need(TOKENS, token_hash), ended_seq=uow.seq))


@PROJECTION.on(ParticipantAdded)
def _added(uow: UnitOfWork, event: ParticipantAdded, stamp: Stamp) -> None:
    owners = (event.owner, *uow.need(PARTICIPANTS, fold(event.owner)).owners) if event.owner else ()
    added = Participant(event.name, event.role, event.content.token_hash, stamp.seq, stamp.now.wall, owners=owners)
    uow.add(PARTICIPANTS, added)
    uow.add(TOKENS, added.caller)
    for looks_like in event.appearances:
        uow.add(APPEARANCES, Appearance(looks_like, event.name))


@PROJECTION.on(TokenRotated)
def _rotated(uow: UnitOfWork, event: TokenRotated, stamp: Stamp) -> None:
    participant = uow.need(PARTICIPANTS, fold(event.name))
    _end_token(uow, participant.token_hash)
    uow.put(PARTICIPANTS, rotated := replace(participant, token_hash=event.content.token_hash))
    uow.add(TOKENS, rotated.caller)


@PROJECTION.on(ParticipantRevoked)
def _revoked(uow: UnitOfWork, event: ParticipantRevoked, stamp: Stamp) -> None:
    participant = uow.need(PARTICIPANTS, fold(event.name))
    _end_token(uow, participant.token_hash)
    uow.put(PARTICIPANTS, replace(participant, revoked_at=stamp.now.wall, revoked_with=event.agents))


@PROJECTION.on(AgentPolicySet)
def _agent_policy_set(uow: UnitOfWork, event: AgentPolicySet, stamp: Stamp) -> None:
    uow.put(AGENT_POLICY, AgentPolicy(event.allowed))


@PROJECTION.on(WorkspaceCreated)
def _workspace_created(uow: UnitOfWork, event: WorkspaceCreated, stamp: Stamp) -> None:
    uow.add(WORKSPACE_NAMES, KnownWorkspace(uow.workspace, event.name))


@PROJECTION.on(WorkspaceAdded)
def _workspace_added(uow: UnitOfWork, event: WorkspaceAdded, stamp: Stamp) -> None:
    uow.add(WORKSPACE_NAMES, KnownWorkspace(event.workspace_id, event.name))


@PROJECTION.on(TaskOpened)
def _task_opened(uow: UnitOfWork, event: TaskOpened, stamp: Stamp) -> None:
    uow.add(TOKENS, Caller(event.content.token_hash, caller_name(event.task_id), "task", deadline_of(event, stamp)))
