import pytest

from tests.importing.samples import compare
from tests.support.shared import shared_file


@pytest.mark.parametrize("sample", ["beads/ddimmery+pytest-stochastic", "backlog-md/MrLesk+Backlog.md"])
def test_a_real_backlog_is_ready_as_its_own_tracker_has_it(lite, sample):
    expected, differences = compare(lite, shared_file(f"data/backlogs/{sample}"))
    assert expected.ready
    assert not differences
