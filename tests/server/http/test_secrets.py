"""Every place in every request where text can go, found from the routes themselves."""

import json
import re
from urllib.parse import quote

from msgspec import inspect

from passdown.wire.evidence.tools import TOOLS
from tests.support.api import DOCUMENT, ENDPOINTS
from tests.support.handoffs import artifact
from tests.support.secret_samples import PASSDOWN_TOKEN as SECRET
from tests.support.servers import ForkedServer
from tests.support.texts import HANDOFF

TEXT = f"Log in with {SECRET}"


def with_secret(kind, within=()):
    """For each string that a value of the type can hold: its place, and a value with a secret just there."""
    match kind:
        case inspect.Metadata():
            yield from with_secret(kind.type, within)
        case inspect.UnionType():
            for member in kind.types:
                yield from with_secret(member, within)
        case inspect.StructType() if kind.cls not in within:
            for field in kind.fields:
                for place, value in with_secret(field.type, (*within, kind.cls)):
                    yield f".{field.encode_name}{place}", {field.encode_name: value}
        case inspect.CollectionType():
            yield from ((f"[0]{place}", [value]) for place, value in with_secret(kind.item_type, within))
        case inspect.TupleType():
            for index, item in enumerate(kind.item_types):
                yield from ((f"[{index}]{at}", [0] * index + [value]) for at, value in with_secret(item, within))
        case inspect.DictType():
            yield "", {TEXT: 1}
            yield from ((f".a{place}", {"a": value}) for place, value in with_secret(kind.value_type, within))
        case inspect.StrType() | inspect.LiteralType() | inspect.AnyType() | inspect.RawType() | inspect.DecimalType():
            yield "", TEXT


def requests_to(route):
    """Each request that has a secret in one place, with the field that its refusal must name."""

    def path(secret_in=None):
        return re.sub(r"{(\w+)}", lambda name: quote(TEXT) if name[1] == secret_in else "1", route.path)

    for name in re.findall(r"{(\w+)}", route.path):
        yield name, path(name), {}
    yield "", path(), {"params": {TEXT: "1"}}
    for kind, argument in ((route.params, "params"), (route.payload, "json")):
        if kind not in (None, bytes):
            yield "", path(), {argument: {TEXT: "1"}}
            for place, value in with_secret(inspect.type_info(kind)):
                yield place[1:], path(), {argument: value}


def tool_calls(server):
    """A tool's arguments are decoded inside its write, and a wrong call is recorded. Each needs a task of its own."""
    http = server.http()
    apparatus = http.post("/api/apparatus", json={"contract": "CERTIFIED_VERSION"}).json()["id"]
    for name, tool in TOOLS.items():
        for place, arguments in with_secret(inspect.type_info(tool.arguments)):
            task = http.post("/api/tasks", json={"apparatus_id": apparatus}).json()
            headers = {"Authorization": f"Bearer {task['token']}", "Idempotency-Key": "k"}
            yield place[1:], http.post(f"/api/tasks/{task['id']}/tools/{name}", json=arguments, headers=headers)


def test_a_secret_is_refused_everywhere_and_is_in_no_answer_log_or_file(home):
    tried, answers = set(), []
    with ForkedServer(home) as server:
        http, last = server.http(), server.admin.post(HANDOFF).seq
        for route in ENDPOINTS:
            for field, path, request in requests_to(route):
                answers.append(answer := http.request(route.method, path, **request))
                problem = answer.json()
                assert (answer.status_code, problem["code"]) == (422, "secret_detected"), (route.path, field)
                assert (problem["kind"], problem["line"], problem["column"]) == ("Passdown token", 1, 13)
                assert problem["field"] == field or "params" in request
                tried.add((route.path, field))
            # Where a secret is not text that could be stored, the request is wrong in some other way.
            path = re.sub(r"{\w+}", "1", route.path)
            described = DOCUMENT["paths"][route.path][route.method.lower()]["parameters"]
            wrong = [{"headers": {each["name"]: TEXT}} for each in described if each["in"] == "header"]
            if route.payload:
                wrong += [{"content": body} for body in (TEXT, f'{{"{SECRET}": 1, "{SECRET}": 2}}', json.dumps([TEXT]))]
            for request in wrong:
                answers.append(answer := http.request(route.method, path, **request))
                assert answer.is_client_error, (route.path, request)
        answers.append(answer := http.post("/api/artifacts", content=artifact() + TEXT.encode()))
        assert answer.json()["code"] == "secret_detected"
        answers += [http.get(f"/api/{SECRET}"), server.http(token=SECRET).get("/api/policy")]
        assert server.events()[-1].seq == last
        for field, answer in tool_calls(server):
            answers.append(answer)
            assert answer.status_code == 422
            assert f"`{field}` holds what looks like a secret" in answer.json()["detail"]
            tried.add(("a tool", field))

    assert tried >= {
        ("/api/topics/{topic}/posts", "fields.evidence[0]"),
        ("/api/topics/{topic}", "replies.calibration_examples.failed[0].discussion.recent[0]"),
        ("/api/leases/{lease_id}/status", "note"),
        ("/api/participants", "name"),
        ("/api/events", "subject"),
        ("a tool", "rationale"),
    }
    assert not [answer.url for answer in answers if SECRET[4:20] in f"{answer.headers.raw} {answer.text}"]
    files = [server.log, *(file for file in home.rglob("*") if file.is_file())]
    assert not [file for file in files if SECRET[4:20].encode() in file.read_bytes()]
