"""The line of claims that wait. A workspace has one, whichever nodes its waiters came to.

A claim that waits is not granted while an earlier one that it conflicts with is in line. The line is no part of the
log: it decides who is next, and never who holds what.
"""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from passdown_domain.clock import SECOND, Instant, Now, to_datetime
from passdown_domain.errors import Refusal, TooManyRequests, Unavailable
from passdown_domain.leases.budget import STEPS_MAX, Budget, TooBroad
from passdown_domain.leases.events import Mode
from passdown_domain.leases.forms import share_a_file
from passdown_domain.leases.paths import literal_ends
from passdown_domain.leases.repositories import meet, tags_of
from passdown_domain.leases.resources import compared_as, pattern_of
from passdown_domain.leases.rules import Claim, LeaseHeld
from passdown_domain.leases.state import Lease
from passdown_domain.limits import limit

WAITERS_MAX = limit("waiting_claims_max", 1000)
WAITERS_EACH_MAX = limit("waiting_claims_per_participant_max", 500)
CHARACTERS_MAX = limit("waiting_claims_max_characters", 400_000)  # Half of them for one participant.
PLACE_LIFE = limit("place_in_line_kept_seconds", 4) * SECOND
TICKET_LIFE = limit("turn_in_line_remembered_seconds", 120) * SECOND

_STARTS_A_STEP = 32


class Wish(Struct, frozen=True, array_like=True):
    """As much of a claim as tells what it conflicts with. Every path that it names begins with one of `starts`."""

    participant: str
    mode: Mode
    names: frozenset[str]
    forms: tuple[str, ...]
    tags: frozenset[str]
    starts: tuple[str, ...]
    size: int  # In characters.
    principal: str = ""  # Whose room in the line it takes.


class Place(Struct, frozen=True, array_like=True):
    """`id` will be that of its lease, so that those behind it wait for one thing until that lease has ended.

    `request` is the one that stands here now. Between two requests there is none. A place lapses at `until`, in steady
    time, unless a node vouches for it. It then holds nobody up, but for a while its claim can come back to it. `behind`
    is the lease that it, or one ahead of it, was last refused for.
    """

    id: str
    ticket: int
    wish: Wish
    key: str | None
    request: str | None
    until: Instant
    behind: str = ""


class Line(Struct, frozen=True):
    """`places` are in the order of their tickets, of which `tickets` have been given out."""

    places: tuple[Place, ...] = ()
    tickets: int = 0


def wish_of(claim: Claim, principal: str) -> Wish:
    names = frozenset(resource for resource in claim.resources if not pattern_of(resource))
    forms = dict.fromkeys(form for each in claim.resources for form in map(pattern_of, compared_as(each)) if form)
    starts = tuple(dict.fromkeys(literal_ends(form)[0] for form in forms))
    tags = tags_of(claim.scope) if forms else frozenset()
    size = sum(map(len, (*names, *forms, *tags, *starts)))
    return Wish(claim.holder, claim.mode, names, tuple(forms), tags, starts, size, principal)


def vouched_for(line: Line, requests: Collection[str], now: Now) -> Line:
    """The line once a node has said that these requests still wait."""
    until = now.steady + PLACE_LIFE
    places = (replace(place, until=until) if place.request in requests else place for place in line.places)
    return remembered(replace(line, places=tuple(places)), (), now)


def standing(line: Line, requests: Collection[str], now: Now) -> Line:
    """The places that have not lapsed. `requests` are known to be still waiting."""
    return _lasting_past(line, now.steady, requests)


def remembered(line: Line, requests: Collection[str], now: Now) -> Line:
    """Those, and the places that a claim can still come back to."""
    return _lasting_past(line, now.steady - TICKET_LIFE, requests)


def _lasting_past(line: Line, instant: Instant, requests: Collection[str]) -> Line:
    return replace(line, places=tuple(p for p in line.places if instant < p.until or p.request in requests))


def place_for(line: Line, request: str, wish: Wish, key: str | None) -> Place | None:
    """A request's own place, or else one that was kept for its claim, or that an earlier try with its key has."""
    alike = [place for place in line.places if place.wish == wish]
    own = (place for place in alike if place.request == request or (key and place.key == key))
    return next(own, None) or next((place for place in alike if place.request is None), None)


def last_ahead(line: Line, place: Place) -> Place | None:
    """The nearest earlier place that this one conflicts with. Where that would take too long to tell, it does."""
    budget = Budget(STEPS_MAX // 2)
    for other in reversed(line.places):
        try:
            if other.ticket < place.ticket and _conflict(place.wish, other.wish, budget):
                return other
        except TooBroad:
            return other
    return None


def _conflict(one: Wish, other: Wish, budget: Budget) -> bool:
    if one.mode == other.mode == "shared":
        return False
    if not one.names.isdisjoint(other.names):
        return True
    if not meet(one.tags, other.tags):
        return False
    budget.spend(len(one.starts) * len(other.starts) // _STARTS_A_STEP)
    if not any(start.startswith(b.starts) for a, b in ((one, other), (other, one)) for start in a.starts):
        return False
    return any(share_a_file(a, b, budget.spend) for a in one.forms for b in other.forms)


def stand(line: Line, place: Place, now: Now) -> Line:
    """The line with this place in it. One that is new must find room, if need be where others have lapsed."""
    others = leave(line, place).places
    if len(others) == len(line.places):
        try:
            _require_room(others, place.wish)
        except Refusal:
            _require_room(others := standing(line, (), now).places, place.wish)
    return Line(tuple(sorted((*others, place), key=lambda each: each.ticket)), max(line.tickets, place.ticket))


def _require_room(others: tuple[Place, ...], wish: Wish) -> None:
    everyone = [wish, *(place.wish for place in others)]
    own = [each for each in everyone if each.principal == wish.principal]
    if len(own) > WAITERS_EACH_MAX or sum(each.size for each in own) > CHARACTERS_MAX // 2:
        raise TooManyRequests(
            f"You may have {WAITERS_EACH_MAX:,} claims waiting, which name {CHARACTERS_MAX // 2:,} characters in all. "
            "An owner and their agents count as one. Let some end, then claim again."
        )
    if len(everyone) > WAITERS_MAX or sum(each.size for each in everyone) > CHARACTERS_MAX:
        raise Unavailable("Too many claims are waiting. Retry shortly.")


def leave(line: Line, place: Place) -> Line:
    return replace(line, places=tuple(other for other in line.places if other.id != place.id))


def step_out(line: Line, request: str, coming_back: bool, now: Now) -> Line:
    """The line after a request has ended without a lease. A claim that is coming back keeps its place a while."""
    place = next((place for place in line.places if place.request == request), None)
    if place is None:
        return line
    kept = replace(place, request=None, until=now.steady + PLACE_LIFE)
    return stand(line, kept, now) if coming_back else leave(line, place)


def not_yet_its_turn(ahead: Place, lease: Lease, claim: Claim, now: Now) -> LeaseHeld:
    """`lease` is the one that the place ahead is behind."""
    return LeaseHeld(
        f"{ahead.wish.participant} has waited longer for some of the same, behind {lease.holder}'s lease on "
        f"{', '.join(lease.resources)}. Wait longer, or take other work. If you hold what they wait for, release it "
        "and claim all that you need at once.",
        holder=lease.holder,
        expires_at=to_datetime(lease.expiry(now)),
        resource=next((each for each in claim.resources if each in ahead.wish.names), claim.resources[0]),
        lease_id=lease.id,
        ahead=ahead.wish.participant,
    )
