"""A renewal stores little, and readers cannot tell: they get it whole, under each resource, and in the past."""

import json
from itertools import islice

import pytest

from tests.bench import renewal_bytes

PATHS = ("path:src/a.py", "path:src/b.py", "path:src/c.py")


def test_a_renewal_is_listed_with_all_its_resources_under_each_of_them(app):
    ada, bo = app.join("ada"), app.join("bo")
    first, other = ada.claim(PATHS, mode="shared"), bo.claim(["name:docs", PATHS[1]], mode="shared")
    renewed = [client.renew(lease).seq for client, lease in ((ada, first), (bo, other), (ada, first))]
    released = ada.release(first).seq

    def listed(**query):
        return [each.seq for each in ada.each(ada.events, limit=2, **query)]

    assert listed(subject=PATHS[0]) == listed(subject=PATHS[2]) == [first.seq, *renewed[::2], released]
    assert listed(subject=PATHS[1]) == [first.seq, other.seq, *renewed, released]
    assert listed(subject=PATHS[1], type="lease.renewed", order="desc") == renewed[::-1]
    assert listed(subject=PATHS[1], actor="bo") == [other.seq, renewed[1]]
    assert listed(subject=PATHS[1], after=renewed[1]) == [renewed[2], released]
    shown = [(each.subject, tuple(each.data["resources"])) for each in app.events(type="lease.renewed")]
    assert shown == [(lease.resources[0], lease.resources) for lease in (first, other, first)]


def test_a_renewal_is_listed_without_the_field_that_points_to_its_grant(lite):
    for resources in (PATHS, "name:docs"):
        lite.admin.renew(lite.admin.claim(resources))
    fields = ["lease_id", "resources", "holder", "fence", "expires_at"]
    assert [list(each.data) for each in lite.events(type="lease.renewed")] == [fields, fields]


def test_a_feed_of_one_resource_brings_the_renewals_before_and_after_it_opened(app):
    ada = app.join("ada")
    lease = ada.claim(PATHS)
    ada.renew(ada.claim(["name:one", "name:two"]))
    seqs = [ada.renew(lease).seq]
    with app.http().stream("GET", "/api/events/stream", params={"subject": PATHS[2], "type": "lease.renewed"}) as feed:
        events = (json.loads(line[5:]) for line in feed.iter_lines() if line.startswith("data:"))
        heard = [next(events)]
        for _ in range(2):
            seqs.append(ada.renew(lease).seq)
            heard += islice(events, 1)
    assert [(each["seq"], tuple(each["data"]["resources"])) for each in heard] == [(seq, PATHS) for seq in seqs]


def test_the_past_has_the_expiry_of_each_renewal_though_no_copy_was_kept(app):
    ada = app.join("ada")
    thread = ada.add("Retry less")
    lease = ada.claim([*PATHS, f"thread:{thread.id}"], ttl_seconds=60)

    def seen(as_of=None):
        claimed = ada.threads(state="claimed", as_of=as_of).items
        return (
            ada.get_lease(lease, as_of=as_of),
            ada.leases(as_of=as_of).items,
            claimed,
            ada.thread(thread, as_of=as_of),
        )

    moments = {lease.seq: seen()}
    for ttl_seconds in (600, 40, None, 20):
        app.clock.move(15)
        seq = ada.renew(lease, ttl_seconds=ttl_seconds).seq
        moments[seq] = seen()
    app.clock.move(15)
    seq = ada.status(lease, "working").seq
    moments[seq] = seen()
    ada.renew(lease, ttl_seconds=1)
    app.clock.move(100)
    assert len({view[2][0].expires_at for view in moments.values()}) == 6
    assert {seq: seen(seq) for seq in moments} == moments


@pytest.mark.parametrize("kind", renewal_bytes.KINDS)
def test_a_renewal_stores_at_most_a_kilobyte_whatever_its_lease_holds(lite, kind):
    assert 300 < renewal_bytes.measure(lite, kind, 200) <= renewal_bytes.TARGET_BYTES
