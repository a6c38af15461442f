"""The stylesheets, scripts and icon, served from the package."""

from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from litestar import Request, get
from litestar.response.base import ASGIResponse

from passdown_domain.errors import NotFound

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@cache
def _files() -> dict[str, bytes]:
    folder = files("passdown.server.web") / "static"
    return {each.name: each.read_bytes() for each in folder.iterdir() if each.name.rpartition(".")[2] in _TYPES}


@cache
def _version() -> str:
    return sha256(repr(sorted(_files().items())).encode()).hexdigest()[:12]


def address(name: str) -> str:
    """It changes with the files, so a browser may keep them for good."""
    return f"/static/{_version()}/{name}"


@get("/static/{version:str}/{name:str}")
async def asset(request: Request[Any, Any, Any]) -> ASGIResponse:
    """Any version is answered, since nodes differ for a while during an upgrade."""
    name, current = request.path_params["name"], request.path_params["version"] == _version()
    if name not in _files():
        raise NotFound("There is no such file.")
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable" if current else "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return ASGIResponse(body=_files()[name], media_type=_TYPES[name.rpartition(".")[2]], headers=headers)
