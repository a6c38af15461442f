"""The OpenAPI document, and the reference page that shows it.

Litestar generates the operations from the handlers. Three things are added to them, since it cannot see or say them:
the bodies and queries that our dependencies decode, the refusals, and the schemas of the structs. Those come from
msgspec, which is what checks them: Litestar's leave out that unknown fields are refused.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
from jinja2 import Environment, PackageLoader
from litestar import Litestar, MediaType, Request, Response, Router
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import OpenAPIRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.routes import HTTPRoute

from passdown.server.http.api import declared_type, path_type
from passdown.server.http.problems import PROBLEM
from passdown.server.http.requests import TooSlow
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
_TEXT = {"type": "string"}


def config() -> OpenAPIConfig:
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    return OpenAPIConfig(
        title="Passdown",
        version=version("passdown"),
        security=[{"token": []}],
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        use_handler_docstrings=True,
        openapi_router=Router("/schema", route_handlers=[], include_in_schema=False, response_headers=policy),
        render_plugins=[_Page(path="/"), _Json(path="/openapi.json", media_type=MediaType.JSON)],
    )


class _Json(OpenAPIRenderPlugin):
    def render(self, request: Request[Any, Any, Any], openapi_schema: Schema) -> bytes:
        return msgspec.json.encode(document(request.app))


class _Page(OpenAPIRenderPlugin):
    """Plain HTML, with no script and nothing from another site, which Litestar's own pages both need."""

    def render(self, request: Request[Any, Any, Any], openapi_schema: Schema) -> bytes:
        whole, loader = document(request.app), PackageLoader("passdown.server.http")
        environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        operations = [
            {"method": method.upper(), "path": path, **operation}
            for path, methods in whole["paths"].items()
            for method, operation in methods.items()
        ]
        tags = list(dict.fromkeys(each["tags"][0] for each in operations))
        operations.sort(key=lambda each: tags.index(each["tags"][0]))
        values = {"info": whole["info"], "operations": operations, "schemas": whole["components"]["schemas"]}
        return environment.get_template("reference.html").render(values).encode()


class Endpoint(NamedTuple):
    """A handler of the API. Its `refusals` option names those beyond what every route can give.

    Its `accepts` option says what a body of `bytes` holds, where the handler decodes that itself.
    """

    method: str
    path: str
    handler: HTTPRouteHandler

    @property
    def payload(self) -> Any:
        return declared_type(self.handler, "payload")

    @property
    def bodies(self) -> list[Any]:
        return list(filter(None, (self.payload, *self.handler.opt.get("accepts", ()))))

    @property
    def params(self) -> Any:
        return declared_type(self.handler, "params")

    @property
    def answer(self) -> Any:
        returned = self.handler.parsed_fn_signature.return_type
        kind = returned.inner_types[0].annotation if returned.origin is Response else returned.annotation
        return next(each for each in get_args(kind) if each is not NoneType) if isinstance(kind, UnionType) else kind

    @property
    def refusals(self) -> list[type[Refusal]]:
        paged = (errors.HistoryChanged,) if "cursor" in getattr(self.params, "__struct_fields__", ()) else ()
        writing = () if self.method == "GET" else _ON_WRITES
        return list(dict.fromkeys((*self.handler.opt.get("refusals", ()), *paged, *_ALWAYS, *writing)))

    def parameters(self) -> Iterator[tuple[str, msgspec.structs.FieldInfo]]:
        in_path = path_type(self.handler, tuple(re.findall(r"{(\w+)}", self.path)))
        for place, kind in (("path", in_path), ("query", self.params)):
            yield from ((place, field) for field in (msgspec.structs.fields(kind) if kind else ()))


def endpoints(app: Litestar) -> list[Endpoint]:
    return [
        Endpoint(method, route.path_format, handler)
        for route in app.routes
        if isinstance(route, HTTPRoute)
        for method, (handler, _) in route.route_handler_map.items()
        if handler.resolve_include_in_schema()
    ]


def document(app: Litestar) -> Schema:
    if "openapi" not in app.state:
        app.state.openapi = _completed(deepcopy(app.openapi_schema.to_schema()), endpoints(app))
    completed: Schema = app.state.openapi
    return completed


