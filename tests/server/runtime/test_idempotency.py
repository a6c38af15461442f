"""The guarantee `once`: a retry with the same idempotency key adds nothing."""

from concurrent.futures import ThreadPoolExecutor

from passdown.server.runtime.answers import ANSWERS
from tests.support.texts import HANDOFF

CLAIM = {"resource": "name:x", "ttl_seconds": 60}


def send(http, path, body, key="k"):
    return http.post(path, json=body, headers={"Idempotency-Key": key})


def test_a_retry_gets_the_first_answer_and_adds_nothing(app):
    http = app.http()
    for path, body in {
        "/api/topics/handoffs/posts": {"body": HANDOFF},
        "/api/participants": {"name": "ada", "role": "member"},
        "/api/leases": CLAIM,
        "/api/leases/next": {},
    }.items():
        first = send(http, path, body, path)
        events = app.events()
        again = send(http, path, body, path)
        assert (first.status_code, again.status_code, again.json()) == (201, 201, first.json())
        assert (first.headers.get("Idempotent-Replayed"), again.headers["Idempotent-Replayed"]) == (None, "true")
        assert app.events() == events


def test_simultaneous_retries_make_one_thread(app):
    http = app.http()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: send(http, "/api/topics/handoffs/posts", {"body": HANDOFF}), range(8)))
    assert {answer.json()["id"] for answer in answers} == {thread.id for thread in app.admin.threads().items}
    assert len(app.events(type="thread.posted")) == 1


def test_a_key_is_for_one_request_of_one_caller(lite):
    ada = lite.http("ada")
    send(ada, "/api/leases", CLAIM)
    for path, body in (("/api/leases", {"resource": "name:y"}), ("/api/topics/handoffs/posts", {"body": HANDOFF})):
        reused = send(ada, path, body)
        assert (reused.status_code, reused.json()["code"]) == (422, "idempotency_key_reused")
    assert send(lite.http("bo"), "/api/leases", CLAIM).json()["code"] == "lease_held"


def test_a_refusal_leaves_its_key_free(lite):
    held = lite.join("bo").claim("name:x")
    assert send(lite.http(), "/api/leases", CLAIM).status_code == 409
    lite.join("bo").release(held)
    assert send(lite.http(), "/api/leases", CLAIM).status_code == 201


def test_a_replayed_lease_shows_whether_it_is_active_now(lite):
    first = send(lite.http(), "/api/leases", CLAIM).json()
    lite.clock.move(60)
    again = send(lite.http(), "/api/leases", CLAIM).json()
    assert (again["id"], again["seq"], again["active"], again["remaining_seconds"]) == (
        first["id"],
        first["seq"],
        False,
        0,
    )


def test_a_replay_is_not_judged_again(lite):
    first = send(lite.http(), "/api/topics/handoffs/posts", {"body": HANDOFF})
    lite.admin.put_topic("handoffs", {"constraints": {"max_words": 5}})
    assert send(lite.http(), "/api/topics/handoffs/posts", {"body": HANDOFF}).json() == first.json()


def test_a_key_survives_a_rebuild_and_lasts_a_day(app):
    http, workspace = app.http(), app.admin.whoami().workspace_id
    first = send(http, "/api/leases", CLAIM).json()["id"]
    with app.database.writing() as connection:
        app.store.rebuild(connection, workspace)
    app.clock.move(24 * 3600 - 1)
    app.sweep()
    assert send(http, "/api/leases", CLAIM).json()["id"] == first
    app.clock.move(1)
    assert send(http, "/api/leases", CLAIM).json()["id"] != first

    app.clock.move(25 * 3600)
    app.sweep()
    with app.database.reading() as connection:
        assert connection.execute(ANSWERS.table.select()).all() == []


def test_one_who_rotates_their_token_and_loses_the_answer_can_ask_again(lite):
    old = lite.http("ada")
    send(old, "/api/leases", CLAIM, "earlier")
    token = send(old, "/api/participants/ada/rotate", {}).json()["token"]
    assert send(old, "/api/participants/ada/rotate", {}).json()["token"] == token
    assert send(old, "/api/participants/ada/rotate", {}, "another").status_code == 401
    assert send(old, "/api/leases", CLAIM, "earlier").status_code == 401

    new = lite.http(token=token)
    assert send(new, "/api/leases", CLAIM, "earlier").headers["Idempotent-Replayed"] == "true"
    assert send(new, "/api/participants/ada/rotate", {}).json()["code"] == "answer_sealed"
