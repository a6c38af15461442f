import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from passdown.errors import Conflict, Forbidden, Invalid, LeaseHeld, LeaseLost, NotFound, Unavailable
from passdown.server.features.leases import commands
from tests.support.statements import recorded
from tests.support.texts import HANDOFF
from tests.support.waiting import until


def held(client, **query):
    return [lease.id for lease in client.each(client.leases, **query)]


def test_several_resources_are_taken_all_or_none(app):
    ada, bo = app.join("ada"), app.join("bo")
    first = ada.claim("name:b")
    with pytest.raises(LeaseHeld) as refusal:
        bo.claim(["name:a", "name:b", "path:src/"])
    facts = refusal.value
    assert (facts.holder, facts.resource, facts.expires_at) == ("ada", "name:b", first.expires_at)
    assert held(bo) == [first.id]
    ada.release(first)
    assert bo.claim(["name:a", "name:b", "path:src/", "path:src/**"]).resources == ("name:a", "name:b", "path:src/**")


def test_shared_leases_let_each_other_in_and_keep_an_exclusive_one_out(app):
    ada, bo = app.join("ada"), app.join("bo")
    sharers = [ada.claim("path:src/", mode="shared") for _ in range(9)]
    sharers.append(bo.claim([f"path:src/{n}.py" for n in range(32)], mode="shared"))
    for lease in sharers:
        with pytest.raises(LeaseHeld, match="shared"):
            bo.claim("path:src/1.py")
        app.join(lease.holder).release(lease)
    bo.claim("path:src/1.py")
    with pytest.raises(LeaseHeld):
        ada.claim("path:src/", mode="shared")


def test_paths_conflict_within_one_repository_and_names_across_all(app):
    ada = app.join("ada")
    taken = [ada.claim("path:src/", repository=each).id for each in ("one", "my two")]
    assert held(ada, resource="path:src/a.py") == taken
    assert held(ada, resource="path:src/a.py", repository="my two") == taken[1:2]
    with pytest.raises(LeaseHeld):
        ada.claim("path:src/")
    ada.claim("name:db", repository="one")
    with pytest.raises(LeaseHeld):
        ada.claim("name:db", repository="two")


