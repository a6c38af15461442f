"""Clients that only read, and follow the log."""

import json
import time
from contextlib import closing, suppress
from http.client import HTTPException

from tests.faults.traffic.client import Client

_DISCOVER = "discover", "/api/discover?q=billing+worker"


class Reader(Client):
    """Pages through the log, keeps checkpoints, and discovers and resumes a thread."""

    def step(self):
        seen = self.world.history.followed.setdefault(self.name, [])
        page = self.read("events", f"/api/events?after={seen[-1]['seq'] if seen else 0}&limit=200")
        seen += page.answer.pop("items", [])
        self.read("checkpoint", "/api/log/checkpoint")
        self.read(*self.random.choice([("resume", f"/api/threads/{self.world.thread}/resume"), _DISCOVER]))
        self.world.stopping.wait(0.1)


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
