"""The official MCP client, on either transport, for tests that are not coroutines."""

import json
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.servers import clean_environment

CURRENT, WITH_INITIALIZE = "2026-07-28", "2025-11-25"
COMMAND = (sys.executable, "-m", "passdown", "mcp")
_MODES = {CURRENT: "auto", WITH_INITIALIZE: "legacy"}


class Agent:
    """Calling it calls a tool, and gives the result's JSON. Each is held to its size, and searched for tokens."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __call__(self, tool, /, *, refused=None, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        (content,) = result.content
        self.text, document = content.text, json.loads(content.text)
        assert (document["code"] if result.is_error else None) == refused, document
        assert arguments.get("full") is True or len(self.text.encode()) < 8000
        assert "pdt_" not in self.text
        return document

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def _connected(transport, version):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(transport, mode=_MODES[version])) as client,
    ):
        assert client.protocol_version == version
        yield Agent(portal, client)


def over_http(server, token, version=CURRENT):
    @asynccontextmanager
    async def transport():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, verify=False) as http,
            streamable_http_client(f"{server.url}/mcp", http_client=http) as streams,
        ):
            yield streams

    return _connected(transport(), version)


def over_stdio(folder, *options, version=CURRENT, **settings):
    """`settings` are those of `passdown mcp`, such as `url`, `token` and `home`."""
    started = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], *options], env=clean_environment(**settings), cwd=folder
    )
    return _connected(stdio_client(started, errlog=sys.__stderr__), version)


def as_participant(server, name, role="member", version=CURRENT):
    server.join(name, role)
    return over_http(server, server.tokens[name], version)


def message(method, request_id=1, **params):
    """A JSON-RPC request, or with no id a notification."""
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": request_id} if request_id else {})


def send(http, tool, arguments, **headers):
    """Call a tool with arguments that the official client would not send, given as JSON text."""
    body = json.dumps(message("tools/call", name=tool, arguments="HERE")).replace('"HERE"', arguments)
    result = http.post("/mcp", content=body, headers={"Content-Type": "application/json", **headers}).json()["result"]
    return json.loads(result["content"][0]["text"])
