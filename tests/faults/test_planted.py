"""The checker must catch a server that is broken on purpose."""

import pytest

from tests.faults import faults
from tests.faults.checker import check
from tests.faults.run import trial_on
from tests.faults.trial import Traffic

_TRIES = 40  # Whether a race is lost is up to the scheduler. One or two tries are usual.


def only_traffic(trial):
    yield
    trial.await_writes(100)


def a_few_turns(trial):
    yield
    trial.await_exchanges(10, lambda each: each.client.startswith("waiter") and each.kind == "release", "some turns")


# For each site: its plants, the traffic and the fault that bring them out, and the signs of each under the name of its
# guarantee. Plants share a site only if none could pass for another.
SITES = [
    ("postgres", ["no-lock"], Traffic(12, team=False), only_traffic, {"one-holder": ["is valid", "clients held"]}),
    ("postgres", ["line-of-each-node"], Traffic(2, 0.1, team=False), a_few_turns, {"fair": ["was granted while"]}),
    (
        "sqlite",
        ["answer-before-commit"],
        Traffic(6, team=False),
        faults.kill_in_mid_batch,
        {"durable": ["is not in the log"]},
    ),
    (
        "sqlite",
        ["no-fence-check", "no-dependencies", "last-notice-again", "no-second-try", "shared-estimates"],
        Traffic(6, 0.1),
        only_traffic,
        {
            "fenced": ["which had ended", "known to be over"],
            "ready-only": ["waits on the dependency"],
            "told-once": ["again"],
            "delivered": ["was taken"],
            "task-scoped": ["the answer to", "event"],
        },
    ),
]


@pytest.mark.parametrize(
    ("database", "plants", "traffic", "fault", "signs"),
    SITES,
    indirect=["database"],
    ids=[", ".join(each[1]) for each in SITES],
)
def test_a_planted_fault_is_caught_under_the_name_of_its_guarantee(database, plants, traffic, fault, signs, tmp_path):
    unseen = {(guarantee, sign) for guarantee, some in signs.items() for sign in some}
    with trial_on(database, tmp_path, 1, traffic, plants) as trial:
        for _ in range(_TRIES):
            with trial.traffic():
                trial.inflict("planted", fault)
            for guarantee, evidence in check(trial.gather(replay=False)):
                unseen -= {(guarantee, sign) for sign in signs.get(guarantee, ()) if sign in evidence}
            if not unseen:
                break
    assert unseen == set()
