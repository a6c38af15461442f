"""Passing tool calls on to a server's `/mcp`, with the client's own retries. It imports nothing of the server."""

from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from passdown.client.operations import Pause, Send, Steps, Unreachable, new_key
from passdown.client.transport import Awaiting, operation
from passdown.mcp.catalogue import TOOLS
from passdown.mcp.results import Result
from passdown_domain.errors import Malformed, Unavailable
from passdown_domain.leases.rules import WAIT_MAX

T = TypeVar("T")

# The server keeps no session, so in this version too each request stands alone.
_VERSION = "2025-11-25"
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json", "MCP-Protocol-Version": _VERSION}
_BUSY_PAUSES_SECONDS = (0.5, 1, 2)


class _Error(Struct):
    message: str


class _Answer(Struct):
    result: Raw = Raw(b"null")
    error: _Error | None = None


class _Greeting(Struct):
    instructions: str


class _Listing(Struct):
    tools: list[dict[str, Any]]


class _Text(Struct):
    text: str


class _Outcome(Struct, rename="camel"):
    content: tuple[_Text]
    is_error: bool = False


class Relay(Awaiting):
    @operation
    def instructions(self) -> Steps[str]:
        hello = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "passdown", "version": "1"}}
        return (yield from self._ask("initialize", hello, _Greeting)).instructions

    @operation
    def tools(self) -> Steps[list[dict[str, Any]]]:
        return (yield from self._ask("tools/list", {}, _Listing)).tools

    @operation
    def use(self, name: str, arguments: bytes) -> Steps[Result]:
        """Every try carries one idempotency key, so that a write is made, and a decision spent, at most once."""
        params, key = {"name": name, "arguments": Raw(arguments)}, {"Idempotency-Key": new_key()}
        pauses, lingers = list(_BUSY_PAUSES_SECONDS), WAIT_MAX if name in TOOLS and TOOLS[name].may_wait else 0
        while True:
            outcome = yield from self._ask("tools/call", params, _Outcome, key, lingers)
            result = Result(outcome.content[0].text, outcome.is_error)
            if not (pauses and result.is_error and msgspec.json.decode(result.text)["code"] == Unavailable.code):
                return result
            yield Pause(pauses.pop(0))

    def _ask(
        self, method: str, params: object, kind: type[T], headers: dict[str, str] | None = None, lingers: float = 0
    ) -> Steps[T]:
        body = msgspec.json.encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        response = yield from self._send(Send("POST", "/mcp", {}, body, _HEADERS | (headers or {}), lingers))
        try:
            answer = msgspec.json.decode(response.content, type=_Answer)
            if answer.error:
                raise Malformed(f"The server could not read the call: {answer.error.message}")
            return msgspec.json.decode(answer.result, type=kind)
        except msgspec.DecodeError:
            raise Unreachable(f"{self.url} did not answer as Passdown does. Check the URL.") from None
