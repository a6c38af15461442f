import asyncio
import json
import socket
import threading
import time
from contextlib import ExitStack, aclosing, closing, contextmanager
from itertools import islice

import pytest

from passdown import AsyncClient, Client
from passdown.client.operations import Unreachable
from passdown.server.eventstore import log
from passdown.server.features.audit import fanout, feed
from passdown.server.features.audit.feed import subscribe
from passdown.server.runtime.context import create_context
from passdown.wire.audit import events as wire
from passdown_domain.errors import Invalid, Unauthenticated
from tests.support.servers import App, ServerProcess
from tests.support.texts import HANDOFF

PATH = "/api/events/stream"


@contextmanager
def listening(http, last=None, **query):
    """The messages of a stream that has opened, each as its fields."""

    def messages(lines):
        fields = {}
        for line in lines:
            if line:
                fields.update([line.partition(": ")[::2]])
            else:
                yield fields
                fields = {}

    with http.stream("GET", PATH, params=query, headers={"Last-Event-ID": last} if last else {}) as response:
        assert response.status_code == 200
        assert response.headers["content-type"].startswith("text/event-stream")
        stream = messages(response.iter_lines())
        assert next(stream).keys() == {"retry", "id"}
        yield stream


def events_of(stream, count):
    return [json.loads(message["data"]) for message in islice(stream, count)]


def until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def opened(app, name, **query):
    """A feed in the service itself, which is read only when the test says so."""

    async def enter():
        call = await create_context(app.node, app.tokens[name])
        return await (await subscribe(call, wire.FeedQuery(**query))).__aenter__()

    return app.run(enter())


def drained(app, following, last_seq):
    async def drain():
        found = []
        async with aclosing(following.batches()) as batches:
            while not found or found[-1].seq < last_seq:
                found += await anext(batches)
        await following.__aexit__()
        return found

    return app.run(drain())


def test_a_feed_gives_what_the_list_gives_whether_it_is_live_or_catches_up(app):
    bo, ada = app.join("bo"), app.join("ada")
    filters = [
        {},
        {"type": "lease."},
        {"actor": "BO"},
        {"actor": "LATE"},
        {"subject": "name:second"},
        {"subject": "name:second", "actor": "ada", "type": "lease.granted,thread."},
        {"since": "2026-03-02T12:00:05Z"},
        {"after": app.events()[-1].seq + 3},
    ]
    http = app.http("rita", "reader")
    with ExitStack() as stack:
        streams = [stack.enter_context(listening(http, **each)) for each in filters]
        bo.release(bo.claim(["name:first", "name:second"]))
        app.clock.move(5)
        ada.claim("name:second")
        bo.post(HANDOFF)
        app.join("late").claim("name:third")
        for query, stream in zip(filters, streams, strict=True):
            listed = http.get("/api/events", params=query).json()["items"]
            assert listed
            assert events_of(stream, len(listed)) == listed, query
            with listening(http, **query) as later:
                assert events_of(later, len(listed)) == listed, query


def test_gapless_a_reader_that_keeps_resuming_beside_writers_on_another_node_sees_each_event_once(app):
    http, seen, last = app.http("bo"), [], None
    with App(app.database_url, app.clock) as other:
        client = other.client(app.tokens["bo"])
        writers = [
            threading.Thread(target=lambda n=n: [client.claim(f"name:{n}-{i}") for i in range(30)]) for n in range(3)
        ]
        count = len(app.events()) + 90
        for writer in writers:
            writer.start()
        while len(seen) < count:
            with listening(http, last) as stream:
                for message in islice(stream, min(11, count - len(seen))):
                    seen.append(json.loads(message["data"])["seq"])
                    last = message["id"]
        for writer in writers:
            writer.join()
    assert seen == list(range(1, count + 1))
    with listening(http, "7", after=2) as stream:
        assert events_of(stream, 1)[0]["seq"] == 8


