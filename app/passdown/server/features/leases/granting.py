"""Deciding a claim under the lock, with or without regard to the line."""

from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace

from passdown.server.eventstore.read_view import ReadView
from passdown.server.eventstore.state_tables import Ref, StateTable
from passdown.server.eventstore.unit_of_work import UnitOfWork
from passdown.server.features.leases.projection import LEASES, SLOTS
from passdown.server.features.leases.rivals import last_on, rivals
from passdown.server.features.threads.queries import find_thread
from passdown.server.runtime.ids import new_id
from passdown_domain import ids
from passdown_domain.access import SERVER
from passdown_domain.errors import Refusal
from passdown_domain.leases import line as lines
from passdown_domain.leases import rules
from passdown_domain.leases.budget import Budget
from passdown_domain.leases.line import Line, Place
from passdown_domain.leases.resources import threads_of
from passdown_domain.leases.rules import Claim, Crowded, LeaseHeld
from passdown_domain.threads.rules import require_claimable

# One row for a workspace. It is operational: no event holds it, and a rebuild leaves it alone.
LINES: StateTable[Line] = StateTable("lines", Line, key=lambda _: "")
THE_LINE: Ref = (LINES, "")


class MustWait(Refusal):
    """A claim now has a place in line. It is worth trying again once one of `blockers` is no place or valid lease."""

    place: Place
    blockers: frozenset[str]


@dataclass(frozen=True, slots=True)
class Turn:
    """One try of a waiting request. `ticket` is the one that it had, and `present` are this node's waiting requests."""

    request: str
    key: str | None
    ticket: int | None
    present: Collection[str]
    last: bool


def line_of(view: ReadView) -> Line:
    return view.get(*THE_LINE) or Line()


def grant_claim(uow: UnitOfWork, wanted: Claim, budget: Budget | None = None) -> str:
    """Grant a claim and return the lease's id, or refuse it with nothing appended.

    A command that tries several claims gives them one `budget`.
    """
    _require_claimable(uow, wanted)
    return _grant(uow, wanted, new_id(ids.LEASE), budget or Budget())


def grant_in_turn(uow: UnitOfWork, wanted: Claim, principal: str, turn: Turn) -> str:
    """The same for a claim that waits. It raises `MustWait`, or at its last try the refusal."""
    _require_claimable(uow, wanted)
    line = lines.remembered(line_of(uow), turn.present, uow.now)
    wish, budget = lines.wish_of(wanted, principal), Budget()
    kept = lines.place_for(line, turn.request, wish, turn.key)
    lease_id, ticket = (kept.id, kept.ticket) if kept else (new_id(ids.LEASE), turn.ticket or line.tickets + 1)
    place = Place(lease_id, ticket, wish, turn.key, turn.request, uow.now.steady + lines.PLACE_LIFE)

    def wait(behind: str, blockers: frozenset[str], refusal: LeaseHeld | None = None) -> Refusal:
        uow.put(LINES, lines.stand(line, replace(place, behind=behind), uow.now))
        return refusal if refusal and turn.last else MustWait("", place=place, blockers=blockers)

    ahead = lines.last_ahead(lines.standing(line, turn.present, uow.now), place)
    if ahead and not turn.last:
        raise wait(ahead.behind, frozenset([ahead.id]))
    try:
        if ahead:
            rules.check_conflicts(wanted, rivals(uow, wanted, budget), uow.now)
            raise lines.not_yet_its_turn(ahead, uow.need(LEASES, ahead.behind), wanted, uow.now)
        _grant(uow, wanted, lease_id, budget)
    except LeaseHeld as held:
        blockers = held.sharers if isinstance(held, Crowded) else frozenset([held.lease_id])
        raise wait(held.lease_id, blockers, held) from None
    if line_of(uow).places:
        uow.put(LINES, lines.leave(line, place))
    return lease_id


def _require_claimable(uow: UnitOfWork, wanted: Claim) -> None:
    for thread_id in threads_of(wanted.resources):
        require_claimable(find_thread(uow, thread_id))


def _grant(uow: UnitOfWork, wanted: Claim, lease_id: str, budget: Budget) -> str:
    uow.prefetch((SLOTS, key) for key in wanted.slot_keys)
    uow.emit(SERVER, *rules.check_conflicts(wanted, rivals(uow, wanted, budget), uow.now))
    uow.emit(wanted.holder, rules.grant(wanted, lease_id, uow.head.fence, last_on(uow, wanted), uow.now))
    return lease_id
