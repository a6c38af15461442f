"""An operation is written once, as a generator of steps: it yields what it needs done and is sent the result.

`Client` carries the steps out with blocking calls and `AsyncClient` with coroutines, so neither is a copy of the other.
"""

import math
import time
import uuid
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from passdown.client.retries import Failure, Retries, Server, backoff, may_have_been_made, warn
from passdown.client.retries import Unreachable as Unreachable
from passdown.wire.leases import Lease
from passdown.wire.participants import Identity
from passdown_domain.errors import PassdownError, Refusal, invalid
from passdown_domain.idempotency import valid_key
from passdown_domain.leases.rules import WAIT_MAX, LeaseHeld, LeaseLost

T = TypeVar("T")

_JSON = "application/json"
_GIVE_BACK_TIMEOUT_SECONDS = 2  # For each of two requests. Whoever interrupted is waiting.
_MAY_BE_HELD = (
    "A lease may have been granted all the same. `passdown leases --holder YOUR_NAME` would list it, "
    "and `passdown release ID` ends it."
)


@dataclass(frozen=True)
class Send:
    """A request. `lingers` is how long the server may rightly take, on top of the client's timeout."""

    method: str
    path: str
    query: dict[str, Any] = field(default_factory=dict)
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    lingers: float = 0
    expects: str | tuple[str, ...] = _JSON
    timeout_max: float = math.inf

    def answered_by(self, response: httpx.Response) -> bool:
        """A proxy may send its page with status 200, so the media type counts too."""
        media_type = response.headers.get("content-type", "")
        return response.status_code == 204 or (response.is_success and media_type.startswith(self.expects))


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
    _server: Server
    _timeout: float
    _retry_seconds: float

    def _get(self, path: str, answer: type[T], query: msgspec.Struct | None = None) -> Steps[T]:
        expects = ("application/octet-stream", "text/plain") if answer is bytes else _JSON
        return self._decoded((yield from self._send(Send("GET", path, parameters(query), expects=expects))), answer)

    def _write(
        self, path: str, answer: type[T], body: object = None, key: str | None = None, *, method: str = "POST"
    ) -> Steps[T]:
        """Every try carries one idempotency key, so that the write is made at most once."""
        request = Send(method, path, {}, _content(body), _write_headers(body, key))
        return self._decoded((yield from self._send(request)), answer)

    def _wait(
        self,
        method: str,
        path: str,
        answer: type[T],
        asking: msgspec.Struct,
        seconds: float,
        key: str | None = None,
        *,
        not_yet: tuple[type[Refusal], ...] = (),
    ) -> Steps[T]:
        """Ask for a lease until one is granted, or `seconds` have passed, and return the last answer.

        `asking` has a field `wait_seconds`. A refusal in `not_yet` is raised only when the time is up. The requests
        share one key. Outages do not end the wait. If it is interrupted, a lease that it won unawares is given back,
        unless the caller chose the key and so can ask again.
        """
        headers, until = _write_headers(asking, key), time.monotonic() + seconds

        def asking_for(wait: float) -> Send:
            body = _content(msgspec.structs.replace(asking, wait_seconds=wait))
            return Send(method, path, {}, body, headers, max(wait, 0))

        if seconds > 0 and not self._server.seen:
            # The first answer may be long in coming. Until there is one, an outage looks like a wrong address.
            yield from self._get("/api/whoami", Identity)
        retries = self._retries_until(until)
        wait, hasty, in_doubt = min(seconds, WAIT_MAX), 0, False
        try:
            while True:
                request, sent = asking_for(wait), time.monotonic()
                doubted_before, in_doubt = in_doubt, True
                outcome, answered = (yield request), True
                try:
                    if isinstance(outcome, httpx.Response) and request.answered_by(outcome):
                        if (result := self._decoded(outcome, answer)) or time.monotonic() >= until:
                            return result
                    else:
                        in_doubt = doubted_before or may_have_been_made(outcome)
                        yield Pause(retries.pause_in_wait(outcome))
                        answered = False
                except not_yet:
                    in_doubt = False
                    if time.monotonic() >= until:
                        raise
                if answered:
                    in_doubt = False
                    retries.reset()
                    # Asking again at once keeps our place in the line, but a server that did not wait is not hammered.
                    if time.monotonic() - sent < wait / 2:
                        yield Pause(min(backoff(hasty), wait))
                        hasty += 1
                wait = min(max(until - time.monotonic(), 0), WAIT_MAX)
        except PassdownError as error:
            if in_doubt:
                error.add_note(_MAY_BE_HELD)
            raise
        except GeneratorExit:
            raise
        except BaseException:
            if in_doubt and not key:
                yield from self._withdraw(asking_for(0))
            raise

    def _withdraw(self, claim: Send) -> Steps[None]:
        """Repeating a claim under its key shows the lease that it won. If it wins one only now, that goes back too."""
        try:
            lease: Lease | None = yield from self._once(claim, Lease | None)  # type: ignore[arg-type]
        except LeaseHeld:
            return
        except BaseException as error:
            warn(f"The claim was interrupted. {_MAY_BE_HELD}")
            if isinstance(error, PassdownError):
                return
            raise
        if lease and lease.active:
            yield from self._give_back(lease)

    def _give_back(self, lease: Lease) -> Steps[None]:
        """Release the lease of an interrupted claim, in one short try, and say what became of it."""
        release = Send("POST", f"/api/leases/{lease.id}/release", {}, _content(None), _write_headers(None, None))
        fate = stays(lease)
        try:
            with suppress(PassdownError):
                with suppress(LeaseLost):
                    yield from self._once(release, Lease)
                fate = f"The lease on {', '.join(lease.resources)} was given back."
        finally:
            warn(f"The claim was interrupted as it was granted. {fate}")

    def _once(self, request: Send, answer: type[T]) -> Steps[T]:
        outcome = yield from self._try(replace(request, timeout_max=_GIVE_BACK_TIMEOUT_SECONDS), answer)
        if isinstance(outcome, Failure):
            raise self._server.diagnose(outcome)[0]
        return outcome

    def _retries_until(self, until: float) -> Retries:
        """An outage does not end a wait, unless the client was told never to retry."""
        return Retries(self._server, self._retry_seconds, until if self._retry_seconds else -math.inf)

    def _try(self, request: Send, answer: type[T]) -> Steps[T | Failure]:
        outcome: Failure = yield request
        if isinstance(outcome, httpx.Response) and request.answered_by(outcome):
            return self._decoded(outcome, answer)
        return outcome

    def _send(self, request: Send) -> Steps[httpx.Response]:
        """Send until there is an answer that trying again would not change, or `retry_seconds` have passed."""
        retries = Retries(self._server, self._retry_seconds)
        while True:
            outcome: httpx.Response | httpx.RequestError = yield request
            if isinstance(outcome, httpx.Response) and request.answered_by(outcome):
                return outcome
            yield Pause(retries.pause_after(outcome))

    def _decoded(self, response: httpx.Response, answer: type[T]) -> T:
        if answer is bytes:
            return response.content  # type: ignore[return-value]
        try:
            result = msgspec.json.decode(response.content or b"null", type=answer)
        except msgspec.DecodeError as error:
            raise Unreachable(f"{self.url} did not answer as Passdown does ({error}). Check the URL.") from None
        self._server.seen = True
        return result


