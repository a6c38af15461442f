"""Brief reads share a snapshot, and neither harm nor starve each other."""

import asyncio
import threading

from passdown.server.eventstore import reader
from passdown_domain.errors import NotFound


def together(app, *reads):
    workspace = app.admin.whoami().workspace_id

    async def submit():
        futures = [app.node.reader.submit(workspace, who, view, ()) for who, view in reads]
        return await asyncio.gather(*futures, return_exceptions=True)

    return app.run(submit())


def raising(error):
    def view(_):
        raise error

    return view


def itself(view):
    return view


def test_reads_that_wait_together_share_a_snapshot_and_a_refusal_is_only_its_own(app, monkeypatch):
    monkeypatch.setattr(reader, "_TURN_SECONDS", 60)
    first, refused, last = together(app, ("ada", itself), ("bo", raising(NotFound("no"))), ("cy", itself))
    assert first is last
    assert isinstance(refused, NotFound)


def test_a_read_that_crashes_spares_its_neighbours(app):
    first, crashed, last = together(app, ("ada", itself), ("bo", raising(ZeroDivisionError())), ("cy", itself))
    assert (first.seq, type(crashed)) == (last.seq, ZeroDivisionError)


def test_callers_take_turns_also_when_each_read_uses_up_a_turn(lite, monkeypatch):
    monkeypatch.setattr(reader, "_STALLED_SECONDS", 60)
    for seconds in (60, -1):
        monkeypatch.setattr(reader, "_TURN_SECONDS", seconds)
        order, names = [], [*"a" * 100, "b", "c"]
        together(lite, *((name, lambda _, name=name, order=order: order.append(name)) for name in names))
        assert "".join(order) == "abc" + "a" * 99


def test_a_later_read_neither_joins_an_older_snapshot_nor_waits_for_one_that_stalls(app):
    admin, started, go_on = app.admin, threading.Event(), threading.Event()
    workspace = admin.whoami().workspace_id

    def slow(view):
        started.set()
        assert go_on.wait(60)
        return view.seq

    async def around_a_write():
        early = app.node.reader.submit(workspace, "ada", slow, ())
        await asyncio.to_thread(started.wait, 60)
        lease = await asyncio.to_thread(admin.claim, "name:x")
        late = await asyncio.wait_for(app.node.reader.submit(workspace, "bo", lambda view: view.seq, ()), 30)
        go_on.set()
        return await early - lease.seq, late - lease.seq

    assert app.run(around_a_write()) == (-1, 0)


def test_a_read_that_has_stalled_makes_nobody_wait_a_second_time(lite, monkeypatch):
    monkeypatch.setattr(reader, "_STALLED_SECONDS", 0.001)
    workspace, go_on = lite.admin.whoami().workspace_id, threading.Event()

    async def past_it():
        stalled = lite.node.reader.submit(workspace, "ada", lambda _: go_on.wait(60), ())
        await asyncio.sleep(0.01)
        monkeypatch.setattr(reader, "_STALLED_SECONDS", 600)
        for _ in range(3):
            await asyncio.sleep(0.01)
            await asyncio.wait_for(lite.node.reader.submit(workspace, "bo", itself, ()), 30)
        go_on.set()
        return await stalled

    assert lite.run(past_it())


def test_a_workspace_whose_reads_stall_leaves_half_of_the_threads_free_and_is_waited_for_at_the_end(lite, monkeypatch):
    monkeypatch.setattr(reader, "_STALLED_SECONDS", 0.001)
    workspace, started, go_on = lite.admin.whoami().workspace_id, [], threading.Event()

    def stalling(_):
        started.append(1)
        return go_on.wait(60)

    async def one_after_another():
        reads = []
        for _ in range(6):
            reads.append(lite.node.reader.submit(workspace, "ada", stalling, ()))
            await asyncio.sleep(0.05)
        finishing = asyncio.create_task(lite.node.reader.finish())
        await asyncio.wait_for(lite.node.database.read(lambda _: None), 30)
        meanwhile = len(started), finishing.done()
        go_on.set()
        await finishing
        return meanwhile, [read.result() for read in reads]

    assert lite.run(one_after_another()) == ((2, False), [True] * 6)
