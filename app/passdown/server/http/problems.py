"""Every failure as problem details, a crash included."""

import traceback
from typing import Any

import msgspec
import structlog
from litestar import Request, Response
from litestar.exceptions import HTTPException

from passdown.wire.problems import to_problem
from passdown_domain.errors import Malformed, NotFound, Refusal

PROBLEM = "application/problem+json"

log = structlog.get_logger()


class WrongMethod(Refusal):
    """The path exists, but not for this method."""

    code = "method_not_allowed"
    status = 405


class Crashed(Refusal):
    """The server failed. Its log has the cause."""

    code = "internal_error"
    status = 500


def refusal_for(request: Request[Any, Any, Any], error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException) and error.status_code < 500:
        return {
            404: NotFound("There is no such route. /schema lists them."),
            405: WrongMethod(f"This path does not take {request.method}. /schema lists what it takes."),
        }.get(error.status_code, Malformed("The request could not be read."))
    # The message and the path are left out, since either may repeat a user's text.
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("request crashed", method=request.method, error=type(error).__name__, exception=where)
    unsure = "" if request.method == "GET" else " The write may or may not have been made."
    return Crashed(f"The server failed, and its log says where.{unsure}")


def as_problem(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    refusal = refusal_for(request, error)
    headers = {
        "Cache-Control": "no-store",
        **(error.headers or {} if isinstance(error, HTTPException) else {}),
    }
    if refusal.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if refusal.status == 408:
        headers["Connection"] = "close"
    if refusal.status in (429, 503):
        headers["Retry-After"] = "1"
    body = msgspec.json.encode(to_problem(refusal))
    return Response(body, status_code=refusal.status, media_type=PROBLEM, headers=headers)
