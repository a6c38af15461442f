"""That no piece was done twice or early, by the agents' own records and by the log."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from tests.bench.fleet.graph import prerequisites


@dataclass
class Turn:
    """One holder's time with a piece. The piece was surely theirs from `began` until `ended`."""

    lease: str
    piece: int
    began: float
    ended: float = inf
    done: bool = False


def logged_turns(events, numbers):
    """The turns as the log has them, with `seq` for the time. `numbers` has each resource's piece."""
    turns = {}
    for event in events:
        lease = event.data["lease_id"]
        if event.type == "lease.granted":
            turns[lease] = Turn(lease, numbers[event.data["resources"][0]], event.seq)
        elif event.type != "lease.renewed":
            turns[lease].ended, turns[lease].done = event.seq, event.data.get("state") == "done"
    return list(turns.values())


def violations(pieces, recorded, logged):
    def outcomes(turns):
        return {(turn.lease, turn.piece, turn.done) for turn in turns}

    differing = sorted({piece for _, piece, _ in outcomes(recorded) ^ outcomes(logged)})
    return [
        *(f"by the agents, {each}" for each in _violations(pieces, recorded)),
        *(f"by the log, {each}" for each in _violations(pieces, logged)),
        *(f"the agents and the log differ on piece {piece}" for piece in differing),
    ]


def _violations(pieces, turns):
    turns_of = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn.began):
        turns_of[turn.piece].append(turn)
    done_at = {turn.piece: turn.ended for turn in turns if turn.done}
    for number, needs in enumerate(prerequisites(pieces)):
        own = turns_of[number]
        if (times := sum(turn.done for turn in own)) != 1:
            yield f"piece {number} was done {times} times"
        if any(first.done or second.began < first.ended for first, second in pairwise(own)):
            yield f"piece {number} was given out while it was held or done"
        for need in sorted(needs):
            if own and own[0].began < done_at.get(need, inf):
                yield f"piece {number} was given out before piece {need} was done"
