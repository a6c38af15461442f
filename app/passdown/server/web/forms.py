"""Reading a submitted form."""

import re
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from litestar import Request

from passdown.server.http import requests
from passdown.server.runtime.decoding import decode_fields, decode_query
from passdown.wire.common import Name
from passdown_domain.errors import Malformed, TooLarge, invalid
from passdown_domain.limits import limit

S = TypeVar("S", bound=msgspec.Struct)

_FIELDS_MAX = limit("form_max_fields", 50)
_FIELD_MAX = limit("form_field_max_characters", 64_000)  # A longer one is refused before it is searched for secrets.
_BYTES_MAX = limit("form_max_bytes", 400_000)  # The longest post, with twelve bytes for each character.
_LISTS = {"keywords": ",", "options": "\n", "paths": "\n"} | dict.fromkeys(
    ("cites", "add_after", "remove_after"), r"[,\s]"
)


class Form(dict[str, str]):
    """What was typed, kept as it came so that a refusal can give it back."""

    def __missing__(self, name: str) -> str:
        return ""

    def id(self, name: str) -> str:
        """A field that names something, as the API would take it from a path."""
        return decode_query([(name, self[name])], dict[str, Name]).get(name, "")

    def decoded(self, kind: type[S]) -> S:
        """The fields that a request of this kind has, through the checks that the API makes."""
        given = {name: self[name] for name in kind.__struct_fields__ if self[name]}
        for name, text in given.items():
            if len(text) > _FIELD_MAX:
                raise invalid(name, f"has {len(text):,} characters, which is more than any field takes. Shorten it.")
        lists = {
            name: [part.strip() for part in re.split(separator, given[name]) if part.strip()]
            for name, separator in _LISTS.items()
            if name in given
        }
        empty = {"body": ""} if "body" in kind.__struct_fields__ else {}
        return decode_fields(empty | given | lists, kind)


async def read(request: Request[Any, Any, Any]) -> Form:
    raw = await requests.body(request)
    if len(raw) > _BYTES_MAX:
        raise TooLarge(f"A form may have at most {_BYTES_MAX:,} bytes. Go back, and shorten the text.")
    try:
        parse = partial(parse_qsl, raw.decode(), errors="strict", max_num_fields=_FIELDS_MAX)
        return Form(await request.app.state.node.compute(len(raw), parse))
    except ValueError:
        raise Malformed(f"A form must be URL-encoded UTF-8, with at most {_FIELDS_MAX} fields.") from None
