import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest
from freezegun import freeze_time
from sqlalchemy import event

from passdown import LeaseLost
from passdown.server.eventstore import writer
from passdown.server.eventstore.databases.base import system_clock
from passdown.server.features.leases.commands import claim_lease, report_status
from passdown.server.runtime.context import create_context
from passdown.wire.leases import NewLease, NewStatus
from passdown_domain.clock import to_instant
from passdown_domain.errors import Conflict, Unavailable
from passdown_domain.events import decode
from passdown_domain.withdrawals import Note
from passdown_domain.workspaces import WorkspaceAdded
from tests.support.servers import ADMIN_TOKEN, NOON, App
from tests.support.statements import recorded
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def _long_slices(monkeypatch):
    """So that a busy machine does not split the batches."""
    monkeypatch.setattr(writer, "_SLICE_SECONDS", 60)


@dataclass
class Append:
    """Appends one event, and then does as it is told."""

    name: str
    then: Exception | None = None
    prefetch: tuple = ()
    uows: list = field(default_factory=list)

    def run(self, uow):
        self.uows.append(uow)
        uow.emit("test", WorkspaceAdded(workspace_id=self.name, name=self.name))
        if self.then:
            raise self.then
        return uow.seq


def submit_together(app, *commands):
    workspace = app.admin.whoami().workspace_id

    async def together():
        return await asyncio.gather(
            *(app.node.writer.submit(workspace, each) for each in commands), return_exceptions=True
        )

    return app.run(together())


def appended(app):
    return [each.data["name"] for each in app.events(type="workspace.added")]


def test_commands_that_wait_together_share_a_transaction_and_run_in_order(app):
    commands = [Append(name) for name in "abc"]
    first, second, third = submit_together(app, *commands)
    assert (second, third) == (first + 1, first + 2)
    assert len({id(command.uows[0]) for command in commands}) == 1


def test_a_command_that_crashes_leaves_nothing_and_spares_its_neighbours(app):
    crash = ZeroDivisionError()
    first, failed, third = submit_together(app, Append("a"), Append("b", crash), Append("c"))
    assert (failed, third) == (crash, first + 1)
    assert appended(app) == ["a", "c"]


def test_a_refusal_keeps_what_was_emitted_before_it(app):
    refusal = Conflict("no")
    assert submit_together(app, Append("a", refusal), Append("b"))[0] is refusal
    assert appended(app) == ["a", "b"]


def test_a_long_queue_is_halved_and_keeps_its_order(app):
    commands = [Append(str(number)) for number in range(60)]
    seqs = submit_together(app, *commands)
    assert seqs == list(range(seqs[0], seqs[0] + 60))
    assert list(Counter(command.uows[0] for command in commands).values()) == [30, 30]


def test_answers_that_are_held_for_the_next_batch_go_out_though_it_hangs(app):
    workspace, go_on = app.admin.whoami().workspace_id, threading.Event()

    class Hang(Append):
        def run(self, uow):
            assert go_on.wait(60)
            return super().run(uow)

    async def submit():
        commands = [(Append if number < 30 else Hang)(str(number)) for number in range(60)]
        futures = [app.node.writer.submit(workspace, each) for each in commands]
        await asyncio.wait_for(asyncio.gather(*futures[:30]), 30)
        waiting = sum(not each.done() for each in futures)
        go_on.set()
        await asyncio.gather(*futures)
        return waiting

    assert app.run(submit()) == 30


def test_callers_take_turns_and_a_renewal_need_not_wait_for_its_own(lite, monkeypatch):
    monkeypatch.setattr(writer, "_SLICE_SECONDS", 0)  # Every command is then slow.
    workspace = lite.admin.whoami().workspace_id

    async def submit():
        names = ["a1", "a2", "a3", "b1", "b2", "c1", "renewal"]
        await asyncio.gather(
            *(lite.node.writer.submit(workspace, Append(n), n[0], urgent=n == "renewal") for n in names)
        )

    lite.run(submit())
    assert appended(lite) == ["renewal", "a1", "b1", "c1", "a2", "b2", "a3"]


