"""The routes of participants, agents, workspaces and sign-in links."""

from litestar import get, post, put
from litestar.params import FromPath

from passdown.server.features.identity import commands, queries, sign_ins
from passdown.server.http.api import Context, Decoded, api_router
from passdown.wire.common import Empty, Page, Paged, Written
from passdown.wire.participants import (
    AgentPolicy,
    Identity,
    NewAgent,
    NewAgentPolicy,
    NewParticipant,
    NewWorkspace,
    Participant,
    Token,
    Workspace,
)
from passdown.wire.sign_ins import SignInLink
from passdown_domain.identity.agents import AgentsOff, TooManyAgents
from passdown_domain.identity.names import NameTaken
from passdown_domain.identity.participants import LastAdmin, ParticipantGone


@get("/api/whoami", operation_id="participants_whoami")
async def whoami(context: Context) -> Identity:
    """Say whom the token stands for."""
    return await queries.whoami(context)


@get("/api/participants", operation_id="participants_listed")
async def list_participants(context: Context, params: Decoded[Paged]) -> Page[Participant]:
    """List the participants, revoked ones too, in the order in which they were added."""
    return await queries.list_participants(context, params)


@post("/api/participants", operation_id="participants_add", status_code=201, refusals=[NameTaken])
async def add_participant(context: Context, payload: Decoded[NewParticipant]) -> Token:
    """Add a participant. The answer holds their token, which is shown this once."""
    return await commands.add_participant(context, payload)


@post(
    "/api/participants/{name:str}/rotate",
    operation_id="participants_rotate",
    status_code=200,
    refusals=[ParticipantGone],
)
async def rotate_token(context: Context, name: FromPath[str], payload: Decoded[Empty]) -> Token:
    """Replace a participant's token; the old one stops at once.

    Anyone may rotate their own and their agents', and an admin anyone's.
    """
    return await commands.rotate_token(context, name, payload)


@post(
    "/api/participants/{name:str}/revoke",
    operation_id="participants_revoke",
    status_code=200,
    refusals=[ParticipantGone, LastAdmin],
)
async def revoke_participant(context: Context, name: FromPath[str], payload: Decoded[Empty]) -> Written:
    """Revoke a participant for good, with the agents that they made. Their tokens stop, and their leases end.

    An admin may revoke anyone. An agent may also be revoked by its owners, and by itself.
    """
    return await commands.revoke_participant(context, name, payload)


@post("/api/agents", operation_id="agents_add", status_code=201, refusals=[NameTaken, AgentsOff, TooManyAgents])
async def add_agent(context: Context, payload: Decoded[NewAgent]) -> Token:
    """Make an agent: a member that the caller owns and shares their quotas with. Its token is shown this once."""
    return await commands.add_agent(context, payload)


@get("/api/agents/policy", operation_id="agents_policy")
async def get_agent_policy(context: Context) -> AgentPolicy:
    """Say whether members may make agents. Admins always may."""
    return await queries.get_agent_policy(context)


@put("/api/agents/policy", operation_id="agents_set_policy")
async def set_agent_policy(context: Context, payload: Decoded[NewAgentPolicy]) -> Written:
    """Let members make agents, or stop them. The agents that exist stay. This is for admins."""
    return await commands.set_agent_policy(context, payload)


@post("/api/workspaces", operation_id="workspaces_add", status_code=201, refusals=[NameTaken])
async def add_workspace(context: Context, payload: Decoded[NewWorkspace]) -> Workspace:
    """Make a workspace with its own log and admin. This is for the admins of the first workspace."""
    return await commands.add_workspace(context, payload)


@post("/api/sign-in-links", operation_id="sign_ins_link", status_code=201)
async def create_link(context: Context, payload: Decoded[Empty]) -> SignInLink:
    """Make a link that signs one browser in as the caller. It works once, for ten minutes, and appends no event."""
    return await sign_ins.create_link(context, payload)


ROUTERS = [
    api_router(
        "participants",
        [whoami, list_participants, add_participant, rotate_token, revoke_participant, add_workspace, create_link],
    ),
    api_router("agents", [add_agent, get_agent_policy, set_agent_policy]),
]
