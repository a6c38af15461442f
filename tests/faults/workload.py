"""Clients that contend for short leases and record every request. They speak plain HTTP, so that no retry is hidden."""

import json
import random
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count

from tests.faults.history import WRITES, Exchange, now

_TIMEOUT = 3  # Shorter than a pause, so that some requests are carried out after their sender has given up.
_THINKING = 0.03
_PATHS = ["path:src/*.py", "path:src/a.py", "path:src/b.py", "path:docs/a.md"]


class Client:
    """One participant on one thread. `world` has what all share: nodes, history, offers and the signal to stop."""

    def __init__(self, world, name, token):
        self.world, self.name = world, name
        self.random = random.Random(f"{world.seed} {name}")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._connections = {node: HTTPConnection("127.0.0.1", node.proxy.port, _TIMEOUT) for node in world.nodes}
        self._numbers = count(1)

    def run(self):
        with closing(self):
            while not self.world.stopping.wait(self.random.uniform(0, _THINKING)):
                self.step()

    def close(self):
        for connection in self._connections.values():
            connection.close()

    def new_key(self):
        return f"{self.name}-{next(self._numbers)}"

    def marked(self, seconds):
        """A duration whose microseconds tell its event in the log from that of any other request."""
        return round(seconds + next(self._numbers) / 1e6, 6)

    def send(self, node, key, kind, path, request=None, lease_id=None):
        exchange, connection = Exchange(self.name, key, kind, lease_id, request, now()), self._connections[node]
        exchange.node = node.name
        try:
            if kind in WRITES:
                connection.request("POST", path, json.dumps(request).encode(), self._headers | {"Idempotency-Key": key})
            else:
                connection.request("GET", path, headers=self._headers)
            response = connection.getresponse()
            body = response.read()
            exchange.status = response.status
            exchange.answer = json.loads(body) if body.startswith(b"{") else {"text": body.decode()}
        except (OSError, HTTPException):
            connection.close()
        exchange.ended = now()
        self.world.history.exchanges.append(exchange)
        return exchange

    def read(self, kind, path, lease_id=None):
        return self.send(self.random.choice(self.world.nodes), self.new_key(), kind, path, lease_id=lease_id)

    def write(self, kind, request, lease_id=None):
        """Retry with one key on any node. Now and then give up unsure, or repeat a write that has succeeded."""
        key, path = self.new_key(), f"/api/leases/{lease_id}/{kind}" if lease_id else "/api/leases"
        while True:
            exchange = self.send(self.random.choice(self.world.nodes), key, kind, path, request, lease_id)
            again = self.random.random() < (0.95 if exchange.unsure else 0.05 * exchange.succeeded)
            if not again or self.world.stopping.wait(0.05 * exchange.unsure):
                return exchange


class Worker(Client):
    """Takes leases and works under them. Some it gives back, some it hands over, and some it forgets for a while."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._held, self._forgotten = None, []

    def step(self):
        if self._forgotten and self._forgotten[0][0] < now():
            self._work(self._forgotten.pop(0)[1])
        elif self._held:
            self._held = self._work(self._held)
        elif offered := self.world.offers.pop(self.name, None):
            self._held = _lease_of(self.write("accept", {}, offered))
        else:
            self._held = _lease_of(self.write("claim", self._claim()))

    def _claim(self):
        chance = self.random.random
        pool = _PATHS if chance() < 0.2 else self.world.names
        resources = self.random.sample(pool, 2 if chance() < 0.15 else 1)
        claim = {"resources": resources, "ttl_seconds": self.marked(1)}
        if pool is _PATHS:
            claim["repository"] = "billing"
        if chance() < 0.15 and not any(each.startswith("thread:") for each in resources):
            claim["mode"] = "shared"
        if chance() < 0.04:
            claim["wait_seconds"] = 0.5
        return claim

    def _work(self, lease):
        """Do one thing under a lease. Returns it if there is more to do."""
        choices = {"renew": 20, "working": 25, "look": 10, "release": 25, "done": 8, "offer": 4, "forget": 8}
        (choice,) = self.random.choices(list(choices), list(choices.values()))
        match choice:
            case "renew":
                return _lease_of(self.write("renew", {"ttl_seconds": self.marked(2)}, lease["id"]))
            case "working" | "done":
                # A thread that is done could not be claimed again.
                state = "working" if f"thread:{self.world.thread}" in lease["resources"] else choice
                return _lease_of(self.write("status", {"state": state, "note": self.new_key()}, lease["id"]))
            case "look":
                return _lease_of(self.read("lease", f"/api/leases/{lease['id']}", lease["id"]))
            case "release":
                self.write("release", {}, lease["id"])
            case "offer":
                to = self.random.choice([name for name in self.world.workers if name != self.name])
                self.write("offer", {"to": to}, lease["id"])
                self.world.offers[to] = lease["id"]
        if choice == "forget" or self.random.random() < 0.1:
            # Come back at about the moment of expiry, as a holder does that was stalled.
            self._forgotten.append((now() + lease["remaining_seconds"] + self.random.uniform(-0.1, 0.4), lease))
        return None


class Waiter(Client):
    """Takes turns at one name with a few others, on any node, and comes straight back for more."""

    def step(self):
        mode = self.random.choice(["exclusive", "exclusive", "shared"])
        claim = {"resources": ["name:turns"], "mode": mode, "ttl_seconds": self.marked(1), "wait_seconds": 2}
        if lease := _lease_of(self.write("claim", claim)):
            self.world.stopping.wait(self.random.uniform(0.2, 0.4))
            self.write("release", {}, lease["id"])


class Reader(Client):
    """Pages through the log, keeps checkpoints, and discovers and resumes a thread."""

    def step(self):
        seen = self.world.history.followed.setdefault(self.name, [])
        page = self.read("events", f"/api/events?after={seen[-1]['seq'] if seen else 0}&limit=200")
        seen += page.answer.pop("items", [])
        self.read("checkpoint", "/api/log/checkpoint")
        self.read(*self.random.choice([("resume", f"/api/threads/{self.world.thread}/resume"), _DISCOVER]))
        self.world.stopping.wait(0.1)


_DISCOVER = "discover", "/api/discover?q=billing+worker"


class Listener(Client):
    """Follows the live feed, and goes on from its last id on any node when the stream breaks."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._resume = {}

    def step(self):
        seen = self.world.history.followed.setdefault(self.name, [])
        connection = self._connections[self.random.choice(self.world.nodes)]
        leave_at, message = time.monotonic() + self.random.uniform(1, 5), {}
        with closing(connection), suppress(OSError, HTTPException):
            connection.request("GET", "/api/events/stream", headers=self._headers | self._resume)
            with connection.getresponse() as stream:
                for line in stream if stream.status == 200 else ():
                    if line != b"\n":
                        name, _, message[name] = line.decode().rstrip("\n").partition(": ")
                        continue
                    if "data" in message:
                        seen.append(json.loads(message["data"]))
                        self._resume = {"Last-Event-ID": message["id"]}
                    message = {}
                    if self.world.stopping.is_set() or time.monotonic() > leave_at:
                        return


def _lease_of(exchange):
    return exchange.answer if exchange.succeeded and exchange.answer["active"] else None
