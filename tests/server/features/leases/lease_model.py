"""What leases should do, said again as simply as possible and with none of Passdown's code.

A resource is the set of things that it stands for, and a lease counts down its own seconds.
"""

from dataclasses import dataclass

from tests.support.machines import Refused

FILES = {
    "path:src/a.py": {"src/a.py"},
    "path:src/*.md": {"src/b.md"},
    "path:src/**": {"src/a.py", "src/b.md", "src/x/a.py"},
    "path:**/a.py": {"src/a.py", "src/x/a.py", "lib/a.py"},
    "path:lib/a.py": {"lib/a.py"},
}
CLAMP_SECONDS = 5


@dataclass
class Held:
    resources: list
    repository: str
    holder: str
    mode: str
    ttl: int
    left: int
    id: str = ""
    offered_to: str | None = None
    ended: bool = False


def things(resources, repository):
    return {(repository, file) for each in resources for file in FILES.get(each, ())} | (set(resources) - set(FILES))


class Model:
    def __init__(self, threads):
        self.leases = []
        self.threads = dict.fromkeys(threads, "open")
        self.ahead = 0  # Of the clock, since the log last recorded a time.

    def left(self, lease):
        return 0 if lease.ended else max(0, lease.left - max(0, self.ahead))

    def valid(self):
        return [lease for lease in self.leases if self.left(lease)]

    def record_time(self):
        """Time has passed for good once an event says so."""
        for lease in self.leases:
            lease.left = self.left(lease)
        if not -CLAMP_SECONDS <= self.ahead < 0:
            self.ahead = 0

    def state(self, thread):
        is_held = any(thread in lease.resources for lease in self.valid())
        return "claimed" if is_held and self.threads[thread] == "open" else self.threads[thread]

    def claim(self, who, resources, repository, mode, ttl):
        if mode == "shared" and set(resources) & set(self.threads):
            raise Refused("invalid_request")
        if any(self.threads.get(each) in ("done", "abandoned") for each in resources):
            raise Refused("thread_state")
        for rival in self.valid():
            both = things(resources, repository) & things(rival.resources, rival.repository)
            if both and "exclusive" in (mode, rival.mode):
                raise Refused("lease_held")
        self.record_time()
        self._mark(resources, "open")
        self.leases.append(Held(resources, repository, who, mode, ttl, ttl))
        return self.leases[-1]

    def claim_next(self, who, ttl):
        waiting = [thread for thread in self.threads if self.state(thread) == "open"]
        return self.claim(who, waiting[:1], None, "exclusive", ttl) if waiting else None

    def renew(self, who, lease, ttl=None):
        self._use(lease, lease.holder == who, "not_holder")
        lease.left = ttl or max(lease.left, lease.ttl)

    def release(self, who, lease):
        self._use(lease, lease.holder == who, "not_holder")
        lease.ended = True

    def status(self, who, lease, state):
        (self.renew if state in ("working", "blocked") else self.release)(who, lease)
        self._mark(lease.resources, "open" if state == "working" else state)

    def offer(self, who, lease, to):
        self._use(lease, lease.holder == who, "not_holder", to == who and "invalid_request")
        lease.offered_to = to

    def decline(self, who, lease):
        self._use(lease, lease.offered_to == who, "no_offer")
        lease.offered_to = None

    def accept(self, who, lease):
        self._use(lease, lease.offered_to == who, "no_offer")
        lease.ended = True
        return self.claim(who, lease.resources, lease.repository, lease.mode, lease.ttl)

    def revoke(self, lease):
        self._use(lease, True, None)
        lease.ended = True

    def settle(self, thread, state):
        """Close or reopen."""
        if any(thread in lease.resources for lease in self.valid()):
            raise Refused("lease_held")
        if self.threads[thread] in (("open",) if state == "open" else ("done", "abandoned")):
            raise Refused("thread_state")
        self.threads[thread] = state

    def sweep(self):
        for lease in self.leases:
            lease.ended = not self.left(lease)

    def _use(self, lease, allowed, otherwise, also=None):
        if not self.left(lease):
            lease.ended = True  # Whoever has been told so can rely on it.
            raise Refused("lease_lost")
        if not allowed or also:
            raise Refused(also if allowed else otherwise)
        self.record_time()

    def _mark(self, resources, state):
        self.threads.update({each: state for each in resources if each in self.threads})
