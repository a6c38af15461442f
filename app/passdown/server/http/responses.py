"""An answer that is sent whole."""

from functools import lru_cache

from litestar.response.base import ASGIResponse
from litestar.types import Send

_ALWAYS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def respond(body: bytes, status: int, media_type: str, headers: dict[str, str]) -> ASGIResponse:
    return ASGIResponse(body=body, status_code=status, media_type=media_type, headers=headers | _ALWAYS)


async def send_whole(send: Send, body: bytes, status: int, media_type: str, replayed: bool) -> None:
    """Send what `respond` would, without putting the same headers together for each request."""
    headers = [*_headers(media_type, replayed), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})


@lru_cache
def _headers(media_type: str, replayed: bool) -> list[tuple[bytes, bytes]]:
    empty = respond(b"", 200, media_type, {"Idempotent-Replayed": "true"} if replayed else {})
    return [(name, value) for name, value in empty.encode_headers() if name != b"content-length"]
