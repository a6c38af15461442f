"""A seeded backlog: features that are split into parts, with the time that each takes and the holders that vanish."""

import random
from typing import NamedTuple

VANISHING = 0.05
RENEWALS_PER_LEASE = 3  # As the client does.

_SECONDS = 0.5, 1.5
_PARTS = 3, 12
_PRIORITY_WEIGHTS = 5, 20, 50, 20, 5
_LOOSE, _FOLLOWING = 0.5, 0.35  # Of features, those that are one piece and those that may come after others.


class Piece(NamedTuple):
    """Pieces are named by their place in the backlog. Each of `vanishes` is how long one holder lasts, in turn."""

    seconds: float
    priority: int = 2
    after: tuple[int, ...] = ()
    parent: int | None = None
    vanishes: tuple[float, ...] = ()


def backlog(count, seed, scale=1):
    """`scale` is the mean of a piece's seconds. A piece names only earlier ones, which are at least as urgent."""
    chance, pieces, features = random.Random(seed), [], []

    def add(priority, after, parent=None):
        seconds, vanishes = chance.uniform(*_SECONDS) * scale, []
        while chance.random() < VANISHING:
            vanishes.append(chance.uniform(0, seconds))
        pieces.append(Piece(seconds, priority, tuple(after), parent, tuple(vanishes)))
        return len(pieces) - 1

    def some(numbers, most):
        return chance.sample(numbers, min(len(numbers), chance.randint(0, most)))

    while len(pieces) < count:
        [priority] = chance.choices(range(len(_PRIORITY_WEIGHTS)), _PRIORITY_WEIGHTS)
        as_urgent = [each for each in features if pieces[each].priority <= priority]
        feature, parts = add(priority, some(as_urgent, 2) if chance.random() < _FOLLOWING else ()), []
        features.append(feature)
        for _ in range(0 if chance.random() < _LOOSE else chance.randint(*_PARTS)):
            parts.append(add(priority, some(parts, 2), feature))
    return pieces[:count]


def prerequisites(pieces):
    """For each piece, those that must be done first: its dependencies, its ancestors' dependencies and its children."""
    needs = []
    for piece in pieces:
        needs.append({*piece.after, *(() if piece.parent is None else needs[piece.parent])})
    for number, piece in enumerate(pieces):
        if piece.parent is not None:
            needs[piece.parent].add(number)
    return needs


def renewals(seconds, lease_seconds):
    """When a holder who works for `seconds` renews, counted from the grant."""
    interval = lease_seconds / RENEWALS_PER_LEASE
    return [interval * count for count in range(1, int(seconds / interval) + 1)]
