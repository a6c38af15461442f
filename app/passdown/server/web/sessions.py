"""The session's cookie, and the defences against a request that another site made the browser send."""

import hmac
from typing import Any

from litestar import Request
from litestar.datastructures import Cookie
from litestar.response.base import ASGIResponse

from passdown_domain.errors import Forbidden
from passdown_domain.identity.sign_ins import LIFE_SECONDS

COOKIE = "passdown_session"


def with_cookie(response: ASGIResponse, request: Request[Any, Any, Any], secret: str | None) -> ASGIResponse:
    """Set the cookie, or with no secret clear it. A false claim of HTTPS harms only the one who makes it."""
    schemes = (request.scope["scheme"], *(request.headers.get(name, "") for name in ("x-forwarded-proto", "origin")))
    cookie = Cookie(
        COOKIE,
        value=secret or "",
        max_age=LIFE_SECONDS["session"] if secret else 0,
        httponly=True,
        samesite="lax",
        secure=any(scheme.lower().startswith("https") for scheme in schemes),
    )
    response.headers.add("Set-Cookie", cookie.to_header(header="").strip())
    return response


def csrf_token(secret: str) -> str:
    return hmac.digest(secret.encode(), b"passdown form", "sha256").hex()


def require_own_form(secret: str, given: str) -> None:
    if not hmac.compare_digest(csrf_token(secret).encode(), given.encode()):
        raise Forbidden("This form was made for another session, so nothing was done. Load its page again.")


def require_same_origin(request: Request[Any, Any, Any]) -> None:
    """This covers signing in too, where there is no session yet. What sends neither header is not a browser."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    hosts = {request.headers.get("host"), request.headers.get("x-forwarded-host")}
    if site not in ("same-origin", "none") and (site or (origin and origin.partition("://")[2] not in hosts)):
        raise Forbidden("This form was sent from another site, so nothing was done.")


def local_path(wanted: str) -> str:
    """Where to go after signing in: a page of this server, whatever was asked for."""
    plain = all("!" <= character <= "~" and character != "\\" for character in wanted)
    return wanted if plain and wanted.startswith("/") and not wanted.startswith("//") else "/"
