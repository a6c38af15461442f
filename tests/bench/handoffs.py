"""Posts for a benchmark to send."""

import random

_chance = random.Random(1)
# Made-up words, so that posts differ as a team's do and the search index has a vocabulary to keep.
_NOUNS = ["".join(_chance.choice("bdfgklmnprt") + _chance.choice("aiou") for _ in range(3)) for _ in range(5000)]
_HANDOFF = (
    "Goal: stop the {0} worker from retrying declined {1} jobs. "
    "Done: tests/test_{2}.py reproduces it; one declined {1} job made {n} attempts in {m} seconds on commit {commit}. "
    "The {0} worker reads from the {3} queue and calls the {4} service once for each {5} record. "
    "Each attempt is written to the {6} table with its response code, so the count above came from {7} rows. "
    "Still open: the {0} worker treats HTTP {status} as a passing fault. "
    "I tried lowering max_{8} to {k}, which failed because the {3} queue delivers the job again. "
    "The {9} account was used for {m} runs, and no real {10} was charged. "
    "Hypothesis: classify_{11} in {0}/{12}.py lacks a case for {status}. "
    "Next step: add that case and run tests/test_{2}.py, which needs only the {13} repository and the {14} fixture. "
    "Progress means one attempt for a declined {1} job, with all {n} {15} tests still passing."
)


def handoff():
    """A post of 150 words that meets the built-in rubric. No sentence of it is likely to come twice."""
    numbers = {name: _chance.randrange(2, 10_000) for name in "nmk"}
    commit, status = f"{_chance.getrandbits(28):07x}", _chance.randrange(400, 500)
    return _HANDOFF.format(*_chance.sample(_NOUNS, 16), **numbers, commit=commit, status=status)
