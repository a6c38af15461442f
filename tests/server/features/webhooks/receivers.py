"""A receiver on loopback, which is the only thing that these tests send to."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from passdown.server.features.webhooks.delivery import Turn, webhooks_due

HANG = "hang"
PATH = "/services/the-secret-part-of-the-address"


class Arrival(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: object

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """It answers with `status` and `headers`. With `HANG` it answers nothing, until the sender goes."""

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        super().__init__((host, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.status, self.headers, self.arrivals = 204, {}, []
        self.connections = self.hanging = 0
        self.url = f"http://{host}:{self.server_port}{PATH}"

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def server_bind(self):
        """The inherited one would look up the host's name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def labels(self):
        return [each.json["data"].get("label") for each in self.arrivals]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, status = self.server, self.server.status
        body = self.rfile.read(int(self.headers["Content-Length"]))
        receiver.arrivals.append(Arrival(self.path, {k.lower(): v for k, v in self.headers.items()}, body, status))
        if status == HANG:
            receiver.hanging += 1
            self.rfile.read()
            receiver.hanging -= 1
            return
        self.send_response_only(status)
        for name, value in receiver.headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST


def deliver(*apps):
    """Let each server, all at once, take a turn at each webhook that is due."""
    for turns in [start_turns(app) for app in apps]:
        turns.result(60)


def start_turns(app):
    async def take():
        await asyncio.gather(*(Turn(app.node, *key).take() for key in await webhooks_due(app.node)))

    return asyncio.run_coroutine_threadsafe(take(), app._loop)


def finish(client, *titles):
    """Each title gives the workspace one notice."""
    return [client.close_thread(client.add(title), "done") for title in titles]
