"""Templates, and the headers that every page is sent with."""

import asyncio
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from litestar import Request, Response
from litestar.response.base import ASGIResponse
from markupsafe import Markup, escape

from passdown.server.http.problems import as_problem
from passdown.server.http.responses import ALWAYS, respond
from passdown.server.web import assets, markdown, past, refusals, wording
from passdown.server.web.waits import WAITS_NAMED_MAX
from passdown_domain.access import Right
from passdown_domain.errors import NotFound
from passdown_domain.inbox.reading import COUNTED_MAX
from passdown_domain.planning.plan import PRIORITY_DEFAULT
from passdown_domain.planning.readiness import WAITS_SHOWN_MAX
from passdown_domain.text import printable
from passdown_domain.withdrawals import right_to_withdraw

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


async def html(template: str, status: int = 200, /, **values: Any) -> ASGIResponse:
    """In a thread, since a page of long replies would hold up every other request."""
    text = await asyncio.to_thread(lambda: _environment().get_template(template).render(values))
    return respond(text.encode(), status, "text/html", dict(_HEADERS))


def unknown_address(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    """A browser gets a page, and a program the API's answer."""
    if "text/html" not in request.headers.get("accept", "") or request.scope["path"].startswith("/api/"):
        return as_problem(request, error)
    refusal = NotFound("There is no page at this address. A link may have been cut short.")
    text = _environment().get_template("refused.html").render(refusal=refusal, written={})
    return Response(text.encode(), status_code=404, media_type="text/html", headers=_HEADERS | ALWAYS)


def redirect(location: str) -> ASGIResponse:
    return respond(b"", 303, "text/plain", {"Location": location})


def _shown(value: object) -> object:
    """No text may reorder what stands around it."""
    if value is None:
        return ""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("passdown.server.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shown = (wording.span, wording.instant, wording.when, wording.ago, wording.left, wording.plural, wording.words)
    environment.filters |= {
        each.__name__: each for each in (*shown, wording.pretty, wording.page_of, wording.at_moment)
    }
    # `as_typed` is for a form's own values, which must come back unchanged.
    environment.filters |= {"markdown": markdown.render, "as_typed": escape, "zip": zip, "parameters": past.parameters}
    environment.filters |= {"explained": refusals.explained, "marked_up": refusals.marked_up}
    environment.globals |= {"url": wording.url, "asset": assets.address, "Right": Right}
    environment.globals |= {"right_to_withdraw": right_to_withdraw, "INBOX_COUNTED_MAX": COUNTED_MAX}
    environment.globals |= {"WAITS_NAMED_MAX": WAITS_NAMED_MAX, "WAITS_SHOWN_MAX": WAITS_SHOWN_MAX}
    environment.globals |= {"PRIORITY_DEFAULT": PRIORITY_DEFAULT}
    return environment
