import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
import standardwebhooks

from passdown.server.features.webhooks import delivery, transport
from passdown_domain.clock import to_instant
from tests.server.features.webhooks.receivers import HANG, PATH, Receiver, deliver, finish, start_turns
from tests.support.servers import App
from tests.support.waiting import until


def listed(app):
    return app.admin.webhooks().items[0]


def test_later_notices_arrive_in_order_once_and_signed(app, receiver, clock):
    clock.instant = to_instant(datetime.now(UTC))  # The library refuses a stale timestamp.
    ada = app.join("ada")
    finish(ada, "Before the webhook")
    added = app.admin.add_webhook(receiver.url)
    threads = finish(ada, "Café one", "Two", "Three")
    clock.move(30)
    assert (listed(app).pending, listed(app).lag_seconds) == (3, 30)
    deliver(app)
    deliver(app)

    assert receiver.labels == ["Café one", "Two", "Three"]
    assert len({each.id for each in receiver.arrivals}) == 3
    first, *_ = [standardwebhooks.Webhook(added.secret).verify(it.body, it.headers) for it in receiver.arrivals]
    assert (first["type"], first["data"]["actor"], first["data"]["workspace"]) == ("notice.done", "ada", "default")
    assert first["data"]["url"] == f"{app.url}/threads/{threads[0].id}"
    assert app.http().get(first["data"]["url"]).status_code == 200
    assert (receiver.arrivals[0].path, receiver.arrivals[0].headers["content-type"]) == (PATH, "application/json")
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(added.secret).verify(receiver.arrivals[1].body, receiver.arrivals[0].headers)
    assert (listed(app).state, listed(app).pending, listed(app).delivered_at) == ("ok", 0, clock.now)


def test_a_webhook_takes_only_its_participant_kinds_and_workspace(lite, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "_NOTICES_AT_ONCE", 2)
    admin, ada = lite.admin, lite.join("ada")
    other = lite.client(admin.add_workspace("other").token)
    admin.add_webhook(f"{receiver.url}/ada", participant="ADA")
    admin.add_webhook(f"{receiver.url}/abandoned", kinds="abandoned")
    other.add_webhook(f"{receiver.url}/other")
    finish(ada, "Her own act", "Another", "A third")
    admin.close_thread(ada.add("Hers"), "done")
    admin.close_thread(admin.add("Given up"), "abandoned")
    for _ in range(3):
        deliver(lite)
    assert sorted((each.path.rpartition("/")[2], each.json["data"]["label"]) for each in receiver.arrivals) == [
        ("abandoned", "Given up"),
        ("ada", "Hers"),
    ]
    assert lite.run(delivery.webhooks_due(lite.node)) == []


@pytest.mark.parametrize("form", ["standard", "slack", "discord"])
def test_the_lead_sees_what_was_asked_and_where_to_answer(lite, receiver, form):
    lead, ada = lite.join("lead"), lite.join("ada")
    lite.admin.add_webhook(receiver.url, format=form, participant="lead")
    thread = lead.add("Retry failed charges")
    asked = ada.ask(thread, "Should a declined card be tried again? <!channel>", options=["always", "never"])
    deliver(lite)
    [arrival] = receiver.arrivals
    link = f"{lite.url}/threads/{thread.id}#{asked.id}"
    for part in ("ada asked", "Retry failed charges", "Should a declined card be tried again?", "never", link):
        assert part in arrival.body.decode()
    assert (b"<!channel>" in arrival.body) == (form == "standard")
    assert f'id="{asked.id}"' in lite.http("lead").get(link).text


def test_links_lead_to_the_public_url(tmp_path, receiver):
    settings = {"PASSDOWN_WEBHOOK_ALLOW": "127.0.0.0/8", "PASSDOWN_PUBLIC_URL": "passdown.test/"}
    with App(f"sqlite:///{tmp_path / 'passdown.db'}", None, settings) as app:
        app.admin.add_webhook(receiver.url)
        app.admin.revoke_lease(app.join("ada").claim("name:deploy"), "The freeze began.")
        deliver(app)
    assert receiver.arrivals[0].json["data"]["url"] == "https://passdown.test/leases"


def test_a_failed_message_is_tried_again_under_its_id_and_holds_back_the_rest(lite, receiver, clock):
    lite.admin.add_webhook(receiver.url)
    finish(lite.admin, "One", "Two")
    receiver.status = 500
    for tries, wait in enumerate((1, 2, 4), 1):
        deliver(lite)
        assert listed(lite).retry_at == clock.now + timedelta(seconds=wait)
        clock.move(wait - 0.5)
        deliver(lite)
        assert len(receiver.arrivals) == tries
        clock.move(0.5)
    failing = listed(lite)
    assert (failing.state, failing.pending, failing.lag_seconds) == ("failing", 2, 7)
    assert failing.last_error == "The receiver answered 500."
    receiver.status = 200
    deliver(lite)
    assert receiver.labels == ["One"] * 4 + ["Two"]
    assert len({each.id for each in receiver.arrivals[:4]}) == 1
    assert (listed(lite).state, listed(lite).retry_at, listed(lite).last_error) == ("ok", None, failing.last_error)


def test_retry_after_is_heeded_within_a_limit(lite, receiver, clock):
    lite.admin.add_webhook(receiver.url)
    finish(lite.admin, "One")
    soon = format_datetime(datetime.now(UTC) + timedelta(minutes=20), usegmt=True)
    for header, least, most in (("90", 90, 90), (soon, 1100, 1200), ("1e99", 3600, 3600), ("inf", 1, 8), ("x", 1, 16)):
        receiver.status, receiver.headers = 429, {"Retry-After": header}
        deliver(lite)
        assert least <= (listed(lite).retry_at - clock.now).total_seconds() <= most, header
        clock.move(most)


