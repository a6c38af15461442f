"""Participants and their tokens. Each participant has one valid token at a time."""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import Struct

from passdown_domain.access import Caller, Right, Role, require
from passdown_domain.clock import Instant
from passdown_domain.errors import Conflict, NotFound, invalid
from passdown_domain.events import Audience, Event
from passdown_domain.limits import limit

TOKEN_MIN = limit("admin_token_min_characters", 32)


class Participant(Struct, frozen=True):
    """An agent has `owners`, the nearest first. `revoked_with` are the agents that were revoked with it."""

    name: str
    role: Role
    token_hash: str
    added_seq: int
    added_at: Instant
    revoked_at: Instant | None = None
    owners: tuple[str, ...] = ()
    revoked_with: tuple[str, ...] = ()

    @property
    def owner(self) -> str | None:
        return self.owners[0] if self.owners else None

    @property
    def principal(self) -> str:
        return self.caller.principal

    @property
    def caller(self) -> Caller:
        return Caller(self.token_hash, self.name, self.role, owners=self.owners)


class TokenHash(Struct, frozen=True):
    token_hash: str


class ParticipantEvent(Event, frozen=True, kw_only=True):
    AUDIENCE = Audience.NOBODY
    name: str

    @property
    def subjects(self) -> tuple[str, ...]:
        return (f"participant:{self.name}",)


class ParticipantAdded(ParticipantEvent, frozen=True, kw_only=True):
    TYPE = "participant.added"
    role: Role
    appearances: tuple[str, ...]
    owner: str | None = None
    content: TokenHash


class ParticipantRevoked(ParticipantEvent, frozen=True, kw_only=True):
    """Each of its `agents` has such an event of its own, right after this one."""

    TYPE = "participant.revoked"
    agents: tuple[str, ...] = ()


class TokenRotated(ParticipantEvent, frozen=True, kw_only=True):
    TYPE = "token.rotated"
    content: TokenHash


class TokenRecovered(TokenRotated, frozen=True, kw_only=True):
    """A rotation by someone with access to the database and no token."""

    TYPE = "token.recovered"


class ParticipantGone(Conflict):
    """The participant was revoked. Names are never used again, so that the log stays unambiguous."""

    code = "participant_revoked"


class LastAdmin(Conflict):
    """A workspace always keeps one admin."""

    code = "last_admin"


def hash_token(token: str) -> str:
    """Tokens are long and random, so a plain hash is as safe as a slow one."""
    return sha256(token.encode(errors="replace")).hexdigest()


def present(participant: Participant | None, name: str) -> Participant:
    if participant is None:
        raise NotFound(f"There is no participant named {name!r}. `passdown participant list` shows them.")
    if participant.revoked_at is not None:
        raise ParticipantGone(f"{participant.name} was revoked. Add a participant under a new name.")
    return participant


def rotate(participant: Participant, by: Caller, token: str) -> TokenRotated:
    """Replace a token. Anyone may replace their own and their agents', and an admin anyone's."""
    if by.name not in (participant.name, *participant.owners):
        require(by, Right.ADMINISTER)
    return TokenRotated(name=participant.name, content=TokenHash(hash_token(token)))


def require_may_revoke(participant: Participant | None, by: Caller) -> None:
    """An agent may be revoked by its owners and by itself. Anyone else only by an admin."""
    if not (participant and participant.owners and by.name in (participant.name, *participant.owners)):
        require(by, Right.ADMINISTER)


def revoke(participant: Participant, agents: Sequence[Participant], admins: int) -> list[ParticipantRevoked]:
    if participant.role == "admin" and admins <= 1:
        raise LastAdmin(f"{participant.name} is the last admin. Add another admin first.")
    names = tuple(agent.name for agent in agents)
    return [ParticipantRevoked(name=participant.name, agents=names), *(ParticipantRevoked(name=name) for name in names)]


def recover(admin: Participant, token: str) -> TokenRecovered:
    if admin.role != "admin":
        raise invalid("name", f"must be an admin. An admin can rotate the token of {admin.name}.")
    return TokenRecovered(name=admin.name, content=TokenHash(hash_token(token)))


def valid_admin_token(token: str) -> str:
    """A first token that the operator chose. It must fit in a header."""
    if len(token) < TOKEN_MIN or not all("!" <= character <= "~" for character in token):
        raise invalid("PASSDOWN_ADMIN_TOKEN", f"must be {TOKEN_MIN} or more ASCII characters, with no spaces.")
    return token
