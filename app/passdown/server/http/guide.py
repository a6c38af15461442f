"""`/llms.txt`: the whole workflow, for an agent that has only HTTP. It needs no token."""

from importlib.resources import files

from litestar import MediaType, get

_GUIDE = files("passdown.server.http").joinpath("llms.txt").read_bytes()


@get("/llms.txt", media_type=MediaType.TEXT)
async def llms_txt() -> bytes:
    return _GUIDE