def test_refusals_come_before_the_stream(lite, monkeypatch):
    http = lite.http("bo")

    def refusal(last="", **query):
        answer = http.get(PATH, params=query, headers={"Last-Event-ID": last})
        return answer.status_code, answer.json()["code"]

    assert refusal("hi_0123.1") == refusal("999") == (409, "history_changed")
    assert refusal("x") == refusal("9" * 40) == refusal(type="nonsense") == (422, "invalid_request")
    assert refusal(since="soon") == refusal(limit=1) == (422, "invalid_request")
    assert lite.http(token="unknown").get(PATH).status_code == 401
    monkeypatch.setattr(feed, "STREAMS_EACH_MAX", 1)
    monkeypatch.setattr(feed, "STREAMS_MAX", 2)
    with listening(http) as _mine:
        assert refusal() == (429, "rate_limited")
        with listening(lite.http("ada")) as _hers:
            assert lite.http().get(PATH).status_code == 429
    until(lambda: not lite.node.service(fanout.Fanouts).open)
    with listening(http) as stream:
        assert events_of(stream, 1)


def test_a_quiet_stream_has_heartbeats_and_a_revoked_token_ends_it_though_nothing_matches(app, monkeypatch):
    monkeypatch.setattr(wire, "HEARTBEAT_SECONDS", 0.05)
    with listening(app.http("bo"), subject="name:nothing") as stream:
        assert list(islice(stream, 2)) == [{"": "heartbeat"}] * 2
        monkeypatch.setattr(wire, "HEARTBEAT_SECONDS", 600)
        app.admin.revoke_participant("bo")
        assert all(message == {"": "heartbeat"} for message in stream)
    with pytest.raises(Unauthenticated):
        next(app.client(app.tokens["bo"]).watch())


def test_each_subscriber_gets_only_what_it_may_see_even_from_its_backlog(lite):
    bo = lite.join("bo")
    lite.join("rita", "reader")
    lite.join("audrey", "auditor")
    reader, auditor = (opened(lite, name, only_new=True) for name in ("rita", "audrey"))
    posted = bo.post(HANDOFF)
    lite.join("new")
    until(lambda: reader._follower.backlog)
    last = bo.withdraw(posted.id, "It held a password.").seq
    until(lambda: reader._fanout.position == last)
    assert [event.content for event in drained(lite, reader, last)] == [None] * 3
    post, added, withdrawal = drained(lite, auditor, last)
    assert (post.content["body"], added.content) == (HANDOFF, None)
    assert "password" in str(withdrawal.content)


def test_subscribers_who_share_a_stretch_do_not_share_their_rights(lite):
    posted = lite.join("bo").post(HANDOFF)
    with (
        listening(lite.http("rita", "reader"), only_new=True) as reader,
        listening(lite.http("audrey", "auditor"), only_new=True) as auditor,
    ):
        lite.admin.withdraw(posted.id, "It held a password.")
        assert events_of(reader, 1)[0]["content"] is None
        assert "password" in str(events_of(auditor, 1)[0]["content"])


def test_a_slow_reader_costs_bounded_memory_and_then_misses_nothing(lite, monkeypatch):
    for module in (fanout, feed):
        monkeypatch.setattr(module, "BACKLOG_BYTES", 1500)
    monkeypatch.setattr(fanout, "STRETCH_EVENTS", 3)
    bo = lite.join("bo")
    slow = opened(lite, "bo", only_new=True)
    seqs = [bo.claim(f"name:{number}").seq for number in range(40)]
    until(lambda: slow._fanout.position == seqs[-1])
    assert 0 < len(slow._follower.backlog) < 10
    assert [event.seq for event in drained(lite, slow, seqs[-1])] == seqs