def _completed(generated: Schema, everything: list[Endpoint]) -> Schema:
    types = list(dict.fromkeys(kind for each in everything for kind in _types_of(each)))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(types, schemas, strict=True))
    for component in components.values():
        for member in component.get("properties", {}).values():
            _simplify_tuple(member)
    for name in _referred_to([schema_of[kind] for each in everything for kind in each.bodies], components):
        for member in components[name].get("properties", {}).values():
            _keep_optional(member)
    for refusal in dict.fromkeys(refusal for each in everything for refusal in each.refusals):
        components[f"problem.{refusal.code}"] = _problem(refusal, schema_of)
    generated["components"]["schemas"] = components
    for each in everything:
        operation = generated["paths"][each.path][each.method.lower()]
        operation["summary"] = re.split(r"(?<=\.)\s", operation.setdefault("description", operation["summary"]))[0]
        _describe_request(operation, each, schema_of)
        _describe_responses(operation["responses"], each, schema_of)
    return generated


def _simplify_tuple(schema: Schema) -> None:
    """A tuple of one type is an array of a fixed length. Some tools cannot read `prefixItems`."""
    if (kinds := schema.get("prefixItems")) and all(kind == kinds[0] for kind in kinds):
        schema["items"] = schema.pop("prefixItems")[0]


def _referred_to(schemas: list[Schema], components: Schema) -> set[str]:
    """The names of the components that these schemas use, at any depth."""
    names: set[str] = set()
    while more := set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(schemas))) - names:
        names |= more
        schemas = [components[name] for name in more]
    return names


def _keep_optional(member: Schema) -> None:
    """openapi-typescript makes a member with a `default` required, which is right only for an answer."""
    if "default" in member:
        member["x-default"] = member.pop("default")


def _types_of(endpoint: Endpoint) -> Iterable[Any]:
    yield from (field.type for _, field in endpoint.parameters())
    yield from (kind for refusal in endpoint.refusals for kind in facts_of(refusal).values())
    yield from endpoint.bodies
    if issubclass(get_origin(endpoint.answer) or endpoint.answer, msgspec.Struct):
        yield endpoint.answer


def _describe_request(operation: Schema, endpoint: Endpoint, schema_of: Mapping[Any, Schema]) -> None:
    headers = [each | {"schema": _TEXT} for each in operation.get("parameters", ()) if each["in"] == "header"]
    decoded = [
        {
            "name": field.encode_name,
            "in": place,
            "required": field.required,
            "schema": _present(schema_of[field.type], field.default),
        }
        for place, field in endpoint.parameters()
    ]
    operation["parameters"] = [*decoded, *headers, *([] if endpoint.method == "GET" else [_KEY])]
    if kind := endpoint.payload:
        content: Schema = {MediaType.JSON.value: {"schema": schema_of[kind]}}
        if accepts := endpoint.handler.opt.get("accepts"):
            content = {MediaType.JSON.value: {"schema": {"anyOf": [schema_of[each] for each in accepts]}}}
        elif kind is bytes:
            content = {"application/octet-stream": {"schema": _TEXT}}
        operation["requestBody"] = {"required": True, "content": content}


def _present(schema: Schema, default: object) -> Schema:
    """A parameter is left out rather than null."""
    schema = next((each for each in schema.get("anyOf", ()) if each != {"type": "null"}), schema)
    return schema if default is None or default is msgspec.NODEFAULT else {**schema, "default": default}


def _describe_responses(responses: Schema, endpoint: Endpoint, schema_of: Mapping[Any, Schema]) -> None:
    responses.pop("400", None)  # Litestar describes an error in a shape that we do not send.
    usual = HTTPStatus(endpoint.handler.status_code)
    responses[str(usual.value)]["description"] = usual.phrase
    for response in responses.values():
        for media_type in response.get("content", ()):
            response["content"][media_type] = {
                "schema": schema_of[endpoint.answer] if media_type == MediaType.JSON else _TEXT
            }
    by_status = defaultdict(list)
    for refusal in endpoint.refusals:
        by_status[refusal.status].append(refusal.code)
    for status, codes in sorted(by_status.items()):
        schema = {"anyOf": [{"$ref": f"#/components/schemas/problem.{code}"} for code in codes]}
        responses[str(status)] = {"description": ", ".join(codes), "content": {PROBLEM: {"schema": schema}}}


def _problem(refusal: type[Refusal], schema_of: Mapping[Any, Schema]) -> Schema:
    facts = facts_of(refusal)
    standard = {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"const": refusal.status},
        "code": {"const": refusal.code},
        "detail": _TEXT,
    }
    return {
        "type": "object",
        "description": refusal.__doc__,
        "properties": standard | {name: schema_of[kind] for name, kind in facts.items()},
        "required": [*standard, *(name for name in facts if not hasattr(refusal, name))],
    }
