"""Bad input gets a 4xx that names the field and changes nothing. Untidy input gives what clean input gives."""

import json
import socket
from datetime import timedelta

import httpx
import pytest

from tests.support.api import ENDPOINTS
from tests.support.servers import App, Clock
from tests.support.texts import HANDOFF

POSTS = "/api/topics/handoffs/posts"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    with App(f"sqlite:///{home / 'db'}", Clock(), {"PASSDOWN_HOME": str(home)}) as started:
        yield started


@pytest.fixture(scope="module")
def http(server):
    return server.http()


@pytest.mark.parametrize(
    ("path", "body", "field", "remedy"),
    [
        ("/api/leases", '{"resource": "name:x", "ttl": 5}', "ttl", "ttl_seconds"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": "12"}', "ttl_seconds", "a number"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": true}', "ttl_seconds", "a number"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": 0}', "ttl_seconds", ">= 1"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": 604801}', "ttl_seconds", "<= 604800"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": NaN}', "ttl_seconds", "finite"),
        ("/api/leases", '{"resource": "name:x", "ttl_seconds": 1e999}', "ttl_seconds", "finite"),
        ("/api/leases", '{"resource": "name:x", "mode": "mine"}', "mode", "exclusive, shared"),
        ("/api/leases", '{"resource": "name:x", "resource": "name:y"}', "resource", "more than once"),
        ("/api/leases", '{"resource": "deploy"}', "resource", "name:ANYTHING"),
        ("/api/leases", '{"resources": ["name:x", 7]}', "resources[1]", "str"),
        ("/api/leases", '{"resource": "name:a\\u0000b"}', "resource", "NUL"),
        ("/api/leases", "{}", "resource", "needed"),
        ("/api/leases", "[]", "body", "JSON object"),
        ("/api/participants", '{"name": "ada"}', "role", "missing"),
        (POSTS, '{"body": "half \\ud800 a pair"}', "body", "surrogate"),
        (POSTS, '{"body": "text", "keywords": ["a", "\\udc00"]}', "keywords[1]", "surrogate"),
        (POSTS, '{"fields": {"goal": "x"}}', "fields.goal", "objective"),
        (POSTS, '{"body": " \\n"}', "body", "empty"),
        (POSTS, '{"body": "text", "author": "another"}', "author", "not known"),
        (POSTS, json.dumps({"body": "word " * 10_000}), "body", "artifact"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_field_is_named(server, http, path, body, field, remedy):
    before = server.events()
    answer = http.post(path, content=body)
    assert (answer.status_code, answer.headers["content-type"]) == (422, "application/problem+json")
    assert answer.json()["field"] == field
    assert remedy in answer.json()["detail"]
    assert server.events() == before


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"body": "x",}', 400, "line 1, column 1"),
        (b"body=text", 400, "not JSON"),
        (b'{"body": "caf\xe9"}', 400, "Save it as UTF-8"),
        (b"[" * 20 + b"]" * 20, 400, "16 levels"),
        (b'{"a":' * 100_000, 400, "16 levels"),
        (b'{"body": ' + b"9" * 100_000 + b"}", 400, "too long"),
        (b'{"keywords": [' + b"0," * 20_000 + b"0]}", 400, "10,000 values"),
        (b" " * (2**20 + 1), 413, "1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_that_cannot_be_read_says_why(http, body, status, cause):
    answer = http.post(POSTS, content=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text


def test_a_body_that_is_too_large_is_refused_before_it_arrives(server, http):
    assert http.post(POSTS, content=(b" " * 2**16 for _ in range(17))).status_code == 413
    with socket.create_connection(("127.0.0.1", http.base_url.port), timeout=20) as connection:
        headers = f"Host: x\r\nAuthorization: Bearer {server.tokens['admin']}\r\nContent-Length: {10**12}"
        connection.sendall(f"POST {POSTS} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("limit=0", "limit"),
        ("limit=1001", "limit"),
        ("limit=many", "limit"),
        ("after=-1", "after"),
        (f"after={2**63}", "after"),
        ("since=01/02/2026", "since"),
        ("until=2026-02-30", "until"),
        ("cursor=7", "cursor"),
        ("actor=a%00b", "actor"),
        ("actor=a&actor=b", "actor"),
        ("typ=lease.", "typ"),
        ("type=leases", "type"),
    ],
)
def test_a_bad_parameter_is_named(http, query, field):
    answer = http.get(f"/api/events?{query}")
    assert (answer.status_code, answer.json()["field"]) == (422, field)


def test_a_body_as_people_save_it_is_the_same_body(http):
    text = HANDOFF.replace(". ", ".\n") + "\nCafé"
    document = json.dumps({"body": text}, indent=2, ensure_ascii=False)
    windows = json.dumps({"body": "\ufeff" + text.replace("\n", "\r\n")}, indent=2).replace("\n", "\r\n")
    bodies = [
        (document.encode(each), "application/json")
        for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
    ]
    bodies += [
        (windows.encode("utf-16"), "text/plain; charset=utf-8"),
        (document.encode("mac-roman"), "application/json; charset=macintosh"),
        (document.encode("cp1252"), "application/json; charset=Windows-1252"),
    ]
    digests = {http.post(POSTS, content=body, headers={"Content-Type": kind}).json()["sha256"] for body, kind in bodies}
    assert len(digests) == 1


def test_times_as_people_type_them_into_a_url_are_the_same_time(server, http):
    server.clock.move(3600)
    wanted = server.admin.claim("name:at one o'clock").seq
    assert server.clock.now.isoformat() == "2026-03-02T13:00:00+00:00"
    server.clock.move(timedelta(microseconds=1).total_seconds())
    server.admin.claim("name:just after")
    for typed in (
        "2026-03-02T13:00:00Z",
        "2026-03-02t13:00:00.000z",
        "2026-03-02T13:00",
        "2026-03-02%2013:00:00",
        "2026-03-02+13:00",
        "2026-3-2+13:00+UTC",
        "2026/03/02+13:00",
        "2026-03-02T15:00:00+02:00",
        "2026-03-02T15:00:00%2B02:00",
        "2026-03-02T18:30+0530",
        "2026-03-02+15:00:00+%2B0200",
        "2026-03-02T08:00:00-05",
        "20260302T130000Z",
        "%222026-03-02T13:00:00Z%22",
    ):
        found = http.get(f"/api/events?since={typed}&until={typed}").json()
        assert [event["seq"] for event in found["items"]] == [wanted], typed


def test_every_route_needs_a_valid_token(server):
    for token in (" ", "pdt_unknown"):
        with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {token}".strip()}) as stranger:
            for route in ENDPOINTS:
                answer = stranger.request(route.method, route.path.replace("{", "").replace("}", ""))
                assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer"), route.path


def test_no_odd_path_gives_a_500(app):
    http = app.http()
    for odd in ("%00", "%ff", "%0a", "x" * 5000, "é" * 1000, "'--", str(2**64), "-1", "%25"):
        for route in (route for route in ENDPOINTS if "{" in route.path):
            path = "/".join(odd if part.startswith("{") else part for part in route.path.split("/"))
            answer = http.request(route.method, path, content=b"{}")
            assert answer.status_code < 500, (route.path, odd[:10], answer.text[:200])


def test_an_unknown_route_or_method_is_a_problem_too(http):
    assert http.get("/api/nothing").json()["code"] == "not_found"
    assert http.delete("/api/threads/th_1").json()["code"] == "method_not_allowed"
