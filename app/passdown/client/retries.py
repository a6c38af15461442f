"""The one retry policy of calls, waits, renewals and the feed: which failures pass, and when to try again."""

import logging
import math
import random
import time
from typing import TypeAlias

import httpx
import msgspec

from passdown.wire.problems import from_problem
from passdown_domain.errors import PassdownError, Refusal
from passdown_domain.text import printable

Failure: TypeAlias = httpx.Response | httpx.RequestError

_PASSING_STATUSES = (429, 502, 503, 504)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0


class Unreachable(PassdownError):
    """No Passdown server answered. A write that was sent may or may not have been made."""


class Server:
    """What a client knows of its server. `seen` is whether Passdown has ever answered at this address."""

    def __init__(self, url: str) -> None:
        self.url, self.seen = url, False

    def diagnose(self, failure: Failure) -> tuple[Refusal | Unreachable, bool]:
        """The error, and whether it may pass. A foreign answer is a wrong address at first, and later a proxy's."""
        if isinstance(failure, httpx.RequestError):
            advice = "" if self.seen else " Start a server with `passdown serve`, or check PASSDOWN_URL."
            return Unreachable(f"No answer from {self.url} ({str(failure) or type(failure).__name__}).{advice}"), True
        passing = failure.status_code in _PASSING_STATUSES
        try:
            refusal = from_problem(msgspec.json.decode(failure.content))
        except (msgspec.DecodeError, KeyError, TypeError):
            advice = "" if self.seen else " Check the URL."
            error = Unreachable(f"{self.url} answered {failure.status_code}, and not as Passdown does.{advice}")
            return error, passing or self.seen
        self.seen = True
        return refusal, passing


class Retries:
    """The tries of one call. They go on for `seconds` after a first failure, and in any case up to `until`."""

    def __init__(self, server: Server, seconds: float, until: float = -math.inf) -> None:
        self._server, self._seconds, self.until = server, seconds, until
        self._warned = False
        self.reset()

    def reset(self) -> None:
        """The server has answered, so the next failure starts a new outage."""
        self._failures, self._give_up = 0, math.inf

    def pause_after(self, failure: Failure) -> float:
        """The seconds to wait before the next try. It raises the error if there is to be none."""
        error, passing = self._server.diagnose(failure)
        asked = failure.headers.get("retry-after", "") if isinstance(failure, httpx.Response) else ""
        pause, now = backoff(self._failures, float(asked) if asked.isdecimal() else 0), time.monotonic()
        self._failures, self._give_up = self._failures + 1, min(self._give_up, now + self._seconds)
        if not passing or now + pause > max(self._give_up, self.until):
            raise error
        return pause

    def pause_in_wait(self, failure: Failure) -> float:
        """The same for a wait, whose caller is told once that only `until` keeps the tries going."""
        pause = self.pause_after(failure)
        if time.monotonic() > self._give_up and not self._warned:
            warn(f"{self._server.diagnose(failure)[0]} The wait goes on.")
            self._warned = True
        return pause


def may_have_been_made(failure: Failure) -> bool:
    """Whether a write may have reached the server, and only its answer been lost."""
    if isinstance(failure, httpx.RequestError):
        return not isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)
    return failure.is_server_error or failure.is_success


def backoff(failures: int, at_least: float = 0) -> float:
    """The pause after so many earlier failures. The jitter keeps clients from all coming back at once."""
    doubled = _FIRST_PAUSE_SECONDS * 2.0 ** min(failures, 10)
    return max(at_least, min(doubled, _LONGEST_PAUSE_SECONDS)) * random.uniform(1, 1.25)


def warn(text: str) -> None:
    """For what must be told but is no reason to raise. Unless logging is set up, it goes to standard error."""
    logging.getLogger("passdown").warning(printable(text))