def stays(lease: Lease) -> str:
    return (
        f"Others are kept from {', '.join(lease.resources)} until {lease.expires_at.astimezone():%Y-%m-%d %H:%M:%S}, "
        f"unless you run `passdown release {lease.id}`."
    )


def segment(value: str, field: str = "id") -> str:
    """A value as one segment of a path, whatever it holds."""
    if not value.strip(". ") or "/" in value:
        raise invalid(field, f"cannot be {value!r}.")
    return quote(value, safe="", errors="replace")


def parameters(query: msgspec.Struct | None) -> dict[str, Any]:
    return {name: value for name, value in msgspec.to_builtins(query or {}).items() if value is not None}


def _write_headers(body: object, key: str | None) -> dict[str, str]:
    return {
        "Idempotency-Key": valid_key(key) if key else new_key(),
        "Content-Type": "application/octet-stream" if isinstance(body, bytes) else _JSON,
    }


def _content(body: object) -> bytes:
    if isinstance(body, bytes):
        return body
    for name, value in (msgspec.structs.asdict(body) if isinstance(body, msgspec.Struct) else {}).items():
        if isinstance(value, float) and not math.isfinite(value):  # It would be sent as null, which means the default.
            raise invalid(name, "must be a finite number.")
    try:
        return msgspec.json.encode({} if body is None else body)
    except UnicodeEncodeError:
        raise invalid("body", "holds bytes that are not text. Use UTF-8.") from None
