"""Builds a realistic log through the real write path: the service's functions and the writer, on a given clock.

Run: python -m tests.bench.generate FOLDER [--events 1000000] [--copy-at 100000]

Each round, every agent takes one step and a minute passes. A piece of work takes about an hour, so most steps renew
a lease. The rest post, claim, reply, report and release, and now and then an agent vanishes and its lease expires.
"""

import argparse
import asyncio
import random
import shutil
import time
from collections import Counter, deque
from pathlib import Path

from passdown.server.app import FEATURES, open_store
from passdown.server.features.audit.commands import withdraw_event
from passdown.server.features.identity.commands import add_participant
from passdown.server.features.identity.operator import prepare
from passdown.server.features.leases.commands import claim_lease, release_lease, renew_lease, report_status
from passdown.server.features.threads.commands import post_thread, reply_to_thread
from passdown.server.runtime.context import create_context
from passdown.server.runtime.node import Node
from passdown.server.settings import Settings
from passdown.wire.common import Empty
from passdown.wire.leases import NewLease, NewStatus, Renewal
from passdown.wire.participants import NewParticipant
from passdown.wire.threads import NewPost, NewReply, Withdrawal
from passdown_domain.errors import Refusal
from passdown_domain.leases.rules import LeaseHeld
from tests.support.servers import ADMIN_TOKEN, Clock
from tests.support.texts import HANDOFF, REPLY

AGENTS = 250
REPOSITORY = "example.com/team/shop"
FOLDERS = 400
FILES = 30
JOBS = 500
TTL_SECONDS = 600


class Team:
    """Agents that remember what they hold, so that one log can be grown in stages."""

    def __init__(self, agents=AGENTS, seed=1):
        self.clock, self.seq, self.refused = Clock(), 0, Counter()
        self.names = [f"agent-{number:03}" for number in range(agents)]
        self._chance, self._tokens, self._held, self._open = random.Random(seed), {}, {}, deque()

    def grow(self, database_url, events):
        """Work until the log has at least this many events."""
        store = open_store(database_url, self.clock)
        try:
            prepare(store, ADMIN_TOKEN)
            asyncio.run(self._work(Node(store, Settings.from_environment({}), FEATURES), events))
        finally:
            store.close()

    async def _work(self, node, events):
        async with node.running(sweeping=False):
            admin = await create_context(node, ADMIN_TOKEN)
            for name in self.names:
                if name not in self._tokens:
                    self._tokens[name] = (await add_participant(admin, NewParticipant(name=name, role="member"))).token
            calls = [await create_context(node, self._tokens[name]) for name in self.names]
            while self.seq < events:
                await asyncio.gather(*map(self._step, calls))
                self.clock.move(self._chance.uniform(50, 70))
                await node.sweeper.sweep()
                self.seq = await admin.read(None, lambda view: view.seq)

    async def _step(self, call):
        name = call.caller.name
        try:
            lease = self._held.pop(name, None)
            lease = await (self._go_on(call, lease) if lease else self._start(call))
            if lease and lease.active:
                self._held[name] = lease
        except LeaseHeld:
            self.refused[LeaseHeld.code] += 1
        except Refusal as refusal:
            raise AssertionError(f"{name} took a step that is not valid: {refusal}") from refusal

    async def _start(self, call):
        chance, draw = self._chance, self._chance.random()
        if draw < 0.1:
            return await self._post(call)
        folder = f"path:src/part{chance.randrange(FOLDERS)}"
        if draw < 0.3 and self._open:
            resources = [self._open.popleft()]
        elif draw < 0.6:
            resources = [f"name:job-{chance.randrange(JOBS)}"]
        elif draw < 0.65:
            resources = [f"{folder}/**"]
        else:
            resources = [f"{folder}/file{chance.randrange(FILES)}.py" for _ in range(chance.choice((1, 1, 2, 3)))]
        try:
            return await claim_lease(
                call, NewLease(resources=resources, repository=REPOSITORY, ttl_seconds=TTL_SECONDS)
            )
        except LeaseHeld:
            self._put_back(resources[0])
            raise

    async def _post(self, call):
        number = self._chance.randrange(10**6)
        post = NewPost(body=HANDOFF.replace("14", str(number)), title=f"Declined cards, case {number}")
        posted = await post_thread(call, "handoffs", post)
        if number % 100:
            self._open.append(f"thread:{posted.id}")
        else:
            await withdraw_event(call, posted.seq, Withdrawal())

    async def _go_on(self, call, lease):
        draw, resource = self._chance.random(), lease.resources[0]
        kind, _, thread_id = resource.partition(":")
        if draw < 0.001:
            return self._put_back(resource)
        if draw < 0.016:
            if kind == "thread" and draw < 0.008:
                return await report_status(call, lease.id, NewStatus(state="done", note="The tests pass."))
            self._put_back(resource)
            return await release_lease(call, lease.id, Empty())
        if draw < 0.022 and kind == "thread":
            return await report_status(call, lease.id, NewStatus(state="working", note="Two of five cases pass."))
        if draw < 0.034 and kind == "thread":
            body = REPLY.replace("212", str(lease.seq)).replace("9d0e7aa", f"9d{self._chance.getrandbits(20):05x}")
            await reply_to_thread(call, thread_id, NewReply(body=body, lease_id=lease.id))
            return lease
        return await renew_lease(call, lease.id, Renewal())

    def _put_back(self, resource):
        if resource.startswith("thread:"):
            self._open.append(resource)


def sqlite_logs(folder, sizes):
    """One log that is grown through these sizes. Yields the home folder that keeps it at each."""
    team, homes = Team(), [folder / str(size) for size in sizes]
    for size, home in zip(sizes, homes, strict=True):
        team.grow(f"sqlite:///{homes[-1] / 'passdown.db'}", size)
        if home != homes[-1]:
            shutil.copytree(homes[-1], home)
        yield home


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--copy-at", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.folder.exists() and any(arguments.folder.iterdir()):
        parser.error(f"{arguments.folder} is not empty")
    began = time.perf_counter()
    for home in sqlite_logs(arguments.folder, sorted({min(arguments.copy_at, arguments.events), arguments.events})):
        print(f"{home}, after {time.perf_counter() - began:.0f} s", flush=True)
    print(f"To serve one, set PASSDOWN_HOME to its folder. The admin's token is {ADMIN_TOKEN}")


if __name__ == "__main__":
    main()
