"""The checker's model of the line: no claim that waits is granted before an earlier one that it conflicts with."""

from bisect import bisect_left
from collections import defaultdict
from math import inf

from tests.faults.checker.leases import conflict

# Seconds. A client cannot see its claim arrive. It has, once its node has taken a write that was sent this much later.
_ARRIVAL = 0.25
_JUMP_THE_QUEUE = ("renew", "renew_many", "status")  # So these show nothing about what was sent before them.
# A place outlives its request by four seconds if its node dies. A paused node may start on a request seconds late.
_PLACE_OUTLIVES = 4.5
_UNANSWERED_LINGERS = 60


def check(history):
    for earlier, later, overtaken in rivalries(history):
        if overtaken:
            lead = later.sent - earlier.sent
            yield "fair", f"{later.key} was granted while {earlier.key} waited, which came {lead:.1f} seconds earlier"
    yield from _those_ahead_were_there(history.exchanges)


def rivalries(history):
    """Each claim in line, with each rival that came to wait after it and was granted, and whether that overtook it."""
    operations = [tries for tries in history.operations() if _waits(tries[0])]
    starts, arrived_by = [tries[0].sent for tries in operations], _arrivals(history.exchanges)
    for earlier, *_ in operations:
        if earlier.unsure or _held_up(earlier, history.silences):
            continue
        for tries in operations[bisect_left(starts, arrived_by(earlier)) : bisect_left(starts, earlier.ended)]:
            granted = next((each for each in tries if each.succeeded), None)
            if granted and _rivals(earlier, granted):
                if earlier.succeeded:
                    yield earlier, tries[0], granted.answer["seq"] < earlier.answer["seq"]
                else:
                    yield earlier, tries[0], granted.ended < earlier.sent + earlier.request["wait_seconds"]


def _held_up(claim, silences):
    """A request that met a partition comes when TCP next sends it, which may be after later ones."""
    return any(node == claim.node and start < claim.ended and claim.sent < end for node, start, end in silences)


def _arrivals(exchanges):
    firsts, by_node = set(), defaultdict(list)
    for each in sorted(exchanges, key=lambda each: each.sent):
        if each.acknowledged and each.key not in firsts and each.kind not in _JUMP_THE_QUEUE:
            by_node[each.node].append((each.sent, each.ended))
        firsts.add(each.key)

    def arrived_by(claim):
        writes = by_node[claim.node]
        first = bisect_left(writes, (claim.sent + _ARRIVAL,))
        return min((ended for _, ended in writes[first : first + 20]), default=inf)

    return arrived_by


def _those_ahead_were_there(exchanges):
    """A line that let nobody through would be fair too."""
    waits = [each for each in exchanges if _waits(each)]
    for refused in (each for each in exchanges if each.answer.get("ahead")):
        theirs = (each for each in waits if each.client == refused.answer["ahead"] and _rivals(each, refused))
        if not _waits(refused) or not any(each.sent < refused.ended and _gone(each) > refused.sent for each in theirs):
            yield "fair", f"{refused.key} was kept behind {refused.answer['ahead']}, who was not waiting"


def _gone(claim):
    return claim.ended + (_UNANSWERED_LINGERS if claim.status is None else _PLACE_OUTLIVES)


def _waits(exchange):
    return exchange.kind == "claim" and exchange.request.get("wait_seconds")


def _rivals(one, other):
    return conflict({"mode": "exclusive"} | one.request, {"mode": "exclusive"} | other.request)
