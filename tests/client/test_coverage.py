"""The clients cover every route, and the commands every operation of the clients."""

import ast
import inspect
import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import passdown
from passdown import Client
from passdown.errors import NotFound

OPERATIONS = [name for name in dir(Client) if not name.startswith("_") and name not in ("close", "each")]
# `task call` reaches all of a task's tools.
TASK_TOOLS = {
    "search_memory",
    "retrieve_memory",
    "run_calibration",
    "estimate_parameters",
    "integrate_public_rules",
    "finish_task",
}
# An operation is called with "x" for each argument that it needs, unless it is here.
CALLS = {
    "call_tool": [("tk_1", "finish", {})],
    "publish": [(b"x",)],
    "resume": [("th_1",), ("0" * 64,)],
    "withdraw": [("th_1",), ("re_1",), ("cm_1",), (1,)],
    "wait_for_answer": [("qu_1",)],
}


@pytest.fixture
def recorder():
    """A server that notes each request in `requests`, and refuses it."""

    class Handler(BaseHTTPRequestHandler):
        def refuse(self):
            server.requests.add((self.command, self.path.partition("?")[0]))
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response_only(404)
            self.end_headers()
            self.wfile.write(json.dumps({"status": 404, "code": "not_found", "detail": "Noted."}).encode())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = refuse

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def call(client, name):
    operation = getattr(client, name)
    parameters = inspect.signature(operation).parameters.values()
    needed = {each.name: "x" for each in parameters if each.default is each.empty and each.kind != each.VAR_KEYWORD}
    for arguments in CALLS.get(name, [()]):
        with suppress(NotFound):
            answer = operation(*arguments) if arguments else operation(**needed)
            if inspect.isgenerator(answer):
                next(answer)


def route_of(request, routes):
    """As for the router, a literal segment wins over a parameter. A request for no route stands for itself."""
    method, path = request
    fitting = [each for each in routes if each[0] == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", each[1]), path)]
    return min(fitting, key=lambda route: route[1].count("{"), default=request)


def used_on_a_client(source):
    """The attributes that code takes from `client`, `context.client` or `client()`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            match node.value.func if isinstance(node.value, ast.Call) else node.value:
                case ast.Name(id="client") | ast.Attribute(attr="client"):
                    yield node.attr


def test_every_route_is_requested_by_an_operation(lite, recorder):
    paths = lite.http().get("/schema/openapi.json").json()["paths"]
    routes = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    with Client(f"http://127.0.0.1:{recorder.server_port}", "token", retry_seconds=0) as client:
        for name in OPERATIONS:
            call(client, name)
    assert {route_of(request, routes) for request in recorder.requests} == routes


def test_every_operation_has_a_command():
    commands = (Path(passdown.__file__).parent / "cli").rglob("*.py")
    used = {name for path in commands for name in used_on_a_client(path.read_text())}
    assert set(OPERATIONS) - used - TASK_TOOLS == set()


def test_an_operation_that_is_only_mentioned_does_not_count_as_used():
    source = "shell.client.post('client.lease')  # client.renew\nfetch(client().ids, other.claim)"
    assert set(used_on_a_client(source)) == {"post", "ids"}
