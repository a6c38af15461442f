"""An operation is written once, as a generator of steps: it yields what it needs done and is sent the result.

`Client` carries the steps out with blocking calls and `AsyncClient` with coroutines, so neither is a copy of the other.
"""

import math
import random
import time
import uuid
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from passdown.wire.problems import from_problem
from passdown_domain.errors import PassdownError, Refusal, invalid
from passdown_domain.idempotency import valid_key

T = TypeVar("T")

PASSING = (429, 502, 503, 504)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0


class Unreachable(PassdownError):
    """No Passdown server answered. A write that was sent may or may not have been made."""


@dataclass(frozen=True)
class Send:
    """A request. `lingers` is how long the server may rightly take, on top of the client's timeout."""

    method: str
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    lingers: float = 0


@dataclass(frozen=True)
class Pause:
    seconds: float


Steps: TypeAlias = Generator[Send | Pause, Any, T]


def new_key() -> str:
    """A UUID of version 7. It starts with the time, so the server's index of keys grows at one end, which is quick."""
    digits = f"{time.time_ns() // 10**6:012x}7{uuid.uuid4().hex[13:]}"
    return str(uuid.UUID(digits))


class Operations:
    """What every operation is built from."""

    url: str
    _timeout: float
    _retry_seconds: float

    def _get(self, path: str, answer: type[T], query: msgspec.Struct | None = None) -> Steps[T]:
        parameters = {name: value for name, value in msgspec.to_builtins(query or {}).items() if value is not None}
        return _decoded((yield from self._send(Send("GET", path, parameters))), answer)

    def _write(
        self,
        path: str,
        answer: type[T],
        body: object = None,
        key: str | None = None,
        *,
        method: str = "POST",
        lingers: float = 0,
    ) -> Steps[T]:
        """Every try carries one idempotency key, so that the write is made at most once."""
        raw = isinstance(body, bytes)
        headers = {
            "Idempotency-Key": valid_key(key) if key else new_key(),
            "Content-Type": "application/octet-stream" if raw else "application/json",
        }
        content = body if isinstance(body, bytes) else _encoded({} if body is None else body)
        return _decoded((yield from self._send(Send(method, path, {}, content, headers, lingers))), answer)

    def _send(self, request: Send) -> Steps[httpx.Response]:
        """Send until there is an answer that trying again would not change, or `retry_seconds` have passed."""
        pause, give_up = _FIRST_PAUSE_SECONDS, None
        while True:
            outcome: httpx.Response | httpx.TransportError = yield request
            if isinstance(outcome, httpx.Response) and outcome.is_success:
                return outcome
            error = self._failure(outcome)
            asked = outcome.headers.get("retry-after", "") if isinstance(outcome, httpx.Response) else ""
            wait = max(float(asked) if asked.isdecimal() else 0, pause) * random.uniform(1, 1.25)
            give_up = give_up or time.monotonic() + self._retry_seconds
            if (
                isinstance(outcome, httpx.Response) and outcome.status_code not in PASSING
            ) or time.monotonic() + wait > give_up:
                raise error
            yield Pause(wait)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def _failure(self, outcome: httpx.Response | httpx.TransportError) -> Refusal | Unreachable:
        if isinstance(outcome, httpx.TransportError):
            return Unreachable(
                f"No answer from {self.url} ({outcome or type(outcome).__name__}). "
                "Start a server with `passdown serve`, or check PASSDOWN_URL."
            )
        try:
            return from_problem(msgspec.json.decode(outcome.content))
        except (msgspec.DecodeError, KeyError, TypeError):
            return Unreachable(f"{self.url} answered {outcome.status_code}, and not as Passdown does. Check the URL.")


def segment(value: str, field: str = "id") -> str:
    """A value as one segment of a path, whatever it holds."""
    if not value.strip(". ") or "/" in value:
        raise invalid(field, f"cannot be {value!r}.")
    return quote(value, safe="", errors="replace")


def _encoded(body: object) -> bytes:
    for name, value in (msgspec.structs.asdict(body) if isinstance(body, msgspec.Struct) else {}).items():
        if isinstance(value, float) and not math.isfinite(value):  # It would be sent as null, which means the default.
            raise invalid(name, "must be a finite number.")
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:
        raise invalid("body", "holds bytes that are not text. Use UTF-8.") from None


def _decoded(response: httpx.Response, answer: type[T]) -> T:
    if answer is bytes:
        return response.content  # type: ignore[return-value]
    try:
        return msgspec.json.decode(response.content or b"null", type=answer)
    except msgspec.DecodeError as error:
        raise Unreachable(
            f"{response.url.netloc.decode()} did not answer as Passdown does ({error}). Check the URL."
        ) from None
