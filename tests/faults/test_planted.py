"""The checker must catch a server that is broken on purpose."""

import pytest

from tests.faults import faults
from tests.faults.checker import check
from tests.faults.run import trial_on

_TRIES = 20  # Whether a race is lost is up to the scheduler. One or two tries are usual.


def only_traffic(trial):
    yield
    trial.await_writes(100)


def a_few_turns(trial):
    yield
    trial.await_exchanges(10, lambda each: each.client.startswith("waiter") and each.kind == "release", "some turns")


@pytest.mark.parametrize(
    ("database", "plant", "fault", "guarantee", "signs"),
    [
        ("postgres", "no-lock", only_traffic, "one-holder", ["is valid", "clients held"]),
        ("sqlite", "no-fence-check", only_traffic, "fenced", ["which had ended", "known to be over"]),
        ("postgres", "line-of-each-node", a_few_turns, "fair", ["was granted while"]),
        ("sqlite", "answer-before-commit", faults.kill_in_mid_batch, "durable", ["is not in the log"]),
    ],
    indirect=["database"],
    ids=["no-lock", "no-fence-check", "line-of-each-node", "answer-before-commit"],
)
def test_a_planted_fault_is_caught_under_the_name_of_its_guarantee(database, plant, fault, guarantee, signs, tmp_path):
    with trial_on(database, tmp_path, seed=1, workers=12, plant=plant) as trial:
        for _ in range(_TRIES):
            with trial.traffic():
                trial.inflict(plant, fault)
            found = [each.evidence for each in check(trial.gather(replay=False)) if each.guarantee == guarantee]
            if not (unseen := [sign for sign in signs if not any(sign in evidence for evidence in found)]):
                break
    assert unseen == []
