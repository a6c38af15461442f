"""One episode: a new database, a team that works on it under faults, and a calm end in which all work is finished."""

import asyncio
import tempfile
import traceback
from contextlib import AsyncExitStack, closing, nullcontext, suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from structlog.testing import capture_logs

from passdown.server.app import FEATURES, PROJECTIONS
from passdown.server.eventstore.databases.base import StorageFault
from passdown.server.eventstore.store import EventStore, silent
from passdown.server.features.identity.operator import prepare
from passdown.server.features.proofs.maintenance import rebuild
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown_domain.inbox.reading import InboxAcknowledged
from tests.simulation.agents import Admin, Follower, Worker
from tests.simulation.checker.checker import Checker
from tests.simulation.checker.tally import Tally
from tests.simulation.clients import Client
from tests.simulation.planted import PLANTS
from tests.simulation.solvers import Solver
from tests.simulation.storage import Crash, SimulatedSqlite
from tests.simulation.world import World

_WORKERS, _SOLVERS = 40, 2
_SECONDS_BETWEEN_FAULTS = 0.3
_PATIENCE_SECONDS = 300  # Of simulated time. An episode that makes no operation for so long has hung.

# Each with how often it is chosen. A step of the clock has its least and its greatest size, in seconds.
_STORAGE_FAULTS = {
    "batch fails before its commit": 20,
    "batch fails after its commit": 20,
    "read fails": 8,
    "slow batch": 10,
    "commit stalls": 1,
    "commit hangs": 0.5,
}
_STEPS = {"clock jumps ahead": (1, 20), "clock steps back a little": (-4, -1), "clock steps back far": (-60, -6)}
_FAULTS = _STORAGE_FAULTS | dict.fromkeys(_STEPS, 2) | {"command crashes": 12}
FAULTS = (*_FAULTS, "rebuild")


class Outcome(NamedTuple):
    """`root` is that of the log's Merkle tree, by the checker's own reckoning."""

    seed: int
    root: str
    tally: Tally


def run_episode(seed, operations, plant=None):
    """Go on until there have been so many operations, or a violation."""
    with tempfile.TemporaryDirectory(prefix="passdown-simulation-") as folder, capture_logs():
        world = World(seed)
        with PLANTS[plant]() if plant else nullcontext(), closing(Episode(world, Path(folder), operations)) as episode:
            world.run(episode.play)
            return Outcome(seed, episode.checker.log.root().hex(), episode.checker.tally)


class _Crashing:
    """A command that spoils its batch after it has emitted an event, of which no trace may stay."""

    prefetch = ()

    def run(self, uow):
        uow.emit("nobody", InboxAcknowledged(name="nobody", through=1))
        raise Crash


class Episode:
    """While it is `calm`, nothing is lost and nothing fails, and the agents stop."""

    def __init__(self, world, folder, operations):
        self.world, self._operations, self._chance = world, operations, world.chance("faults")
        self.checker = Checker(folder / "passdown.db", world.seconds, world.clock)
        self._database = SimulatedSqlite(folder / "passdown.db", world, self.checker)
        self._store, self._tally = EventStore(self._database, PROJECTIONS), self.checker.tally
        settings = Settings.from_environment({"PASSDOWN_HOME": str(folder)})
        features = [each for each in FEATURES if not each.workers]  # With no webhook, its worker would only poll.
        self.nodes = [Node(self._store, settings, features) for _ in range(1 + world.seed % 2)]
        self.workers, self.apparatus, self.calm = [f"worker{n}" for n in range(_WORKERS)], [], True

    @property
    def failed(self):
        return bool(self._tally.violations)

    def close(self):
        self.checker.log.close()
        self._store.close()

    async def play(self):
        asyncio.get_running_loop().set_exception_handler(self._complained)
        self._workspace = prepare(self._store, None)
        async with AsyncExitStack() as nodes:
            for node in self.nodes:
                await nodes.enter_async_context(node.running())
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS) as self._patience:
                    await self._play()
            except Exception as error:
                self._crashed(error)

    async def _play(self):
        admin = Admin(self, Client(self, "admin", self._workspace.token))
        workers = [Worker(self, await self._join(admin, name, "member")) for name in self.workers]
        solvers = [Solver(self, await self._join(admin, f"solver{n}", "admin")) for n in range(_SOLVERS)]
        follower = Follower(self, await self._join(admin, "follower", "reader"))
        for contract in ("CERTIFIED_VERSION", "NO_CONTINUITY_CERTIFICATE"):
            self.apparatus.append((await admin.do("register apparatus", contract=contract))["id"])
        self.calm = False
        async with asyncio.TaskGroup() as team:
            for agent in (admin, *workers, *solvers, follower):
                team.create_task(agent.live())
            await self._inflict_faults()
            self.calm, self._database.due = True, None
        if not self.failed:
            await self._wind_down(admin, [admin, *workers], follower)

    async def _join(self, admin, name, role):
        return Client(self, name, (await admin.do("join", name=name, role=role))["token"])

    async def _inflict_faults(self):
        rebuild_at, made, faults = self._chance.uniform(0.05, 0.8) * self._operations, 0, self._faults()
        while not self.failed and made < self._operations:
            await asyncio.sleep(self._chance.expovariate(1 / _SECONDS_BETWEEN_FAULTS))
            if made < (made := self._tally.total("operations")):
                self._patience.reschedule(self.world.seconds() + _PATIENCE_SECONDS)
            if made >= rebuild_at:
                rebuild_at = inf
                self._rebuild(fails=self._chance.random() < 0.3)
            elif not self._database.due:
                await self._inflict(next(faults))

    def _faults(self):
        """Each comes once, so that a short episode has them all. Then they are drawn."""
        yield from self._chance.sample(list(_FAULTS), len(_FAULTS))
        while True:
            yield from self._chance.choices(list(_FAULTS), _FAULTS.values())

    async def _inflict(self, fault):
        if fault in _STORAGE_FAULTS:
            self._database.due = fault
        elif fault in _STEPS:
            self._step_clock(self._chance.randint(*_STEPS[fault]))
            self._tally.count("faults", fault)
        else:
            with suppress(Crash):
                await self._chance.choice(self.nodes).writer.submit(self._workspace.id, _Crashing())
            self._tally.count("faults", fault)

    def _step_clock(self, seconds):
        self.world.step_clock(seconds)
        self.checker.disturbed(0)

    def _rebuild(self, fails=False):
        before = self.checker.rebuilding()
        self._database.due = "rebuild fails" if fails else None
        with suppress(StorageFault):
            [summary] = rebuild(self._store, None, silent)
            self._tally.count("faults", "rebuild")
            self.checker.told_root(summary.size, summary.root)
        self.checker.rebuilt(before)

    async def _wind_down(self, admin, readers, follower):
        self._step_clock(3600)  # Past every date and every expiry.
        await admin.finish_everything()
        await asyncio.sleep(1)  # For the sweeper.
        for reader in readers:
            while not self.failed and await reader.read_inbox(limit=100):
                pass
        while not self.failed and await follower.follow():
            pass
        if not self.failed:
            self.checker.ended(follower.seen)
            self._rebuild()

    def _complained(self, _loop, context):
        self._crashed(context.get("exception") or RuntimeError(context["message"]))

    def _crashed(self, error):
        self._tally.violated("unexpected", "".join(traceback.format_exception(error)))
