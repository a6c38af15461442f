"""The real SQLite database, with timers in place of its threads, and transactions that fail when told to."""

import asyncio
from collections import deque
from concurrent.futures import Future
from contextlib import contextmanager

from passdown.server.eventstore.databases.base import StorageFault
from passdown.server.eventstore.databases.sqlite import Sqlite
from passdown_domain.errors import Refusal

_QUEUED_SECONDS = 0.004
_SYNC_SECONDS = 0.05


class Crash(Exception):
    """The one exception, besides a refusal, that the simulation gives cause for."""


class _Thread:
    """Stands in for a pool of one thread. A job runs at one instant, and its result comes `lasting()` seconds later."""

    def __init__(self, chance, lasting):
        self._chance, self._lasting, self._jobs = chance, lasting, deque()

    def submit(self, work, *arguments):
        self._jobs.append((future := Future(), lambda: work(*arguments)))
        if len(self._jobs) == 1:
            self._start_soon()
        return future

    def shutdown(self):
        pass

    def _start_soon(self):
        asyncio.get_running_loop().call_later(self._chance.uniform(0, _QUEUED_SECONDS), self._run)

    def _run(self):
        loop, (future, work) = asyncio.get_running_loop(), self._jobs[0]
        if not future.set_running_or_notify_cancel():
            return self._finish(lambda _: None, None)
        try:
            outcome = future.set_result, work()
        except Exception as error:
            outcome = future.set_exception, error
            if not isinstance(error, Refusal | Crash):
                loop.call_exception_handler({"message": "a transaction crashed", "exception": error})
        if seconds := self._lasting():
            return loop.call_later(seconds, self._finish, *outcome)
        return self._finish(*outcome)

    def _finish(self, deliver, outcome):
        deliver(outcome)
        self._jobs.popleft()
        if self._jobs:
            self._start_soon()


class SimulatedSqlite(Sqlite):
    """`due` is the fault that the next transaction of its kind meets. `witness` hears of it, and of every commit."""

    _FOR_WRITING = (*Sqlite._FOR_WRITING, "synchronous=OFF")  # No power is lost here.

    def __init__(self, path, world, witness):
        super().__init__(path, world.clock)
        self.due, self._world, self._witness, self._chance = None, world, witness, world.chance("storage")
        self._write_threads = _Thread(self._chance, self._sync_seconds)
        # A client's read is answered at the instant of its snapshot, so the checker knows exactly what it must say.
        self._read_threads = {kind: _Thread(self._chance, lambda: 0) for kind in self._read_threads}
        self._read_threads["upkeep"] = _Thread(self._chance, lambda: self._chance.uniform(0, _SYNC_SECONDS))

    @contextmanager
    def reading(self):
        if self._meets("read fails"):
            raise StorageFault("simulated")
        with super().reading() as connection:
            yield connection

    @contextmanager
    def writing(self, *, maintenance=False):
        with super().writing(maintenance=maintenance) as connection:
            self._world.slow = not maintenance and self._meets("slow batch")
            try:
                yield connection
            finally:
                self._world.slow = False
            if self._meets("rebuild fails" if maintenance else "batch fails before its commit"):
                raise StorageFault("simulated")
        self._witness.committed()
        if not maintenance and self._meets("batch fails after its commit"):
            raise StorageFault("simulated")

    def _sync_seconds(self):
        for fault, seconds in (("commit stalls", 3), ("commit hangs", 25)):
            if self._meets(fault):
                self._witness.disturbed(seconds)
                return seconds
        return self._chance.uniform(0, _SYNC_SECONDS)

    def _meets(self, fault):
        if met := self.due == fault:
            self.due = None
            self._witness.tally.count("faults", fault)
        return met