@pytest.mark.parametrize("mode", ["exclusive", "shared"])
def test_a_claim_does_not_read_the_leases_that_are_not_in_its_way(lite, mode, monkeypatch):
    ada = lite.join("ada")
    shape = "path:**/n{}.py" if mode == "shared" else "path:lib/n{}/"
    for group in range(10):
        ada.claim([shape.format(group * 32 + n) for n in range(32)], mode=mode)
    statements = recorded(monkeypatch, lite.database._writer)
    ada.claim("path:src/", mode=mode)
    assert statements
    assert [each for _, each in statements if "path:lib/" in str(each) or "path:**/n" in str(each)] == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"resource": "path:/etc/passwd"}, 422, "absolute"),
        ({"resource": "path:C:\\src"}, 422, "absolute"),
        ({"resources": ["name:a", "path:src/../../x"]}, 422, "`resources[1]` has a path that leaves"),
        ({"resource": "thread:th_unknown"}, 404, "th_unknown"),
        ({"resource": "name:a", "ttl_seconds": 0}, 422, "ttl_seconds"),
        ({"resource": "name:a", "wait_seconds": 51}, 422, "wait_seconds"),
        ({"resource": "thread:th_unknown", "wait_seconds": 50}, 404, "th_unknown"),
    ],
)
def test_a_bad_claim_is_told_its_cause(lite, body, status, cause):
    answer = lite.http().post("/api/leases", json=body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_no_two_callers_get_the_same_next_thread(app):
    ada = app.join("ada")
    threads = [ada.post(HANDOFF).id for _ in range(6)]
    with ThreadPoolExecutor(8) as pool:
        taken = list(filter(None, pool.map(lambda _: ada.claim_next(), range(8))))
    assert [lease.resources for lease in sorted(taken, key=lambda each: each.fence)] == [
        (f"thread:{thread}",) for thread in threads
    ]


def test_a_thread_whose_holder_vanished_is_offered_again_with_what_they_last_said(app):
    ada, bo = app.join("ada"), app.join("bo")
    ada.post(HANDOFF, keywords=["css"])
    thread = ada.post(HANDOFF, keywords=["Billing"]).id
    ada.status(ada.claim_next(keywords="billing", ttl_seconds=60), "working", "Bisecting.")
    assert bo.claim_next(keywords="billing") is None
    app.clock.move(60)
    second = bo.claim_next(keywords="billing", ttl_seconds=60)
    before = second.previous
    assert (second.resources, second.takeovers) == ((f"thread:{thread}",), 1)
    assert (before.holder, before.end_reason, before.status.note) == ("ada", "expired", "Bisecting.")
    app.clock.move(60)
    ada.release(ada.claim_next(keywords="billing"))
    assert bo.claim_next(keywords="billing").takeovers == 2


def test_acceptance_is_an_event_by_the_recipient_with_a_higher_fence(app):
    ada, bo, cy = app.join("ada"), app.join("bo"), app.join("cy")
    first = ada.claim("path:src/", repository="one")
    ada.offer(first, "cy")
    assert ada.offer(first, "BO").holder == "ada"
    assert held(bo, offered_to="bo") == [first.id]
    with pytest.raises(Conflict, match="not on offer to you"):
        cy.accept(first)
    second = bo.accept(first)
    last = app.events()[-1]
    assert (last.type, last.actor, last.data["fence"]) == ("lease.accepted", "bo", first.fence + 1)
    assert (second.repository, second.previous.end_reason) == ("one", "handed_over")
    with pytest.raises(LeaseLost, match="handed over"):
        ada.renew(first)


def test_a_reader_can_neither_claim_nor_be_offered_a_lease(lite):
    ada, reader = lite.join("ada"), lite.join("rae", "reader")
    lease = ada.claim("name:db")
    with pytest.raises(Forbidden):
        reader.claim("name:db", wait_seconds=50)
    with pytest.raises(Invalid, match="member or an admin"):
        ada.offer(lease, "rae")


def test_an_admin_revokes_a_lease_or_a_participant_with_all_their_leases(app):
    ada, bo = app.join("ada"), app.join("bo")
    first, second, others = ada.claim("name:a"), ada.claim("path:src/"), bo.claim("name:b")
    with pytest.raises(Forbidden):
        bo.revoke_lease(first, "Mine now.")
    app.admin.revoke_lease(first, "It is stuck.")
    assert "It is stuck." in str(app.events()[-1].content)
    app.admin.revoke_participant("ada")
    assert held(bo) == [others.id]
    assert bo.get_lease(second).end_reason == "revoked"


def test_a_retried_claim_gets_its_first_lease_and_learns_if_that_has_ended(app):
    ada = app.join("ada")
    first = ada.claim("name:db", ttl_seconds=60, idempotency_key="k")
    assert ada.claim("name:db", ttl_seconds=60, idempotency_key="k").id == first.id
    app.clock.move(60)
    with pytest.raises(LeaseLost, match="Claim again"):
        ada.claim("name:db", ttl_seconds=60, idempotency_key="k")


def test_the_background_task_records_an_expiry_that_nobody_met(app):
    lease = app.join("ada").claim("name:db", ttl_seconds=60)
    task = asyncio.run_coroutine_threadsafe(app.node.sweeper.keep_sweeping(), app._loop)
    app.clock.move(100)
    (expired,) = until(lambda: app.events(type="lease.expired"))
    task.cancel()
    assert expired.data["lease_id"] == lease.id
    assert app.admin.get_lease(lease).ended_at == lease.expires_at


def test_before_its_grant_there_was_no_such_lease(lite):
    lease = lite.admin.claim("name:db")
    assert lite.admin.get_lease(lease, as_of=lease.seq).active
    with pytest.raises(NotFound, match="There was then no lease"):
        lite.admin.get_lease(lease, as_of=lease.seq - 1)


def test_revoking_a_participant_ends_all_of_a_great_many_leases_even_if_it_is_cut_short(lite, monkeypatch):
    monkeypatch.setattr(commands, "_ENDED_AT_ONCE", 2)
    ada, run, calls = lite.join("ada"), commands.RevokeLeases.run, count()
    for number in range(7):
        ada.claim(f"name:{number}")

    def fail_the_second(self, uow):
        if next(calls) == 1:
            raise Unavailable("The database has gone.")
        return run(self, uow)

    monkeypatch.setattr(commands.RevokeLeases, "run", fail_the_second)
    with pytest.raises(Unavailable):
        lite.admin.revoke_participant("ADA")
    assert len(held(lite.admin)) == 5
    lite.admin.revoke_participant("ADA")
    assert (held(lite.admin), len(lite.events(type="participant.revoked"))) == ([], 1)
