"""A chat endpoint on loopback that answers as the test says."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


def opinions(*statuses, reason="So it seems.", fix=""):
    """A model's answer on the rules 1, 2 and so on."""
    return json.dumps({n: {"reason": reason, "status": each, "fix": fix} for n, each in enumerate(statuses, 1)})


class Chat(ThreadingHTTPServer):
    """`answer` takes the request, and gives a status and the chunks of a body, or None to hang up."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.released = [], threading.Event()
        self.retry_after = "0"
        self.says(opinions("pass"))

    def says(self, content):
        self.answer = lambda _: (200, [completion(content)])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        if answer := self.server.answer(request):
            with suppress(ConnectionError):
                self.send_response(answer[0])
                self.send_header("Location", "/elsewhere")
                self.send_header("Retry-After", self.server.retry_after)
                self.end_headers()
                self.wfile.writelines(answer[1])

    def log_message(self, *_):
        pass