def test_410_stops_a_webhook_until_a_test_arrives(lite, receiver, clock):
    hook = lite.admin.add_webhook(receiver.url)
    finish(lite.admin, "One")
    receiver.status = 410
    deliver(lite)
    clock.move(86_400)
    assert not lite.admin.test_webhook(hook).delivered
    deliver(lite)
    assert (listed(lite).state, receiver.labels) == ("stopped", ["One", None])
    receiver.status = 204
    assert lite.admin.test_webhook(hook).delivered
    deliver(lite)
    assert [each.json["type"] for each in receiver.arrivals[2:]] == ["webhook.test", "notice.done"]


def test_a_retry_holds_nothing_that_was_withdrawn_meanwhile(lite, receiver, clock):
    lite.admin.add_webhook(receiver.url)
    thread = lite.admin.add("A private title")
    lite.admin.close_thread(thread, "done", "A private note.")
    closed = lite.events()[-1].seq
    receiver.status = 503
    deliver(lite)
    for private in (thread, closed):
        lite.admin.withdraw(private, "It was not for the team.")
    clock.move(1)
    deliver(lite)
    before, after = receiver.arrivals
    assert (before.body.count(b"A private"), after.body.count(b"A private"), after.id) == (2, 0, before.id)


def test_a_revoked_participants_webhook_stops(lite, receiver):
    thread = lite.join("ada").add("Hers")
    lite.admin.add_webhook(receiver.url, participant="ada")
    lite.admin.close_thread(thread, "done")
    lite.admin.revoke_participant("ada")
    deliver(lite)
    assert (receiver.arrivals, listed(lite).state, listed(lite).last_error) == ([], "stopped", "ada was revoked.")


def test_a_hanging_receiver_or_lookup_holds_up_nothing_else_and_removal_ends_the_try(lite, receiver, monkeypatch):
    answered, resolve = threading.Event(), transport.resolve
    with Receiver() as slow:
        slow.status = HANG
        stuck = [lite.admin.add_webhook(slow.url)]
        stuck += [lite.admin.add_webhook(f"http://slow.test:{slow.server_port}/") for _ in range(8)]
        lite.admin.add_webhook(receiver.url)
        monkeypatch.setattr(
            transport, "resolve", lambda host: (host != "slow.test" or answered.wait()) and resolve(host)
        )
        finish(lite.admin, "One")
        turns = start_turns(lite)
        try:
            until(lambda: slow.hanging and receiver.labels == ["One"])
            lite.admin.add("A body so long that it is decoded in a thread", "word " * 1000)
            assert (slow.hanging, turns.done()) == (1, False)
            for each in stuck:
                lite.admin.remove_webhook(each)
            turns.result(10)
            until(lambda: not slow.hanging)
        finally:
            answered.set()


def test_a_receiver_that_never_answers_is_a_failure(lite, receiver, monkeypatch):
    monkeypatch.setattr(transport, "ATTEMPT_SECONDS", 0.3)
    lite.admin.add_webhook(receiver.url)
    finish(lite.admin, "One")
    receiver.status = HANG
    deliver(lite)
    assert listed(lite).last_error == "The receiver did not answer within 0.3 seconds."


def test_two_nodes_send_each_message_once_and_one_that_lost_its_turn_gives_up(app, receiver, clock):
    app.admin.add_webhook(receiver.url)
    finish(app.admin, "One", "Two", "Three")
    with App(app.database_url, clock, app.environment) as second:
        deliver(app, second)
        assert receiver.labels == ["One", "Two", "Three"]

        finish(app.admin, "Four")
        receiver.status = HANG
        first_turn = start_turns(app)
        until(lambda: receiver.hanging)
        receiver.status = 204
        deliver(second)
        assert receiver.labels[3:] == ["Four"]

        def taken_over():
            clock.move(5)
            deliver(second)
            return receiver.labels[3:] == ["Four", "Four"]

        until(taken_over)
        first_turn.result(10)
    assert (listed(app).state, listed(app).pending, len(receiver.arrivals)) == ("ok", 0, 5)


def test_a_node_that_cannot_extend_its_turn_stops_sending_before_it_lapses(lite, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "TURN_SECONDS", 2)
    lite.admin.add_webhook(receiver.url)
    finish(lite.admin, "One")
    receiver.status = HANG
    turns = start_turns(lite)
    until(lambda: receiver.hanging)
    with lite.database.writing():
        turns.result(5)
        until(lambda: not receiver.hanging, seconds=5)
    assert len(receiver.arrivals) == 1


def test_delivery_needs_no_workspaces_lock(cluster, receiver):
    with App(cluster.new_database(), None, {"PASSDOWN_WEBHOOK_ALLOW": "127.0.0.1"}) as app:
        app.admin.add_webhook(receiver.url)
        finish(app.admin, "One", "Two")
        workspace = app.admin.whoami().workspace_id
        with app.database.writing() as connection, app.store.locked(connection, workspace):
            deliver(app)
            assert receiver.labels == ["One", "Two"]


def test_an_outdated_node_sends_nothing(app, receiver):
    app.admin.add_webhook(receiver.url)
    finish(app.admin, "One")
    with app.database.writing() as connection:
        connection.exec_driver_sql("UPDATE projection_versions SET version = version + 1")
    deliver(app)
    assert receiver.arrivals == []
