"""One request to the server's `/hook`, with no retry. `passdown.server.hook.messages` describes it."""

import json
import ssl
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from passdown.hook.links import Member

_TIMEOUT_SECONDS = 2


class Refused(Exception):
    """The server answered, but not with guidance."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(f"{url} answered with status {status}")
        self.status = status


def ask(member: Member, **question: object) -> dict[str, Any]:
    """It follows no redirect, which could take the token elsewhere."""
    url, body = f"{member.url}/hook", json.dumps(question).encode()
    headers = {"Authorization": f"Bearer {member.token()}", "Content-Type": "application/json"}
    tls = ssl.create_default_context(cafile=member.certificates) if urlsplit(url).scheme == "https" else None
    status, answer = (_post if member.direct else _post_by_proxy)(url, body, headers, tls)
    if status != 200:
        raise Refused(member.url, status)
    return dict(json.loads(answer))


def _post(url: str, body: bytes, headers: dict[str, str], tls: ssl.SSLContext | None) -> tuple[int, bytes]:
    parts = urlsplit(url)
    connection = HTTPSConnection(parts.netloc, context=tls) if tls else HTTPConnection(parts.netloc)
    connection.timeout = _TIMEOUT_SECONDS
    with closing(connection):
        connection.request("POST", parts.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()


def _post_by_proxy(url: str, body: bytes, headers: dict[str, str], tls: ssl.SSLContext | None) -> tuple[int, bytes]:
    from urllib import request  # Only here, since it would add a tenth to every event.

    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPSHandler(context=tls) if tls else request.HTTPHandler()):
        opener.add_handler(handler)
    with opener.open(request.Request(url, body, headers), timeout=_TIMEOUT_SECONDS) as response:
        return response.status, response.read()
