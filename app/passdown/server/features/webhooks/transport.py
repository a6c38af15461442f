"""Posting one message to one receiver. No error says anything of the address, which is a credential."""

import asyncio
import math
import socket
import ssl
import time
from base64 import b64encode
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from ipaddress import ip_address

import httpx

from passdown.server.runtime.node import Node, NodeService
from passdown_domain.errors import invalid
from passdown_domain.webhooks.networks import Address, may_reach
from passdown_domain.webhooks.progress import ATTEMPT_SECONDS, Failure

_CONNECT_SECONDS = 5  # For each of a name's addresses.
_CHECK_SECONDS = 3
_LOOKUPS = 64
_NOT_PUBLIC = "leads to an address that is not public. The server's operator can list it in PASSDOWN_WEBHOOK_ALLOW."

_tls = cache(httpx.create_ssl_context)


def valid_url(typed: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(typed.strip())
        sound = url.host and "%" not in url.host and url.port != 0 and (url.port or 1) < 2**16
        if url.scheme in ("http", "https") and sound:
            return url
    raise invalid("url", "must be a whole address that starts with https:// or http://.")


def resolve(host: str) -> list[Address]:
    return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class Transport(NodeService):
    """It has threads of its own, since a name server that hangs must not take those that serve requests."""

    def __init__(self, node: Node) -> None:
        self._allowed = node.settings.webhook_allow
        self._threads = ThreadPoolExecutor(_LOOKUPS, "passdown-lookup")

    async def finish(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def require_reachable(self, url: httpx.URL) -> None:
        """An early word for the admin. It is `post` that guards, since a name can lead elsewhere by then."""
        with suppress(OSError, UnicodeError):
            if not await asyncio.wait_for(self._addresses(url), _CHECK_SECONDS):
                raise invalid("url", _NOT_PUBLIC)

    async def post(self, stored_url: str, headers: Mapping[str, str], body: bytes) -> Failure | None:
        url = httpx.URL(stored_url)
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                if addresses := await self._addresses(url):
                    return _judged(await self._post_to_first(addresses, url, headers, body))
                return Failure(f"The URL {_NOT_PUBLIC}")
        except TimeoutError:
            return Failure(f"The receiver did not answer within {ATTEMPT_SECONDS} seconds.")
        except (socket.gaierror, UnicodeError):
            return Failure("The receiver's name could not be resolved.")
        except (httpx.TransportError, OSError) as error:
            return Failure(_explained(error))

    async def _addresses(self, url: httpx.URL) -> list[Address]:
        found = await asyncio.wrap_future(self._threads.submit(resolve, url.raw_host.decode()))
        return [address for address in found if may_reach(address, self._allowed)]

    async def _post_to_first(
        self, addresses: Sequence[Address], url: httpx.URL, headers: Mapping[str, str], body: bytes
    ) -> httpx.Response:
        """httpx's bare transport follows no redirect, uses no proxy and logs no URL. The answer's body is not read."""
        async with httpx.AsyncHTTPTransport(verify=await asyncio.wrap_future(self._threads.submit(_tls))) as http:
            for address in addresses[:-1]:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return await http.handle_async_request(_request(address, url, headers, body))
            return await http.handle_async_request(_request(addresses[-1], url, headers, body))


def _request(address: Address, url: httpx.URL, headers: Mapping[str, str], body: bytes) -> httpx.Request:
    """It goes to the very address that was checked. The name serves only for `Host` and for the certificate."""
    ours = {"Host": url.netloc.decode(), "Content-Type": "application/json", "User-Agent": "Passdown"}
    if url.userinfo:
        ours["Authorization"] = f"Basic {b64encode(f'{url.username}:{url.password}'.encode()).decode()}"
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}}
    pinned = url.copy_with(host=str(address))
    return httpx.Request("POST", pinned, headers={**ours, **headers}, content=body, extensions=extensions)


def _judged(response: httpx.Response) -> Failure | None:
    if response.is_success:
        return None
    status, answered = response.status_code, f"The receiver answered {response.status_code}"
    if status == httpx.codes.GONE:
        return Failure(f"{answered}, which asks for no more messages.", final=True)
    cause = f"{answered}, and redirects are not followed." if response.is_redirect else f"{answered}."
    return Failure(cause, _seconds_until(response.headers.get("retry-after", "")))


def _seconds_until(retry_after: str) -> int:
    """The header is a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        return math.ceil(float(retry_after))
    with suppress(ValueError, OverflowError):
        return math.ceil(parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0


def _explained(error: BaseException) -> str:
    """In our own words, since a library's may repeat the address or what the receiver sent."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "The receiver's certificate is not trusted, has expired, or is for another name."
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return "The TLS handshake with the receiver failed." if cause else "The receiver took no connection."
    return f"The exchange with the receiver broke off ({type(error).__name__})."
