"""`next`: its order, its paths, and its waiting."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest

from passdown.server.features.planning import commands
from passdown.server.features.planning.waiting import ReadyLines
from passdown_domain.leases.budget import Budget
from tests.support.plans import finish, ready
from tests.support.servers import App
from tests.support.waiting import until

SHOP = "example.com/shop"


@pytest.fixture
def pool():
    with ThreadPoolExecutor(4) as threads:
        yield threads


def waiting(app):
    return sum(len(line._awake) for line in list(app.node.service(ReadyLines)._lines.values()))


def asleep(app):
    return any(app.node.log_watcher._sleepers.copy().values())


def test_next_takes_the_paths_and_passes_over_work_whose_paths_are_held(app, monkeypatch):
    monkeypatch.setattr(commands, "_TRIED_IN_ONE_WRITE", 2)
    ada, bo = app.join("ada"), app.join("bo")
    held = [ada.add("Held", paths=f"src/{number}.py", repository=SHOP, priority=0) for number in range(5)]
    free = ada.add("Free", paths=["docs/", "README.md"], repository=SHOP)
    in_the_way = ada.claim("path:src/**", repository=SHOP)
    lease = bo.claim_next()
    assert (lease.resources, lease.repository) == ((f"thread:{free.id}", "path:docs/**", "path:README.md"), SHOP)
    assert (bo.claim_next(), bo.outlook().ready.count) == (None, 5)
    ada.release(in_the_way)
    assert bo.claim_next().plan.thread_id == held[0].id


def test_next_goes_on_past_work_whose_paths_are_too_costly_to_compare(lite, monkeypatch):
    ada = lite.join("ada")
    for _ in range(2):
        ada.add("Broad", paths="**/cache/**")
    plain = ada.add("Plain")
    monkeypatch.setattr(commands, "Budget", lambda: Budget(0))
    assert ada.claim_next().plan.thread_id == plain.id


def test_a_lease_tells_of_the_threads_last_holder_and_not_of_other_work_on_its_paths(lite):
    ada = lite.join("ada")
    for title in ("First", "Second"):
        ada.add(title, paths="src/**")
    ada.status(ada.claim_next(), "done")
    second = ada.claim_next()
    ada.release(second)
    ada.release(ada.claim("path:src/**"))
    assert (second.previous, ada.claim_next().previous.id) == (None, second.id)


def test_next_keeps_to_a_parent_at_any_depth(lite):
    ada = lite.join("ada")
    ada.add("Elsewhere", priority=0)
    epic = ada.add("Epic")
    half = ada.add("Half", parent=epic)
    leaf = ada.add("Leaf", parent=half)
    ada.add("Beside it", parent=epic, priority=3)
    assert ada.claim_next(parent=epic).plan.thread_id == leaf.id
    assert ada.claim_next(parent=half) is None


WAKERS = {
    "an addition": lambda ada, first, second, lease: ada.add("New"),
    "a finished dependency": lambda ada, first, second, lease: ada.status(lease, "done"),
    "a removed edge": lambda ada, first, second, lease: ada.plan(second, remove_after=first),
    "a release": lambda ada, first, second, lease: ada.release(lease),
}


@pytest.mark.parametrize("waker", WAKERS)
def test_a_waiting_next_wakes_on(lite, pool, waker):
    ada = lite.join("ada")
    first = ada.add("First")
    second, lease = ada.add("Second", after=first), ada.claim_next()
    waiter = pool.submit(lite.join("bo").claim_next, wait_seconds=45)
    until(lambda: asleep(lite))
    WAKERS[waker](ada, first, second, lease)
    assert waiter.result(20).holder == "bo"


def test_a_waiting_next_wakes_on_a_date_and_on_an_expiry_with_no_write(tmp_path):
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as app, ThreadPoolExecutor(1) as pool:
        ada = app.join("ada")
        deferred = ada.add("Deferred", not_before=datetime.now(UTC) + timedelta(seconds=0.5))
        assert pool.submit(ada.claim_next, wait_seconds=45).result(20).plan.thread_id == deferred.id
        behind = ada.add("Behind a lease", paths="a.py")
        ada.claim("path:*.py", ttl_seconds=1)
        assert pool.submit(ada.claim_next, wait_seconds=45).result(20).plan.thread_id == behind.id


def test_waiters_each_get_one_piece_and_one_whose_time_is_up_gets_nothing(app, pool):
    ada = app.join("ada")
    first = ada.add("First")
    pieces = {ada.add("Piece", after=first).id for _ in range(3)}
    lease = ada.claim_next()
    waiters = [pool.submit(app.join(name).claim_next, wait_seconds=45) for name in ("bo", "cy", "di")]
    until(lambda: asleep(app))
    assert app.http("ada").post("/api/leases/next", json={"wait_seconds": 0.05}).status_code == 204
    ada.status(lease, "done")
    assert {each.result(20).plan.thread_id for each in waiters} == pieces


def test_waiters_search_together_when_work_is_found_and_most_of_a_long_line_sleeps_on(lite, monkeypatch):
    ada, search, searching, at_once = lite.join("ada"), commands._Search.run, set(), []
    first = ada.add("First")
    pieces = {ada.add("Piece", after=first).id for _ in range(3)}
    lease = ada.claim_next()

    async def counted(self):
        searching.add(self)
        at_once.append(len(searching))
        attempt = await search(self)
        searching.remove(self)
        return attempt

    monkeypatch.setattr(commands._Search, "run", counted)
    with ThreadPoolExecutor(16) as pool:
        waiters = [pool.submit(ada.claim_next, wait_seconds=45) for _ in range(16)]
        until(lambda: waiting(lite) == 16 and asleep(lite))
        at_once.clear()
        ada.status(lease, "done")
        until(lambda: waiting(lite) == 13 and asleep(lite))
        searches = at_once.copy()
        pieces |= {ada.add("Piece").id for _ in range(13)}
        assert {each.result(20).plan.thread_id for each in waiters} == pieces
    assert max(searches) > 1
    assert len(searches) <= 10


def test_a_date_that_comes_while_a_waiting_next_rests_is_not_slept_through(tmp_path, monkeypatch):
    monkeypatch.setattr("passdown.server.features.planning.waiting._REST_SECONDS", 0.6)
    with App(f"sqlite:///{tmp_path / 'passdown.db'}") as app:
        ada = app.join("ada")
        deferred = ada.add("Deferred", not_before=datetime.now(UTC) + timedelta(seconds=0.5))
        assert ada.claim_next(wait_seconds=20).plan.thread_id == deferred.id


def test_a_caller_who_has_gone_takes_nothing(lite):
    ada = lite.join("ada")
    with closing(HTTPConnection(lite.url.removeprefix("http://"))) as connection:
        headers = {"Authorization": f"Bearer {lite.tokens['ada']}", "Content-Type": "application/json"}
        connection.request("POST", "/api/leases/next", json.dumps({"wait_seconds": 45}), headers)
        until(lambda: asleep(lite))
    until(lambda: not waiting(lite))
    added = ada.add("New")
    assert ready(ada) == [added.id]


def test_a_retry_with_less_time_left_gets_the_same_lease(lite):
    ada, http = lite.join("ada"), lite.http("ada")
    for title in ("One", "Other"):
        ada.add(title)
    answers = [
        http.post("/api/leases/next", json={"wait_seconds": left}, headers={"Idempotency-Key": "once"}).json()
        for left in (30, 20)
    ]
    assert answers[0] == answers[1]


def test_the_outlook_says_why_there_is_nothing(lite):
    ada = lite.join("ada")
    assert ada.outlook().summary == "All done: there is no unfinished work."
    first = ada.add("First", keywords="two words")
    lease = ada.claim_next()
    second = ada.add("Second", after=first)
    assert ada.outlook(keywords="two words").summary == "Nothing is ready: all unfinished work that matches is held."
    assert ada.outlook().summary == "Nothing is ready: all unfinished work is held, waiting or blocked."
    ada.status(lease, "done")
    finish(ada, second)
    assert ada.outlook().summary.startswith("All done")


def test_the_paths_of_planned_work_are_in_a_repository_under_all_of_its_names(lite):
    ada = lite.join("ada")
    piece = ada.add("Store carts", paths="carts/", repository=SHOP, repository_aliases=["mirror.test/shop"])
    in_the_way = ada.claim("path:carts/a.py", repository="mirror.test/shop")
    assert ada.claim_next() is None
    ada.plan(piece, repository=SHOP, repository_aliases=["fork.test/shop"])
    assert ada.claim_next().repository_aliases == ("fork.test/shop",)
    assert ada.get_lease(in_the_way).active
