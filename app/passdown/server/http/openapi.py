"""The OpenAPI document, made from the same routes, structs and refusals that the server runs on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Any, get_args

import msgspec

from passdown.server.http.problems import PROBLEM
from passdown.server.http.requests import TooSlow
from passdown.server.http.routing import JSON, Route
from passdown.wire.problems import facts_of
from passdown_domain import errors
from passdown_domain.errors import Refusal
from passdown_domain.idempotency import KEY_MAX
from passdown_domain.secrets.scan import SecretDetected

Schema = dict[str, Any]

_ALWAYS = (
    errors.Malformed,
    errors.Unauthenticated,
    errors.Forbidden,
    errors.NotFound,
    errors.TooLarge,
    errors.Invalid,
    SecretDetected,
    errors.TooManyRequests,
    errors.Unavailable,
)
_ON_WRITES = (TooSlow, errors.KeyReused, errors.AnswerSealed)
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key adds nothing, and gets the first answer.",
    "schema": {"type": "string", "minLength": 1, "maxLength": KEY_MAX},
}
_BYTES = {"type": "string"}


def document(routes: Mapping[str, Sequence[Route]]) -> Schema:
    """`routes` holds each feature's under its name."""
    everything = [route for group in routes.values() for route in group]
    types = list(dict.fromkeys(kind for route in everything for kind in _types_of(route)))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(types, schemas, strict=True))
    for component in components.values():
        for member in component.get("properties", {}).values():
            _simplify_tuple(member)
    for refusal in dict.fromkeys(refusal for route in everything for refusal in refusals_of(route)):
        components[f"problem.{refusal.code}"] = _problem(refusal, schema_of)
    paths: defaultdict[str, Schema] = defaultdict(dict)
    for tag, group in routes.items():
        for route in group:
            paths[route.path][route.method.lower()] = {"tags": [tag], **_operation(route, schema_of)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Passdown", "version": version("passdown")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def refusals_of(route: Route) -> list[type[Refusal]]:
    paged = (errors.HistoryChanged,) if "cursor" in getattr(route.types.get("query"), "__struct_fields__", ()) else ()
    return list(dict.fromkeys((*route.refusals, *paged, *_ALWAYS, *(() if route.method == "GET" else _ON_WRITES))))


def _simplify_tuple(schema: Schema) -> None:
    """A tuple of one type is an array of a fixed length. Some tools cannot read `prefixItems`."""
    if (kinds := schema.get("prefixItems")) and all(kind == kinds[0] for kind in kinds):
        schema["items"] = schema.pop("prefixItems")[0]


def _answer_type(route: Route) -> Any:
    kind = route.types["return"]
    return next(each for each in get_args(kind) if each is not NoneType) if isinstance(kind, UnionType) else kind


def _parameters(route: Route) -> Iterable[tuple[str, msgspec.structs.FieldInfo]]:
    for place, kind in (("path", route.path_type), ("query", route.types.get("query"))):
        yield from ((place, field) for field in (msgspec.structs.fields(kind) if kind else ()))


def _types_of(route: Route) -> Iterable[Any]:
    yield from (field.type for _, field in _parameters(route))
    yield from (kind for refusal in refusals_of(route) for kind in facts_of(refusal).values())
    if "body" in route.types:
        yield from (route.types["body"], *route.accepts)
    if route.media_type == JSON:
        yield _answer_type(route)


def _operation(route: Route, schema_of: Mapping[Any, Schema]) -> Schema:
    parameters = [
        {
            "name": field.encode_name,
            "in": place,
            "required": field.required,
            "schema": _present(schema_of[field.type], field.default),
        }
        for place, field in _parameters(route)
    ]
    parameters += [{"name": header, "in": "header", "schema": {"type": "string"}} for header in route.headers]
    operation = {
        "operationId": f"{route.function.__module__.rpartition('.')[2]}_{route.function.__name__}",
        "summary": re.split(r"(?<=\.)\s", route.description)[0],
        "description": route.description,
        "parameters": parameters if route.method == "GET" else [*parameters, _KEY],
        "responses": _responses(route, schema_of),
    }
    if kind := route.types.get("body"):
        content: Schema = {JSON: {"schema": schema_of[kind]}}
        if route.accepts:
            content = {JSON: {"schema": {"anyOf": [schema_of[each] for each in route.accepts]}}}
        elif kind is bytes:
            content = {"application/octet-stream": {"schema": _BYTES}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _present(schema: Schema, default: object) -> Schema:
    """A parameter is left out rather than null."""
    schema = next((each for each in schema.get("anyOf", ()) if each != {"type": "null"}), schema)
    return schema if default is None or default is msgspec.NODEFAULT else {**schema, "default": default}


def _responses(route: Route, schema_of: Mapping[Any, Schema]) -> Schema:
    answer = {route.media_type: {"schema": schema_of[_answer_type(route)] if route.media_type == JSON else _BYTES}}
    responses = {
        str(status): {
            "description": HTTPStatus(status).phrase,
            **({} if status == 204 else {"content": answer}),
        }
        for status in route.status
    }
    by_status = defaultdict(list)
    for refusal in refusals_of(route):
        by_status[refusal.status].append(refusal.code)
    for status, codes in sorted(by_status.items()):
        schema = {"anyOf": [{"$ref": f"#/components/schemas/problem.{code}"} for code in codes]}
        responses[str(status)] = {"description": ", ".join(codes), "content": {PROBLEM: {"schema": schema}}}
    return responses


def _problem(refusal: type[Refusal], schema_of: Mapping[Any, Schema]) -> Schema:
    text, facts = {"type": "string"}, facts_of(refusal)
    standard = {
        "type": text,
        "title": text,
        "status": {"const": refusal.status},
        "code": {"const": refusal.code},
        "detail": text,
    }
    return {
        "type": "object",
        "description": refusal.__doc__,
        "properties": standard | {name: schema_of[kind] for name, kind in facts.items()},
        "required": [*standard, *(name for name in facts if not hasattr(refusal, name))],
    }
