"""Holds every answer that a test's server gives against the OpenAPI document."""

import json
import re
from functools import cache

from jsonschema_rs import Draft202012Validator

from tests.support.api import DOCUMENT


@cache
def _operations():
    """Paths without a parameter come first, as they do for the router."""
    paths = sorted(DOCUMENT["paths"].items(), key=lambda item: item[0].count("{"))
    return [
        (method.upper(), re.compile(re.sub(r"{\w+}", "[^/]+", path)), each)
        for path, methods in paths
        for method, each in methods.items()
    ]


@cache
def _validator(schema):
    return Draft202012Validator({**json.loads(schema), "components": DOCUMENT["components"]})


def check_response(response):
    """An httpx hook. It leaves streams, and routes outside the API, alone."""
    request, kind = response.request, response.headers.get("content-type", "").partition(";")[0]
    path = request.url.raw_path.decode().partition("?")[0]
    operation = next(
        (each for method, pattern, each in _operations() if method == request.method and pattern.fullmatch(path)), None
    )
    if operation is None:
        return
    described = operation["responses"].get(str(response.status_code))
    assert described is not None, f"{operation['operationId']} does not declare the status {response.status_code}"
    if kind.endswith("json"):
        validator = _validator(json.dumps(described["content"][kind]["schema"]))
        problems = [error.message for error in validator.iter_errors(json.loads(response.read()))]
        assert not problems, f"{operation['operationId']} answered outside its schema: {problems}"
