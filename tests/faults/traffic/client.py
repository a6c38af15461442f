"""A client that records every request. It speaks plain HTTP, so that no retry is hidden."""

import json
import random
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from itertools import count

from tests.faults.history import WRITES, Exchange, now

_TIMEOUT = 3  # Shorter than a pause, so that some requests are carried out after their sender has given up.


class Client:
    """One participant on one thread. `world` has what all share: nodes, history, offers and the signal to stop."""

    def __init__(self, world, name, token, timeout=_TIMEOUT, numbers=None):
        self.world, self.name, self.token, self.task_id = world, name, token, None
        self.random = random.Random(f"{world.seed} {name}")
        self._connections = {node: HTTPConnection("127.0.0.1", node.proxy.port, timeout) for node in world.nodes}
        self._numbers = numbers or count(1)

    def twin(self, timeout):
        """The same participant with connections of its own, for another thread."""
        return Client(self.world, self.name, self.token, timeout, self._numbers)

    def run(self):
        with closing(self):
            while not self.world.stopping.wait(self.random.uniform(0, self.world.thinking)):
                self.step()

    @property
    def _headers(self):
        return {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}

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
        exchange.node, exchange.task_id = node.name, self.task_id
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

    def write(self, kind, request, lease_id=None, *, path=None):
        """Retry with one key on any node. Now and then give up unsure, or repeat a write that has succeeded."""
        key, path = self.new_key(), path or (f"/api/leases/{lease_id}/{kind}" if lease_id else "/api/leases")
        while True:
            exchange = self.send(self.random.choice(self.world.nodes), key, kind, path, request, lease_id)
            again = self.random.random() < (0.95 if exchange.unsure else 0.05 * exchange.succeeded)
            if not again or self.world.stopping.wait(0.05 * exchange.unsure):
                return exchange


def lease_of(exchange):
    return exchange.answer if exchange.succeeded and exchange.answer["active"] else None