def test_idle_subscribers_share_one_read_of_each_stretch(lite, monkeypatch):
    bo, reads = lite.join("bo"), []
    idle = [opened(lite, "bo", subject=f"name:idle-{number}", only_new=True) for number in range(40)]

    async def listen(following):
        return await anext(following.batches())

    listeners = [asyncio.run_coroutine_threadsafe(listen(each), lite._loop) for each in idle]
    for name in ("Stretch", "find"):
        real = getattr(log, name)
        monkeypatch.setattr(log, name, lambda *args, name=name, real=real: reads.append(name) or real(*args))
    for number in range(5):
        bo.claim(f"name:busy-{number}")
    last = bo.claim([f"name:idle-{number}" for number in range(20)]).seq
    bo.claim([f"name:idle-{number}" for number in range(20, 40)])
    assert [each.result(30)[0].seq for each in listeners] == [last] * 20 + [last + 1] * 20
    assert set(reads) == {"Stretch"}
    assert len(reads) <= 7
    for each in idle:
        lite.run(each.__aexit__())


def test_a_watch_ends_when_until_has_passed(lite):
    bo = lite.join("bo")
    first = bo.claim("name:a")
    watch = bo.watch(type="lease.", until="2026-03-02T12:01:00Z")
    assert next(watch).seq == first.seq
    second = bo.claim("name:b")
    lite.clock.move(61)
    bo.claim("name:c")
    assert [event.seq for event in watch] == [second.seq]


def test_line_separators_in_a_text_do_not_split_a_message(lite):
    bo, note = lite.join("bo"), "one\u2028two\x85three\n\ndata: four"
    bo.status(bo.claim("name:a"), "working", note)
    with closing(bo.watch(type="lease.status")) as watch:
        assert next(watch).content["note"] == note


def test_a_watch_fails_at_once_for_a_wrong_filter_or_a_server_that_never_answered(lite):
    with pytest.raises(Invalid):
        next(lite.admin.watch(type="nonsense"))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Client(url, "t", retry_seconds=0) as client, pytest.raises(Unreachable):
            next(client.watch())


def test_a_reader_that_has_stopped_reading_does_not_hold_up_a_shutdown(home):
    with ServerProcess(home) as server, socket.socket() as stalled:
        for number in range(40):
            server.admin.publish(f"# Note {number}\n\n{'word ' * 40_000}".encode())
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", server.port))
        headers = f"Host: x\r\nAuthorization: Bearer {server.tokens['admin']}"
        stalled.sendall(f"GET /api/events/stream HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert stalled.recv(12) == b"HTTP/1.1 200"
        server.events()  # As long as the stream needs to fill every buffer.
    assert "graceful shutdown exceeded" not in server.log.read_text()


def test_sigterm_ends_streams_at_once_and_both_clients_go_on_after_a_restart(home):
    with ServerProcess(home) as server:
        bo, outages, awaited = server.join("bo"), [], []

        async def follow():
            client = AsyncClient(server.url, server.tokens["bo"])
            async with client, aclosing(client.watch(type="lease.")) as events:
                while len(awaited) < 3:
                    awaited.append((await anext(events)).seq)

        def restart():
            until(lambda: outages)
            server.start()
            seqs.append(bo.claim("name:c").seq)

        follower = threading.Thread(target=lambda: asyncio.run(follow()), daemon=True)
        follower.start()
        seqs = [bo.claim("name:a").seq, bo.claim("name:b").seq]
        with closing(bo.watch(type="lease.", on_outage=outages.append)) as watch:
            seen = [next(watch).seq, next(watch).seq]
            until(lambda: len(awaited) == 2)
            with listening(server.http("bo"), only_new=True) as stream:
                server.process.terminate()
                # A stream that is cut off when the time for shutting down runs out would raise here.
                assert list(stream) == []
            server.process.wait(30)
            restarting = threading.Thread(target=restart)
            restarting.start()
            seen.append(next(watch).seq)
        restarting.join()
        follower.join(30)
        assert seen == awaited == seqs
        assert [type(each) for each in outages] == [Unreachable, type(None)]
        assert "Traceback" not in server.log.read_text()
