def test_the_leases_of_one_batch_can_be_told_apart_by_the_start_of_their_ids(lite):
    """The clock stands still here, as it does for one batch."""
    ids = [lite.admin.claim(f"name:{number}").id for number in range(20)]
    assert len({each[:7] for each in ids}) >= 18
