"""Arguments as models really send them.

With strict function calling every argument is present, and the unused ones are null, empty or their default. Some
clients also send numbers, booleans, lists and objects as strings.
"""

import json
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from passdown.mcp.catalogue import TOOLS
from passdown.mcp.schemas import Schema, compact_schema

_EMPTY: tuple[object, ...] = (None, "", [], {})


def as_meant(tool: str, raw: bytes) -> bytes:
    """A participant's arguments in their plain form. Whatever is wrong with them stays, for the decoder to name."""
    with suppress(LookupError, ValueError, RecursionError):
        kind = TOOLS[tool].arguments
        if isinstance(given := _parse(raw.decode()), dict):
            return msgspec.json.encode(_members(given, compact_schema(kind), _defaults(kind)))
    return raw


@cache
def _defaults(kind: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.encode_name: field.default for field in msgspec.structs.fields(kind)}


def _members(given: dict[str, Any], schema: Schema, defaults: dict[str, Any]) -> dict[str, Any]:
    known, kept = schema["properties"], {}
    for name, sent in given.items():
        value = _value(sent, known[name]) if name in known else sent
        unused = value in _EMPTY or _number(value) == defaults.get(name)
        if not unused or name not in known or name in schema.get("required", ()):
            kept[name] = value
    return kept


def _value(sent: Any, schema: Schema) -> Any:
    value = sent
    if isinstance(sent, str) and schema.get("type") != "string":
        with suppress(ValueError):
            value = _parse(sent)
    return _members(value, schema, {}) if isinstance(value, dict) and "properties" in schema else value


def _number(value: Any) -> Any:
    return float(bytes(value)) if isinstance(value, msgspec.Raw) else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("A name is repeated.")
    return members


def _verbatim(number: str) -> msgspec.Raw:
    """A measurement must keep its digits, and NaN must stay NaN."""
    return msgspec.Raw(number.encode())


_parse = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_verbatim, parse_constant=_verbatim).decode
