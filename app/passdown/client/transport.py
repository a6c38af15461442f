"""Carrying out operations over HTTP, with blocking calls or with coroutines."""

import copy
import functools
import ssl
import time
import urllib.request
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload
from urllib.parse import urlsplit

import httpx

from passdown.client.operations import Operations, Pause, Send, Steps
from passdown.client.profiles import NoMember, is_loopback, locate
from passdown.client.retries import Server
from passdown.wire.common import Page
from passdown_domain.errors import Invalid

P = ParamSpec("P")
T = TypeVar("T")
H = TypeVar("H", httpx.Client, httpx.AsyncClient)


class _Connection(Operations, Generic[H]):
    _kind: type[H]

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        profile: str | None = None,
        timeout: float = 30,
        retry_seconds: float = 10,
    ) -> None:
        """What is not given comes from `PASSDOWN_URL` and `PASSDOWN_TOKEN`, and then from the profile.
        In a new worktree of a clone that was set up, the first client asks the server for that worktree's member.

        `timeout` bounds one try. A request that fails for a passing reason is tried again for `retry_seconds`.
        """
        self.url, self._token = _located(url, token, profile, timeout, retry_seconds)
        self._timeout, self._retry_seconds = timeout, retry_seconds
        self._server = Server(self.url)
        # Loading certificates takes longer than a request does, and plain HTTP needs none.
        tls = httpx.create_ssl_context() if self.url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            self._http: H = self._kind(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self._token}"},
                verify=tls,
                trust_env=may_use_proxy(self.url),
            )
        except (ValueError, httpx.InvalidURL):  # Its message could show the proxy's password.
            raise Invalid(
                "A proxy setting cannot be used. HTTP_PROXY, HTTPS_PROXY and ALL_PROXY take an http://, https://, "
                "socks5:// or socks5h:// address, and NO_PROXY takes hosts to reach without one."
            ) from None

    def _without_retries(self) -> Self:
        """A client on the same connections, whose timeout can be set apart."""
        twin = copy.copy(self)
        twin._retry_seconds = 0
        return twin

    def _request(self, step: Send) -> httpx.Request:
        timeout = min(self._timeout + step.lingers, step.timeout_max)
        try:
            return self._http.build_request(
                step.method, step.path, params=step.query, content=step.body, headers=step.headers, timeout=timeout
            )
        except (UnicodeEncodeError, httpx.InvalidURL):
            raise Invalid("An id or a filter is far too long, or holds bytes that are not UTF-8 text.") from None


def _located(
    url: str | None, token: str | None, profile: str | None, timeout: float, retry_seconds: float
) -> tuple[str, str]:
    try:
        return locate(url, token, profile)
    except NoMember as error:
        missing = error
    # Only here, since enrolling takes a client of its own.
    from passdown.client.clients import Client
    from passdown.client.enrolment import stand_in

    return stand_in(missing, functools.partial(Client, timeout=timeout, retry_seconds=retry_seconds))


def may_use_proxy(url: str) -> bool:
    """httpx reads NO_PROXY too, but only after it has refused any setting that it does not understand."""
    return not (is_loopback(url) or urllib.request.proxy_bypass_environment(urlsplit(url).netloc))  # type: ignore[attr-defined]


def _resume(steps: Steps[T], outcome: object) -> Send | Pause:
    """A failed request is an outcome. Any other error, such as Ctrl-C, is raised in the operation, to tidy up."""
    if isinstance(outcome, BaseException) and not isinstance(outcome, httpx.RequestError):
        return steps.throw(outcome)
    return steps.send(outcome)


class Blocking(_Connection[httpx.Client]):
    _kind = httpx.Client

    def _run(self, steps: Steps[T], pause: Callable[[float], object] = time.sleep) -> T:
        outcome: Any = None
        while True:
            try:
                step = _resume(steps, outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            try:
                outcome = pause(step.seconds) if isinstance(step, Pause) else self._http.send(self._request(step))
            except BaseException as error:
                outcome = error

    def each(self, listing: Callable[P, Page[T]], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        """Every item of a list, across its pages: `for event in client.each(client.events, actor="bo")`."""
        while True:
            page = listing(*args, **kwargs)
            yield from page.items
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Awaiting(_Connection[httpx.AsyncClient]):
    _kind = httpx.AsyncClient

    async def _run(self, steps: Steps[T]) -> T:
        import asyncio  # Only here, to keep the start of a client command short.

        outcome: Any = None
        while True:
            try:
                step = _resume(steps, outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            try:
                outcome = await (
                    asyncio.sleep(step.seconds) if isinstance(step, Pause) else self._http.send(self._request(step))
                )
            except BaseException as error:
                outcome = error

    async def each(
        self, listing: Callable[P, Coroutine[Any, Any, Page[T]]], /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncIterator[T]:
        """Every item of a list, across its pages."""
        while True:
            page = await listing(*args, **kwargs)
            for item in page.items:
                yield item
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class operation(Generic[P, T]):  # Named as `property` is, since it is used as one.
    """Makes a generator of steps a method that returns its result on `Client`, and a coroutine on `AsyncClient`."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self.steps = steps
        functools.update_wrapper(self, steps)  # type: ignore[arg-type]

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[Concatenate[Any, P], Steps[T]]: ...

    def __get__(self, client: Any, owner: type) -> Any:
        """On the class it is the generator function itself, so that one operation can build on another."""
        if client is None:
            return self.steps
        bound = self.steps.__get__(client)
        return functools.wraps(bound)(lambda *args, **kwargs: client._run(bound(*args, **kwargs)))
