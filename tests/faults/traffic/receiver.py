"""Where the webhooks send their messages."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_REFUSES_EVERY = 100


class Receiver(ThreadingHTTPServer):
    """It listens on loopback, with a path for each of `webhooks`. It refuses the first message, and a few later."""

    def __init__(self, webhooks):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.webhooks, self.url = webhooks, f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # Its node was killed as it sent.
            super().handle()

    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["data"]
        arrivals = self.server.webhooks[self.path.removeprefix("/")].arrivals
        taken = len(arrivals) % _REFUSES_EVERY != 0
        arrivals.append(
            {"id": self.headers["webhook-id"], "seq": notice["seq"], "kind": notice["kind"], "taken": taken}
        )
        self.send_response(204 if taken else 500)
        self.end_headers()

    def log_message(self, *_):
        pass
