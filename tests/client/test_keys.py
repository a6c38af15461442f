"""The idempotency keys that the client makes."""

import uuid

from freezegun import freeze_time

from passdown.client.operations import new_key


def test_keys_are_distinct_uuids_that_sort_by_their_time():
    with freeze_time("2026-03-02 12:00:00") as clock:
        earlier = {new_key() for _ in range(100)}
        clock.tick(0.002)
        later = {new_key() for _ in range(100)}
    assert len(earlier | later) == 200
    assert max(earlier) < min(later)
    assert {uuid.UUID(key).version for key in earlier | later} == {7}