def test_a_full_queue_refuses_at_once_and_does_the_rest(lite, monkeypatch):
    monkeypatch.setattr(writer, "QUEUE_MAX", 2)
    assert isinstance(submit_together(lite, *map(Append, "abc"))[2], Unavailable)
    assert appended(lite) == ["a", "b"]


def test_the_statements_of_a_batch_do_not_grow_with_its_commands(app, monkeypatch):
    monkeypatch.setattr(writer, "_BUSY", writer.BATCH_MAX)  # So that they make one batch.
    statements = recorded(monkeypatch, app.database._writer)

    async def claim(names):
        calls = [await create_context(app.node, ADMIN_TOKEN, f"key-{name}") for name in names]
        statements.clear()
        await asyncio.gather(
            *(claim_lease(call, NewLease(resource=f"name:{name}")) for call, name in zip(calls, names, strict=True))
        )
        return len(statements)

    app.run(claim(["the first batch also sets up its connection"]))
    few, many = app.run(claim(range(16))), app.run(claim(range(100, 300)))
    assert many == few < 16


def test_a_batch_of_large_contents_is_stored_in_parts(app, monkeypatch):
    monkeypatch.setattr("passdown.server.eventstore.unit_of_work._PENDING_BYTES", 2500)
    lease, notes = app.admin.claim("name:x"), [letter * 1000 for letter in "abcdefg"]
    statements = recorded(monkeypatch, app.database._writer)

    async def report():
        call = await create_context(app.node, ADMIN_TOKEN)
        await asyncio.gather(*(report_status(call, lease.id, NewStatus(state="working", note=each)) for each in notes))

    app.run(report())
    assert sum("INTO contents" in statement for statement, _ in statements) == 3
    assert [list(each.content.values()) for each in app.events(type="lease.status")] == [[note] for note in notes]


def test_nothing_is_answered_or_seen_before_the_commit(app):
    committing, go_on = threading.Event(), threading.Event()

    def hold(_connection):
        committing.set()
        assert go_on.wait(60)

    admin, answers = app.admin, []
    event.listen(app.database._writer, "commit", hold)
    claimant = threading.Thread(target=lambda: answers.append(admin.claim("name:x")))
    claimant.start()
    assert committing.wait(60)
    assert (admin.leases().items, answers) == ([], [])
    go_on.set()
    claimant.join()
    assert [lease.id for lease in admin.leases().items] == [answers[0].id]


def test_the_same_content_is_salted_differently_each_time(app):
    lease = app.admin.claim("name:x")
    seqs = [app.admin.status(lease, "working", "the same").seq for _ in range(2)]
    call = app.run(create_context(app.node, ADMIN_TOKEN))
    first, second = app.run(call.read(None, lambda view: view.entries(seqs))).values()
    assert decode(first).content == decode(second).content == Note("the same")
    assert len(first.salt) == 32
    assert first.salt != second.salt


def test_sqlite_keeps_time_by_the_system_clock(tmp_path):
    """freezegun reaches worker threads only in part, so the clock is read here and handed to them."""
    with freeze_time(NOON, real_asyncio=True) as frozen:
        reading = [system_clock()]
        frozen.tick(30 * 60)
        later = system_clock()
    with App(f"sqlite:///{tmp_path / 'db'}", lambda: reading[0]) as app:
        lease = app.admin.claim("name:x")
        assert lease.granted_at == NOON
        reading[0] = later
        with pytest.raises(LeaseLost):
            app.admin.renew(lease)


def test_the_clock_is_read_after_the_wait_for_the_lock(cluster):
    with App(cluster.new_database()) as app, ThreadPoolExecutor(1) as pool:
        admin = app.admin
        with app.database.writing() as connection:
            connection.exec_driver_sql("SELECT FROM heads FOR UPDATE")
            claim = pool.submit(admin.claim, "name:x")
            until(lambda: cluster.sql("SELECT pid FROM pg_locks WHERE NOT granted"))
            released_at = app.database.now(connection)
        assert to_instant(claim.result().granted_at) > released_at
