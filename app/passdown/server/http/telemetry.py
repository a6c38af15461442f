"""One log line and one measurement for each request. Neither holds a token, a body, a query or a path's values."""

import asyncio
import logging
import os
import re
import secrets
import sys
import time
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import Any

import msgspec
import structlog
from litestar.types import ASGIApp, Receive, Send
from structlog.typing import EventDict

from passdown.server.http.requests import CONTEXT
from passdown.server.metrics import REQUEST_SECONDS

_ID_HEADER = b"x-request-id"
# A proxy's id is kept if it is a UUID or the like, which a token or a sentence never is.
_PROXY_ID = re.compile(r"[0-9a-fA-F]{8}-?[0-9a-fA-F-]{8,27}")
_METHODS = ("GET", "POST", "PUT", "HEAD")
_PROBES = ("/healthz", "/readyz", "/metrics")

_request_id: ContextVar[str] = ContextVar("request_id")

log = structlog.get_logger()


def observed(app: ASGIApp) -> ASGIApp:
    """A request is recorded once its answer has started, so that no caller waits for that."""
    node, numbers = secrets.token_hex(5), count(1)

    async def observe(scope: Any, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        given = dict(scope["headers"]).get(_ID_HEADER, b"").decode("latin-1")
        request_id = given if _PROXY_ID.fullmatch(given) else f"{node}-{next(numbers):x}"
        _request_id.set(request_id)
        began = time.perf_counter()

        def send_with_id(message: Any) -> Any:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (_ID_HEADER, request_id.encode())]
                asyncio.get_running_loop().call_soon(_record, scope, message["status"], time.perf_counter() - began)
            return send(message)

        return await app(scope, receive, send_with_id)

    return observe


def _record(scope: Any, status: int, seconds: float) -> None:
    method, route = scope["method"] if scope["method"] in _METHODS else "other", scope.get("path_template", "none")
    _histogram(method, route, status).observe(seconds)
    context = scope["state"].pop(CONTEXT, None)  # It leads back to the scope, so both would wait for a collection.
    if route not in _PROBES or status != 200:
        who = {"workspace": context.workspace, "actor": context.caller.name} if context else {}
        log.info("request", method=method, route=route, status=status, ms=round(seconds * 1000, 1), **who)


@cache
def _histogram(method: str, route: str, status: int) -> Any:
    return REQUEST_SECONDS.labels(method, route, status)


class _StandardError:
    """Drops a line that it cannot write, since a full disk must not fail a request."""

    def write(self, line: bytes | str) -> None:
        try:
            os.write(2, (line if isinstance(line, bytes) else line.encode(errors="replace")) + b"\n")
        except OSError:
            return

    info = warning = error = write


def _stamped(_logger: object, level: str, line: EventDict) -> EventDict:
    if request_id := _request_id.get(None):
        line["request_id"] = request_id
    line["level"], line["timestamp"] = level, datetime.now(UTC)
    return line


def _as_json(_logger: object, _level: str, line: EventDict) -> bytes:
    return msgspec.json.encode(line)


def log_to_stderr(level: str) -> None:
    """Lines for people on a terminal, and JSON anywhere else."""
    structlog.configure(
        processors=[
            _stamped,
            structlog.processors.format_exc_info,
            structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else _as_json,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=_StandardError,
        cache_logger_on_first_use=True,
    )
