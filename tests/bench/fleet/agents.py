"""Scripted agents that take the next piece, renew its lease while they work, and report it done or vanish."""

import asyncio
import json
from time import perf_counter

import psutil
import uvloop

from passdown import Client
from passdown.client.operations import new_key
from passdown_domain.leases.rules import WAIT_MAX
from tests.bench.fleet.checks import Turn, logged_turns
from tests.bench.fleet.graph import renewals
from tests.bench.nodes import Passdown
from tests.support.servers import ADMIN_TOKEN

NOTE = "It is merged, and its tests pass."


class Fleet(Passdown):
    """`turns` are the agents' records. `lost` counts the leases that ran out under a holder who had not vanished."""

    def plan(self, pieces):
        ids = []
        with self._admin() as admin:
            for number, piece in enumerate(pieces):
                after, parent = [ids[each] for each in piece.after], None if piece.parent is None else ids[piece.parent]
                ids.append(admin.add(f"Piece {number}", priority=piece.priority, after=after, parent=parent).id)
        self._pieces, self._piece_of = pieces, {f"thread:{id_}": number for number, id_ in enumerate(ids)}

    def finish(self, agents, lease_seconds, seconds_max):
        """Work until all is done, or `seconds_max` have passed. Returns the seconds that it took."""
        self.turns, self.lost, self._lease_seconds = [], 0, lease_seconds
        self._vanishes = [list(piece.vanishes) for piece in self._pieces]
        self._unfinished, self._finished = set(range(len(self._pieces))), asyncio.Event()

        async def run():
            began = perf_counter()
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._agent(number)) for number in range(agents)]
                tasks.append(group.create_task(self._finished.wait()))
                await asyncio.wait(tasks[-1:], timeout=seconds_max)
                seconds = perf_counter() - began
                for task in tasks:
                    task.cancel()
            return seconds

        return uvloop.run(run())

    def logged(self):
        with self._admin() as admin:
            return logged_turns(admin.each(admin.events, type="lease.", limit=1000), self._piece_of)

    def cpu_seconds(self):
        """What the nodes have used so far. PostgreSQL's own processes are not counted."""
        times = [psutil.Process(each.pid).cpu_times() for each in self.processes]
        return sum(each.user + each.system for each in times)

    def _admin(self):
        return Client(self._servers[0].url, ADMIN_TOKEN)

    async def _agent(self, number):
        """One that vanishes drops its connection, and another starts in its place."""
        while True:
            async with self.connect(number) as connection:
                while await self._take_turn(connection):
                    pass

    async def _take_turn(self, connection):
        """Returns whether the agent is still there."""
        asked = perf_counter()
        lease = await _post(connection, "next", ttl_seconds=self._lease_seconds, wait_seconds=WAIT_MAX)
        if lease is None:
            return True
        number = self._piece_of[lease["resources"][0]]
        turn = Turn(lease["id"], number, began=perf_counter(), ended=asked + self._lease_seconds)
        self.turns.append(turn)
        vanishes = self._vanishes[number]
        try:
            if vanishes:
                await self._work(connection, turn, vanishes.pop(0))
                return False
            await self._work(connection, turn, self._pieces[number].seconds)
            reported = perf_counter()
            await _post(connection, f"{turn.lease}/status", state="done", note=NOTE)
        except _LeaseLost:
            self.lost += 1
            return True
        turn.ended, turn.done = reported, True
        self._unfinished.discard(number)
        if not self._unfinished:
            self._finished.set()
        return True

    async def _work(self, connection, turn, seconds):
        """The work goes on during a renewal, as it does when the client renews in the background."""
        for due in renewals(seconds, self._lease_seconds):
            await asyncio.sleep(turn.began + due - perf_counter())
            sent = perf_counter()
            await _post(connection, f"{turn.lease}/renew")
            turn.ended = sent + self._lease_seconds
        await asyncio.sleep(turn.began + seconds - perf_counter())


class _LeaseLost(Exception):
    pass


async def _post(connection, path, **body):
    status, answer = await connection.send(b"POST /api/leases/" + path.encode(), json.dumps(body).encode(), new_key())
    if b'"lease_lost"' in answer:
        raise _LeaseLost
    assert status in (200, 201, 204), (status, answer)
    return json.loads(answer or "null")
