"""What a sentence can do in a handoff, and the linear model that tells. `make train` makes its weights."""

import math
import operator
from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files

import msgspec

WEIGHTS_FILE = "weights.msgpack"
PLACE_VALUE = 0.7


class Role(StrEnum):
    """A sentence may have several roles, or none. `training/README.md` defines each."""

    GOAL = auto()
    RESULT = auto()
    ATTEMPT = auto()
    OPEN = auto()
    BLOCKER = auto()
    GUESS = auto()
    STEP = auto()
    CRITERION = auto()
    ENDING = auto()
    PROMISE = auto()
    OPINION = auto()
    VAGUE = auto()
    ENDLESS = auto()
    UNSHOWN = auto()
    INVENTED = auto()
    CERTAIN = auto()
    UNTESTED = auto()
    BUSYWORK = auto()
    UPTAKE = auto()


_ROLES = tuple(Role)


class Weights(msgspec.Struct, frozen=True):
    """A logistic regression for each role. A feature's row holds one signed byte for each, in units of `unit`."""

    unit: float
    biases: list[float]
    rows: dict[str, bytes]

    def sums(self, features: Collection[str]) -> list[int]:
        """Whole numbers add up alike in any order, which keeps a verdict the same from run to run."""
        table = memoryview(b"".join(filter(None, map(self.rows.get, features)))).cast("b")
        return [sum(table[at :: len(_ROLES)]) for at in range(len(_ROLES))]


def by_wording(features: Collection[str]) -> list[float]:
    """The log-odds of each role, from a sentence's words alone."""
    model = weights()
    scale = model.unit * wording_value(len(features))
    return [bias + scale * total for bias, total in zip(model.biases, model.sums(features), strict=True)]


def with_place(scores: Sequence[float], features: Collection[str]) -> list[float]:
    return list(map(operator.add, scores, _by_place(frozenset(features))))


@lru_cache(maxsize=1024)  # Most sentences stand in one of a few places.
def _by_place(features: frozenset[str]) -> list[float]:
    return [weights().unit * PLACE_VALUE * total for total in weights().sums(features)]


def chances_of(scores: Sequence[float]) -> dict[Role, float]:
    return {role: (1 + math.tanh(score / 2)) / 2 for role, score in zip(_ROLES, scores, strict=True)}


def wording_value(count: int) -> float:
    """Each feature of a long sentence counts for less."""
    return float(count**-0.3)


@cache
def weights() -> Weights:
    return msgspec.msgpack.decode(files(__package__).joinpath(WEIGHTS_FILE).read_bytes(), type=Weights)
