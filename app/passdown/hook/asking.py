"""One request to the server's `/hook`, with no retry. `passdown.wire.hooks` describes it."""

import json
import ssl
import urllib.request
from typing import Any

from passdown.hook.links import Member

_TIMEOUT_SECONDS = 2


class Refused(Exception):
    """The server answered, but not with guidance."""


def ask(member: Member, **question: object) -> dict[str, Any]:
    """It follows no redirect, which could take the token elsewhere."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    if member.url.lower().startswith("https:"):
        opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=member.certificates)))
    if not member.direct:
        opener.add_handler(urllib.request.ProxyHandler())
    headers = {"Authorization": f"Bearer {member.token()}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{member.url}/hook", json.dumps(question).encode(), headers)
    with opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
        if response.status != 200:
            raise Refused(f"{member.url} answered with status {response.status}")
        return dict(json.load(response))
