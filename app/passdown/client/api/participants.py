"""Participants, tokens and workspaces."""

from passdown.client.operations import Operations, Steps, segment
from passdown.client.transport import operation
from passdown.wire.common import PAGE_DEFAULT, Page, Paged, Written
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
from passdown_domain.access import Role


class Participants(Operations):
    @operation
    def whoami(self) -> Steps[Identity]:
        return self._get("/api/whoami", Identity)

    @operation
    def participants(self, *, limit: int = PAGE_DEFAULT, cursor: str | None = None) -> Steps[Page[Participant]]:
        return self._get("/api/participants", Page[Participant], Paged(limit=limit, cursor=cursor))

    @operation
    def add_participant(self, name: str, role: Role = "member", *, idempotency_key: str | None = None) -> Steps[Token]:
        """Add a participant. Their token is shown this once."""
        return self._write("/api/participants", Token, NewParticipant(name=name, role=role), idempotency_key)

    @operation
    def add_agent(self, name: str, *, idempotency_key: str | None = None) -> Steps[Token]:
        """Make a member that you own. It shares your quotas, and is revoked with you. Its token is shown this once."""
        return self._write("/api/agents", Token, NewAgent(name=name), idempotency_key)

    @operation
    def agent_policy(self) -> Steps[AgentPolicy]:
        return self._get("/api/agents/policy", AgentPolicy)

    @operation
    def set_agent_policy(self, *, allowed: bool, idempotency_key: str | None = None) -> Steps[Written]:
        """Let members make agents, or stop them. The agents that exist stay."""
        body = NewAgentPolicy(allowed=allowed)
        return self._write("/api/agents/policy", Written, body, idempotency_key, method="PUT")

    @operation
    def rotate_token(self, name: str, *, idempotency_key: str | None = None) -> Steps[Token]:
        """Replace a token. After rotating its own, a client is of no more use: make another with the new token."""
        return self._write(f"/api/participants/{segment(name, 'name')}/rotate", Token, None, idempotency_key)

    @operation
    def revoke_participant(self, name: str, *, idempotency_key: str | None = None) -> Steps[Written]:
        """Revoke a participant and their agents for good, and end their leases."""
        return self._write(f"/api/participants/{segment(name, 'name')}/revoke", Written, None, idempotency_key)

    @operation
    def add_workspace(self, name: str, *, idempotency_key: str | None = None) -> Steps[Workspace]:
        return self._write("/api/workspaces", Workspace, NewWorkspace(name=name), idempotency_key)
