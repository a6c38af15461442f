"""`/llms.txt`: the whole workflow, for an agent that has only HTTP. It needs no token."""

from importlib.resources import files

from litestar import get
from litestar.response.base import ASGIResponse
from litestar.types import ControllerRouterHandler

from passdown.server.http.responses import respond

_GUIDE = files("passdown.server.http").joinpath("llms.txt").read_bytes()


@get("/llms.txt")
async def llms_txt() -> ASGIResponse:
    return respond(_GUIDE, 200, "text/plain", {})


HANDLERS: tuple[ControllerRouterHandler, ...] = (llms_txt,)
