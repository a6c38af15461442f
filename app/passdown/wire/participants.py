"""Participants, tokens and workspaces."""

from datetime import datetime

from passdown.wire.common import Answer, Name, Request, Written
from passdown_domain.access import Role


class NewParticipant(Request, frozen=True, kw_only=True):
    name: Name
    role: Role


class NewAgent(Request, frozen=True, kw_only=True):
    name: Name


class NewAgentPolicy(Request, frozen=True, kw_only=True):
    allowed: bool


class AgentPolicy(Answer, frozen=True, kw_only=True):
    """Whether members may make agents."""

    allowed: bool


class NewWorkspace(Request, frozen=True, kw_only=True):
    name: Name


class Participant(Answer, frozen=True, kw_only=True):
    """An agent is a member with an `owner`, who made it."""

    name: str
    role: Role
    added_at: datetime
    revoked_at: datetime | None
    owner: str | None = None


class Token(Written, frozen=True, kw_only=True):
    """A participant's new token. It is shown this once."""

    name: str
    role: Role
    token: str
    owner: str | None = None


class Workspace(Written, frozen=True, kw_only=True):
    """A new workspace, and the token of its participant `admin`."""

    id: str
    name: str
    token: str


class Identity(Answer, frozen=True, kw_only=True):
    name: str
    role: str
    workspace: str
    workspace_id: str
    owner: str | None = None
