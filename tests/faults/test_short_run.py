"""Each fault once, on each site. `make faults` is the long run."""

import pytest

from tests.faults.checker import check
from tests.faults.faults import FAULTS
from tests.faults.run import counts, kept_on_failure, run
from tests.faults.trial import Traffic


@pytest.mark.parametrize("database", FAULTS, indirect=True)
def test_the_guarantees_survive_every_kind_of_fault(database, tmp_path):
    history, recoveries = run(
        database, tmp_path, seed=1, rounds=0, operations=1000, traffic=Traffic(workers=12, thinking=0.2)
    )
    with kept_on_failure(history, tmp_path):
        assert [str(violation) for violation in check(history)] == []
    assert {each.fault for each in recoveries} == set(FAULTS[database])
    assert all(counts(history).values()), counts(history)
