"""Clients that contend for short leases."""

from tests.faults.history import now
from tests.faults.traffic.client import Client, lease_of

_PATHS = ["path:src/*.py", "path:src/a.py", "path:src/b.py", "path:docs/a.md"]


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
            self._held = lease_of(self.write("accept", {}, offered))
        else:
            self._held = lease_of(self.write("claim", self._claim()))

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
                return lease_of(self.write("renew", {"ttl_seconds": self.marked(2)}, lease["id"]))
            case "working" | "done":
                # A thread that is done could not be claimed again.
                state = "working" if f"thread:{self.world.thread}" in lease["resources"] else choice
                return lease_of(self.write("status", {"state": state, "note": self.new_key()}, lease["id"]))
            case "look":
                return lease_of(self.read("lease", f"/api/leases/{lease['id']}", lease["id"]))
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
        if lease := lease_of(self.write("claim", claim)):
            self.world.stopping.wait(self.random.uniform(0.2, 0.4))
            self.write("release", {}, lease["id"])
