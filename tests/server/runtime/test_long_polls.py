import pytest

from passdown.server.runtime.long_polls import rest_after


@pytest.mark.parametrize(("looked", "rest"), [(0.001, 0.1), (0.05, 0.2), (3, 1), (25, 1)])
def test_a_waiter_rests_longer_after_a_slow_look_but_does_not_sleep_on_after_a_stall(looked, rest):
    assert rest_after(looked, least=0.1) == rest
