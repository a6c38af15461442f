"""Agents: members that a participant made for themselves.

An agent's owner is whoever made it, and may be an agent too. Its principal is the participant at the top of that chain.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from passdown_domain.access import Caller, Right
from passdown_domain.errors import Conflict, Forbidden
from passdown_domain.events import Event
from passdown_domain.identity.participants import Participant
from passdown_domain.limits import limit

# It counts the agents of agents too, and so bounds what one revocation ends.
AGENTS_MAX = limit("agents_per_participant_max", 100)


class AgentPolicy(Struct, frozen=True):
    allowed: bool = True


class AgentPolicySet(Event, frozen=True, kw_only=True):
    TYPE = "agents.policy_set"
    allowed: bool


class AgentsOff(Forbidden):
    """An admin has turned off members' own agents."""

    code = "agents_off"


class TooManyAgents(Conflict):
    """The caller's principal has all the agents that one participant may."""

    code = "too_many_agents"


def require_may_add(by: Caller, policy: AgentPolicy, agents: Sequence[Participant]) -> None:
    """`agents` are those of the caller's principal that are not revoked."""
    if not (policy.allowed or by.may(Right.ADMINISTER)):
        raise AgentsOff(
            "In this workspace only admins make agents. Ask one for a token from `passdown participant add NAME`, "
            "and give it to `passdown setup --token -`."
        )
    if len(agents) >= AGENTS_MAX:
        raise TooManyAgents(
            f"{by.principal} has {AGENTS_MAX} agents, which is the limit. `passdown agent prune` revokes those of "
            "working copies that are gone, and `passdown participant revoke NAME` any other."
        )


def made_by(owner: str, agents: Sequence[Participant]) -> list[Participant]:
    """Those of the agents that `owner` made, those that these made, and so on."""
    by_owner: defaultdict[str | None, list[Participant]] = defaultdict(list)
    for agent in agents:
        by_owner[agent.owner].append(agent)
    found = list(by_owner[owner])
    for agent in found:
        found += by_owner[agent.name]
    return found
