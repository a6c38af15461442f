"""Whom a request is addressed to, and which page sent it. Both are checked, against DNS rebinding."""

import ipaddress
from urllib.parse import urlsplit

from passdown_domain.errors import Forbidden, Refusal

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PORTS = {"http": 80, "https": 443}


class Misdirected(Refusal):
    """The request names a host that this server does not know as its own."""

    code = "misdirected_request"
    status = 421


def require_ours(host: str, origin: str | None, public_url: str | None) -> None:
    """Rebinding needs a name, so any IP address will do for a host. A page must be this machine's, or our own."""
    public = _place(public_url if "://" in public_url else f"https://{public_url}") if public_url else None
    addressed = _place(f"http://{host}")
    if not addressed or not (_is_address(addressed[1]) or addressed[1] in (*_LOOPBACK, public and public[1])):
        raise Misdirected(
            "This server does not serve MCP under that host name. Its operator can set PASSDOWN_PUBLIC_URL to the "
            "address that clients use, such as https://passdown.example.org."
        )
    if origin is not None:
        page = _place(origin)
        if not page or not (page[1] in _LOOPBACK or page == public):
            raise Forbidden("A page of that Origin may not use MCP here. Only localhost and PASSDOWN_PUBLIC_URL may.")


def _place(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in _PORTS and parts.username is None:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
