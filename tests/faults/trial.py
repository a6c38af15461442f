"""One site under traffic: it sets the clients going, times each fault, and gathers the history."""

import base64
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise

from tests.faults.history import History, now
from tests.faults.sites import PATIENCE
from tests.faults.workload import Client, Listener, Reader, Waiter, Worker
from tests.support.texts import HANDOFF

_PROBE_AGAIN = 0.02


class Stuck(AssertionError):
    """A fault could not be brought about, or the service did not recover from it."""


@dataclass
class Recovery:
    """`stall` is the longest time with no write acknowledged. `whole` runs until every node has acknowledged one."""

    fault: str
    stall: float
    whole: float


class Trial:
    def __init__(self, site, seed, workers):
        self.site, self.nodes, self.seed = site, site.nodes, seed
        self.random, self.history = random.Random(seed), History()
        self.stopping, self.offers, self.recoveries = threading.Event(), {}, []
        self.workers = [f"worker-{number}" for number in range(workers)]

        admin = self.nodes[0].admin
        posted = self.nodes[0].http().post("/api/topics/handoffs/posts", json={"body": HANDOFF})
        self.thread = posted.raise_for_status().json()["id"]
        self.names = [f"name:job-{number}" for number in range(workers)] + [f"thread:{self.thread}"]
        cast = [(Worker, name, "member") for name in self.workers]
        cast += [(Waiter, f"waiter-{number}", "member") for number in range(4)]
        cast += [(Reader, "reader", "reader"), (Listener, "listener", "reader"), (Client, "probe", "member")]
        *self._clients, self._probe = (
            kind(self, name, admin.add_participant(name, role).token) for kind, name, role in cast
        )
        self.history.furnished = admin.add_participant("spare", "admin").seq

    @contextmanager
    def traffic(self):
        self.stopping.clear()
        with ThreadPoolExecutor(len(self._clients)) as pool, closing(self._probe):
            running = [pool.submit(client.run) for client in self._clients]
            try:
                self.await_writes(50)
                yield
                self._await_followers()
            finally:
                self.stopping.set()
        for client in running:
            client.result()

    def _await_followers(self):
        """Any start of the log has no gap, so a follower that fell silent for good would otherwise pass."""
        told = max(each.answer["seq"] for each in list(self.history.exchanges) if each.acknowledged)
        for name in ("reader", "listener"):
            seen = self.history.followed.setdefault(name, [])
            self.until(lambda seen=seen: len(seen) >= told, f"gapless: the {name} to reach event {told}")

    def inflict(self, name, fault):
        """A fault is a generator that prepares, yields just before it strikes, and then undoes its harm."""
        with closing(fault(self)) as steps:
            next(steps)
            self.await_writes(10)
            first, struck = len(self.history.exchanges), now()
            next(steps, None)
        for node in self.nodes:
            self.await_write_on(node)
        acknowledged = sorted(each.ended for each in self.history.exchanges[first:] if each.acknowledged)
        stall = max(later - earlier for earlier, later in pairwise([struck, *acknowledged]))
        self.recoveries.append(Recovery(name, stall, now() - struck))

    def until(self, condition, what, seconds=PATIENCE):
        give_up = now() + seconds
        while not condition():
            if now() > give_up:
                raise Stuck(f"Waited {seconds} seconds for {what}.")
            self.stopping.wait(_PROBE_AGAIN)

    def await_exchanges(self, count, wanted, what):
        first = len(self.history.exchanges)
        self.until(lambda: sum(map(wanted, self.history.exchanges[first:])) >= count, what)

    def await_writes(self, count):
        self.await_exchanges(count, lambda each: each.acknowledged, "the clients' writes to succeed")

    def await_write_on(self, node, seconds=PATIENCE):
        key = self._probe.new_key()
        claim = {"resources": [f"name:{key}"], "ttl_seconds": self._probe.marked(1)}
        self.until(
            lambda: self._probe.send(node, key, "claim", "/api/leases", claim).succeeded,
            f"{node.name} to take a write",
            seconds,
        )

    def gather(self, *, replay=True):
        """Complete the history. The clients must have stopped."""
        self.history.log = self._all("/api/events")
        self.history.leaves = [base64.b64decode(entry["leaf"]) for entry in self._all("/api/log/entries")]
        if replay:
            verified = self.site.command("verify", "--database")
            self.history.replay = verified.stdout + verified.stderr if verified.returncode else None
        return self.history

    def _all(self, path):
        http, query, items = self.nodes[0].http(), {"limit": 1000}, []
        http.event_hooks["response"].clear()  # Holding each page against the OpenAPI document would take minutes.
        while True:
            page = http.get(path, params=query).raise_for_status().json()
            items += page["items"]
            if not page["next"]:
                return items
            query["cursor"] = page["next"]
