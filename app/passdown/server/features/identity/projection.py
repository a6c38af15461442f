"""Participants, the appearances of their names, and what each token stands for."""

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import BigInteger, Connection, Index, select

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.state_tables import Derived, View
from passdown.server.eventstore.tables import Key
from passdown.server.eventstore.unit_of_work import Ledger, Projection
from passdown_domain.access import Caller
from passdown_domain.events import Stamp
from passdown_domain.identity.names import fold
from passdown_domain.identity.participants import Participant, ParticipantAdded, ParticipantRevoked, TokenRotated


class Appearance(Struct, frozen=True):
    looks_like: str
    name: str


PARTICIPANTS: View[Participant] = View(
    "participants",
    Participant,
    key=lambda participant: fold(participant.name),
    columns={
        "added_seq": Derived(BigInteger, lambda participant: participant.added_seq),
        "role": Derived(Key, lambda each: None if each.revoked_at else each.role, nullable=True),
    },
    indexes={"age": ("added_seq",), "role": ("role", "added_seq")},
)
APPEARANCES = View("appearances", Appearance, key=lambda appearance: appearance.looks_like)
TOKENS = View("tokens", Caller, key=lambda caller: caller.token_hash)
# A token is all that a request has, so this is the one key that does not start with the workspace.
Index("tokens_by_hash", TOKENS.table.c.key, unique=True)


def find_token(connection: Connection, token_hash: str) -> tuple[str, Caller] | None:
    """The workspace that a token belongs to, and what it stands for there."""
    table = TOKENS.table
    row = connection.execute(select(table.c.workspace, table.c.state).where(table.c.key == token_hash)).first()
    return (row.workspace, TOKENS.decode(row.state)) if row else None


def named(snapshot: Snapshot, name: str) -> Participant | None:
    return snapshot.get(PARTICIPANTS, fold(name))


def spelling(snapshot: Snapshot, name: str) -> str:
    """A name as the log spells it, for a filter that was typed in any case."""
    participant = named(snapshot, name)
    return participant.name if participant else name


def listed(snapshot: Snapshot, after: int, limit: int) -> list[Participant]:
    return snapshot.select(PARTICIPANTS, lambda c: [c.added_seq > after], "added_seq", limit)


def admins(snapshot: Snapshot, limit: int) -> list[Participant]:
    """The longest-standing admins who are not revoked."""
    return snapshot.select(PARTICIPANTS, lambda c: [c.role == "admin"], "added_seq", limit)


def end_token(ledger: Ledger, token_hash: str) -> None:
    ledger.put(TOKENS, replace(ledger.need(TOKENS, token_hash), ended_seq=ledger.seq))


projection = Projection()


@projection.on(ParticipantAdded)
def _added(ledger: Ledger, event: ParticipantAdded, stamp: Stamp) -> None:
    token_hash = event.content.token_hash
    ledger.add(PARTICIPANTS, Participant(event.name, event.role, token_hash, stamp.seq, stamp.now.wall))
    ledger.add(TOKENS, Caller(token_hash, event.name, event.role))
    for looks_like in event.appearances:
        ledger.add(APPEARANCES, Appearance(looks_like, event.name))


@projection.on(TokenRotated)
def _rotated(ledger: Ledger, event: TokenRotated, stamp: Stamp) -> None:
    participant = ledger.need(PARTICIPANTS, fold(event.name))
    end_token(ledger, participant.token_hash)
    ledger.put(PARTICIPANTS, replace(participant, token_hash=event.content.token_hash))
    ledger.add(TOKENS, Caller(event.content.token_hash, participant.name, participant.role))


@projection.on(ParticipantRevoked)
def _revoked(ledger: Ledger, event: ParticipantRevoked, stamp: Stamp) -> None:
    participant = ledger.need(PARTICIPANTS, fold(event.name))
    end_token(ledger, participant.token_hash)
    ledger.put(PARTICIPANTS, replace(participant, revoked_at=stamp.now.wall))
