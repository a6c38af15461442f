from passdown.server.runtime.ids import new_id, new_lease_id
from passdown_domain.clock import SECOND, Now


def test_the_leases_of_one_batch_start_alike_and_those_of_others_do_not():
    together = {new_lease_id(Now(SECOND)) for _ in range(100)}
    assert (len(together), len({each[:7] for each in together})) == (100, 1)
    assert len({new_lease_id(Now(number * SECOND))[:7] for number in range(100)}) > 95
    assert {len(each) for each in together} == {len(new_id("ls"))}
