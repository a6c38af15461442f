"""Participants and their tokens."""

from functools import cache
from unicodedata import normalize

from passdown.server.eventstore.read_view import Snapshot
from passdown.server.eventstore.unit_of_work import Ledger
from passdown.server.features.identity import projection as participants
from passdown.server.features.leases import projection as leases
from passdown.server.runtime import paging
from passdown.server.runtime.context import Call
from passdown.server.runtime.idempotency import Write
from passdown.server.runtime.ids import new_token
from passdown.wire import participants as wire
from passdown.wire.common import Empty, Page, Paged, Written
from passdown_domain.access import Right, Role
from passdown_domain.clock import to_datetime
from passdown_domain.identity import participants as rules
from passdown_domain.identity.names import NameTaken, appearances, valid_name
from passdown_domain.leases.rules import revoke as revoke_lease

_LEASES_AT_ONCE = 500


async def add(call: Call, body: wire.NewParticipant) -> wire.Token:
    """Add a participant. The answer holds their token, which is shown this once."""
    name, token = valid_name(body.name), new_token()

    def decide(ledger: Ledger) -> wire.Token:
        admit(ledger, call.caller.name, name, body.role, token)
        return wire.Token(seq=ledger.seq, name=name, role=body.role, token=token)

    return await call.write(Right.ADMINISTER, Write(("participants.add", body), decide, wire.Token, holds_token=True))


async def rotate(call: Call, name: str, body: Empty) -> wire.Token:
    """Replace a participant's token; the old one stops at once. Anyone may rotate their own, an admin anyone's."""
    token = new_token()

    def decide(ledger: Ledger) -> wire.Token:
        participant = find(ledger, name)
        ledger.emit(call.caller.name, rules.rotate(participant, call.caller, token))
        return wire.Token(seq=ledger.seq, name=participant.name, role=participant.role, token=token)

    return await call.write(Right.READ, Write(("participants.rotate", name), decide, wire.Token, holds_token=True))


async def revoke(call: Call, name: str, body: Empty) -> Written:
    """Revoke a participant for good. Their token stops, and their leases end."""

    def decide(ledger: Ledger) -> Written:
        participant = find(ledger, name)
        ledger.emit(call.caller.name, rules.revoke(participant, admins=len(participants.admins(ledger, 2))))
        while held := leases.valid(ledger, _LEASES_AT_ONCE, holder=participant.name):
            ledger.emit(
                call.caller.name,
                *(revoke_lease(each, "The holder was revoked.", ledger.now) for each in held),
            )
        return Written(seq=ledger.seq)

    return await call.write(Right.ADMINISTER, Write(("participants.revoke", name), decide, Written))


async def listed(call: Call, query: Paged) -> Page[wire.Participant]:
    """List the participants, revoked ones too, in the order in which they were added."""

    def view(snapshot: Snapshot) -> Page[wire.Participant]:
        found = participants.listed(snapshot, paging.position_of(snapshot, query.cursor) or 0, query.limit + 1)
        return paging.page(
            snapshot, found, query.limit, lambda each: each.added_seq, lambda some: list(map(_shown, some))
        )

    return await call.read(Right.READ, view)


async def whoami(call: Call) -> wire.Identity:
    """Say whom the token stands for."""
    caller = call.caller
    return await call.read(
        Right.READ,
        lambda snapshot: wire.Identity(
            name=caller.name, role=caller.role, workspace=snapshot.head.name, workspace_id=snapshot.workspace
        ),
    )


def find(snapshot: Snapshot, name: str) -> rules.Participant:
    return rules.present(participants.named(snapshot, name), name)


def admit(ledger: Ledger, actor: str, name: str, role: Role, token: str) -> None:
    looks = appearances(name, _look_alikes())
    for taken in ledger.get_many(participants.APPEARANCES, looks):
        raise NameTaken(f"The name {name!r} is, or looks like, that of {taken.name!r}. Choose another.")
    content = rules.TokenHash(rules.hash_token(token))
    ledger.emit(actor, rules.ParticipantAdded(name=name, role=role, appearances=looks, content=content))


def _shown(participant: rules.Participant) -> wire.Participant:
    return wire.Participant(
        name=participant.name,
        role=participant.role,
        added_at=to_datetime(participant.added_at),
        revoked_at=None if participant.revoked_at is None else to_datetime(participant.revoked_at),
    )


@cache
def _look_alikes() -> dict[int, str]:
    """Each character that Unicode lists as confusable, and the one that stands for its group: ASCII if there is one."""
    from confusable_homoglyphs.confusables import confusables_data  # Large, and seldom needed.

    alike = {
        key.strip("\u200e"): [each["c"].strip("\u200e") for each in group] for key, group in confusables_data.items()
    }
    table = {ord("I"): "l", ord("1"): "l", ord("0"): "O"}
    for character, group in alike.items():
        if len(character) == 1 and not normalize("NFKC", character).isascii():
            # The data is a star: a group's prototype lists all the others, and each of them lists only it.
            table[ord(character)] = max([character, *group], key=lambda c: (c.isascii(), len(alike.get(c, ())), c))
    return table
