"""One site under traffic: it sets the clients going, times each fault, and gathers the history."""

import base64
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise

from tests.faults.history import History, Webhook, now
from tests.faults.sites import PATIENCE
from tests.faults.traffic.client import Client
from tests.faults.traffic.followers import Listener, Reader
from tests.faults.traffic.leases import Waiter, Worker
from tests.faults.traffic.receiver import Receiver
from tests.faults.traffic.solver import Solver
from tests.faults.traffic.team import LEADS, Agent, Lead
from tests.support.texts import HANDOFF

_PROBE_AGAIN = 0.05
_TEAMS_NEWS = ["question", "answer", "review_requested", "approved", "changes_requested", "done"]


class Stuck(AssertionError):
    """A fault could not be brought about, or the service did not recover from it."""


@dataclass
class Recovery:
    """`stall` is the longest time with no write acknowledged. `whole` runs until every node has acknowledged one."""

    fault: str
    stall: float
    whole: float


@dataclass(frozen=True)
class Traffic:
    """`thinking` is the most seconds between a client's steps. The `team` plans, reviews and runs tasks."""

    workers: int = 40
    thinking: float = 0.03
    team: bool = True


class Trial:
    def __init__(self, site, seed, traffic):
        self.site, self.nodes, self.seed, self.thinking = site, site.nodes, seed, traffic.thinking
        self.random, self.history = random.Random(seed), History()
        self.stopping, self.offers, self.recoveries = threading.Event(), {}, []
        self.workers = [f"worker-{number}" for number in range(traffic.workers)]

        self.thread = self._as_admin("/api/topics/handoffs/posts", body=HANDOFF)["id"]
        self.names = [f"name:job-{number}" for number in range(traffic.workers)] + [f"thread:{self.thread}"]
        cast = [(Worker, name, "member") for name in self.workers]
        cast += [(Waiter, f"waiter-{number}", "member") for number in range(4)]
        cast += self._furnish_for_team() if traffic.team else []
        cast += [(Reader, "reader", "reader"), (Listener, "listener", "reader"), (Client, "probe", "member")]
        *self._clients, self.probe = (
            kind(self, name, self._as_admin("/api/participants", name=name, role=role)["token"])
            for kind, name, role in cast
        )
        if traffic.team:
            self._add_webhooks()
        self.history.furnished = self._as_admin("/api/participants", name="spare", role="admin")["seq"]

    def _furnish_for_team(self):
        self.apparatus = self._as_admin("/api/apparatus", contract="CERTIFIED_VERSION")["id"]
        agents = [(Agent, f"agent-{number}", "member") for number in range(3)]
        return [*((Lead, name, "member") for name in LEADS), *agents, (Solver, "solver", "admin")]

    def _add_webhooks(self):
        self.history.webhooks = {"team": Webhook(kinds=_TEAMS_NEWS), "lead": Webhook(participant=LEADS[0])}
        receiver = self.site.enter_context(Receiver(self.history.webhooks))
        for name, hook in self.history.webhooks.items():
            self._as_admin(
                "/api/webhooks", url=f"{receiver.url}/{name}", kinds=hook.kinds, participant=hook.participant
            )

    def _as_admin(self, path, query=None, **body):
        """A request that is no part of the history. With a body it is a write."""
        method, url = "POST" if body else "GET", self.nodes[0].url + path
        return self.site.admin.request(method, url, params=query, json=body or None).raise_for_status().json()

    @contextmanager
    def traffic(self):
        self.stopping.clear()
        with ThreadPoolExecutor(len(self._clients)) as pool, closing(self.probe):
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
        told = self.history.acknowledged_through()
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
            time.sleep(_PROBE_AGAIN)

    def await_exchanges(self, count, wanted, what):
        first = len(self.history.exchanges)
        self.until(lambda: sum(map(wanted, self.history.exchanges[first:])) >= count, what)

    def await_writes(self, count):
        self.await_exchanges(count, lambda each: each.acknowledged, "the clients' writes to succeed")

    def await_write_on(self, node, seconds=PATIENCE):
        key = self.probe.new_key()
        claim = {"resources": [f"name:{key}"], "ttl_seconds": self.probe.marked(1)}
        self.until(
            lambda: self.probe.send(node, key, "claim", "/api/leases", claim).succeeded,
            f"{node.name} to take a write",
            seconds,
        )

    def gather(self, *, replay=True):
        """Complete the history. The clients must have stopped."""
        self.until(lambda: not any(each["pending"] for each in self._all("/api/webhooks")), "the webhooks to catch up")
        self.history.log = self._all("/api/events", limit=1000)
        entries = self._all("/api/log/entries", limit=1000)
        self.history.leaves = [base64.b64decode(entry["leaf"]) for entry in entries]
        if replay:
            verified = self.site.command("verify", "--database")
            self.history.replay = verified.stdout + verified.stderr if verified.returncode else None
        return self.history

    def _all(self, path, **query):
        items = []
        while True:
            page = self._as_admin(path, query)
            items += page["items"]
            if not page["next"]:
                return items
            query["cursor"] = page["next"]
