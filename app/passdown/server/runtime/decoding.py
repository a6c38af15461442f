"""Strict decoding of what callers send, on every surface. A refusal names the field, and repeats no secret."""

import json
import re
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from passdown_domain.errors import Invalid, Malformed, invalid
from passdown_domain.limits import limit
from passdown_domain.secrets.scan import refuse_secrets
from passdown_domain.text import decode_text, one_line

T = TypeVar("T")

DEPTH_MAX = limit("json_depth_max_levels", 16)
VALUES_MAX = limit("json_max_values", 10_000)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_COMPLAINT = re.compile(r"(?s)(.*?)(?: - at `(?:key` in `)?\$\.?(.*)`)?")
_MEMBER = re.compile(r"(?s)Object (contains unknown|missing required) field `(.*)`")


def decode_json(raw: bytes, kind: type[T], charset: str | None = None) -> T:
    """Read a JSON body in any Unicode encoding. An empty one is an empty object."""
    text = decode_text(raw, "The request body", charset).strip() or "{}"
    try:
        # The standard parser shows what msgspec passes over or cannot place: repeated keys and lone surrogates.
        inspect_values(_parse(text), kind)
        return msgspec.json.decode(text, type=kind)
    except msgspec.ValidationError as error:
        raise _explained(error, kind) from None
    except json.JSONDecodeError as error:
        place = f"at line {error.lineno}, column {error.colno}"
        raise Malformed(f"The request body is not JSON: {error.msg.removesuffix(' at')} {place}.") from None
    except RecursionError:
        raise Malformed(f"The request body is nested deeper than {DEPTH_MAX} levels.") from None
    except (ValueError, msgspec.DecodeError):
        raise Malformed("The request body holds a number that is too long.") from None


def recast(values: dict[str, Any], kind: type[T]) -> T:
    """Make another request of values that were decoded already. They are not inspected again, which may take long."""
    try:
        return msgspec.json.decode(msgspec.json.encode(values), type=kind)
    except msgspec.ValidationError as error:
        raise _explained(error, kind) from None


def decode_query(pairs: Iterable[tuple[str, str]], kind: type[T]) -> T:
    """Read parameters that are all text. One that is left empty is left out."""
    return decode_fields(_without_repeats([(name, value) for name, value in dict.fromkeys(pairs) if value]), kind)


def decode_fields(values: dict[str, Any], kind: type[T]) -> T:
    """Read values that are text or lists of it, as those of a form are."""
    inspect_values(values)
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _explained(error, kind) from None


def inspect_values(document: object, kind: type[Any] = object) -> None:
    """Refuse what no field may hold: a secret, a NUL, a lone surrogate, NaN, or too much structure."""
    pending, seen = [(document, "", 1)], 0
    unstorable = None
    while pending:
        value, place, depth = pending.pop()
        if isinstance(value, dict | list):
            seen += len(value)
            if depth > DEPTH_MAX or seen > VALUES_MAX:
                raise Malformed(f"A request may hold {VALUES_MAX:,} values, nested up to {DEPTH_MAX} levels.")
            if isinstance(value, dict):
                pending += [(part, f"{place}.{key}", depth + 1) for key, item in value.items() for part in (key, item)]
            else:
                pending += [(item, f"{place}[{index}]", depth + 1) for index, item in enumerate(value)]
        elif isinstance(value, str) and _UNSTORABLE.search(value):
            unstorable = place, "holds a NUL or half of a surrogate pair, which is not text. Remove it."
        elif isinstance(value, float) and value - value != 0:
            unstorable = place, "must be a finite number."
    if isinstance(document, dict) and (is_credential := getattr(kind, "is_credential", None)):
        document = {name: value for name, value in document.items() if not is_credential(name, value)}
    refuse_secrets(document)  # First, because the other refusals repeat names from the request.
    if unstorable:
        raise invalid(_shown(unstorable[0].removeprefix(".")), unstorable[1])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        refuse_secrets(list(members))
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise invalid(_shown(name), "is given more than once. Keep one.")
            seen.add(name)
    return members


_parse = json.JSONDecoder(object_pairs_hook=_without_repeats).decode


def _shown(place: str) -> str:
    return one_line(place, 120) or "body"


def _explained(error: msgspec.ValidationError, kind: type[Any]) -> Invalid:
    found = _COMPLAINT.fullmatch(str(error))
    complaint, place = found.groups("") if found else (str(error), "")
    expected = _types_at(kind, place)
    if member := _MEMBER.fullmatch(complaint):
        field = _shown(f"{place}.{member[2]}".removeprefix("."))
        if member[1] == "missing required":
            return invalid(field, "is missing, and is required.")
        known = [each.encode_name for t in expected if isinstance(t, inspect.StructType) for each in t.fields]
        return invalid(
            field,
            f"is not known here. Remove it, or use: {', '.join(known)}." if known else "is not known here. Remove it.",
        )
    if choices := [str(value) for t in expected if isinstance(t, inspect.LiteralType) for value in t.values]:
        return invalid(_shown(place), f"must be one of: {', '.join(choices)}.")
    wrong = (
        one_line(complaint[0].lower() + complaint[1:], 200)
        .replace("`float`", "a number")
        .replace("`float | null`", "a number")
    )
    if not place:
        return Invalid(f"The request must be a JSON object: {wrong}.", field="body")
    return invalid(_shown(place), f"is wrong: {wrong}.")


def _types_at(kind: type[Any], place: str) -> list[inspect.Type]:
    """The types that may stand at a place such as `rules[0].id`."""
    types = _unwrapped(inspect.type_info(kind))
    for name in re.findall(r"\[|[^.\[\]\d][^.\[\]]*", place):
        inner = [t.item_type for t in types if isinstance(t, inspect.CollectionType) and name == "["]
        inner += [f.type for t in types if isinstance(t, inspect.StructType) for f in t.fields if f.encode_name == name]
        types = [each for t in inner for each in _unwrapped(t)]
    return types


def _unwrapped(info: inspect.Type) -> list[inspect.Type]:
    if isinstance(info, inspect.Metadata):
        return _unwrapped(info.type)
    if isinstance(info, inspect.UnionType):
        return [each for member in info.types for each in _unwrapped(member)]
    return [info]
