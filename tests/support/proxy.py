"""A reverse proxy on loopback, which a test can make fail as real ones do."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

HTML = "<html><body>We will be right back.</body></html>"


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, near = self.server, self.request
        with suppress(OSError), socket.create_connection(proxy.behind) as far:
            if proxy.socks:
                near.recv(64)
                near.sendall(b"\5\0")
                proxy.asked_for.append(near.recv(512))
                near.sendall(b"\5\0\0\1" + bytes(6))
            waiting = False
            while not proxy.closed:
                for source in select.select([near, far], [], [], 0.02)[0]:
                    if not (data := source.recv(65536)):
                        return
                    waiting = waiting or source is near
                    if not proxy.answer:
                        (far if source is near else near).sendall(data)
                if (answer := proxy.answer) and waiting:
                    proxy.failed += 1
                    near.sendall(answer)
                    return


class Proxy(socketserver.ThreadingTCPServer):
    """All goes to the one server behind it, also as a SOCKS proxy. `failed` counts the answers that it made up."""

    def __init__(self, url, socks=False):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.behind, self.socks = ("127.0.0.1", int(url.rpartition(":")[2])), socks
        self.url = f"{'socks5' if socks else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.answer, self.failed, self.asked_for, self.closed = None, 0, [], False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def fail(self, status, body=HTML, media_type="text/html"):
        """End the open connections, and answer every request so, until `mend`."""
        head = f"HTTP/1.1 {status} X\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}\r\nConnection: close"
        self.answer = f"{head}\r\n\r\n{body}".encode()

    def mend(self):
        self.answer = None

    def __exit__(self, *_):
        self.closed = True
        self.shutdown()
        self.server_close()
