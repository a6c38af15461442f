"""The worst that a neighbour can send within the limits.

Each case prepares a server, and returns what two members then repeat: a function of an HTTP client and a number that
no other call gets.
"""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx

from tests.bench.handoffs import handoff
from tests.bench.load import connected
from tests.support.pages import Visitor

MEBIBYTE = 2**20
LONG = "a" * 250
CASES = {}


def case(name):
    return lambda prepare: CASES.setdefault(name, prepare)


def together(work, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(work, items))


def claim(http, paths, **asked):
    return http.post("/api/leases", json={"resources": [f"path:{path}" for path in paths], **asked})


def claim_and_release(http, paths, **asked):
    answer = claim(http, paths, **asked)
    return http.post(f"/api/leases/{answer.json()['id']}/release") if answer.is_success else answer


def lease_files(server, count, holder="owner", **asked):
    def some(group):
        return claim(http, [f"src/package{group}/module{n}.py" for n in range(32)], **asked).raise_for_status()

    http = server.http(holder, "member")
    together(some, range(count // 32))


def long_text(characters=32_000):
    return " ".join(handoff() for _ in range(characters // 800))[:characters]


def filled(unit, number, size=MEBIBYTE):
    return (f"# Note {number}\n\n" + unit * (size // len(unit)))[: size - 100].encode()


@case("32 patterns that are slow to compare, beside 64 long paths")
def _slow_patterns(server):
    for wild in ("", "?"):
        paths = [f"{LONG}/{LONG}/{LONG}/{wild}{LONG[4:]}{n}.{len(wild)}" for n in range(32)]
        claim(server.http(), paths, mode="shared")
    return lambda http, _: claim_and_release(http, [f"**/*{LONG[:125]}b{n}*/**" for n in range(32)])


@case("32 patterns with no literal end, beside 10,000 leased files")
def _inner_patterns(server):
    lease_files(server, 10_000)
    return lambda http, number: claim_and_release(http, [f"**/cache{n}/x{number}/**" for n in range(32)], mode="shared")


@case("128 long paths in one claim, with 17 names of the repository")
def _large_claims(server):
    names = [f"{n}{'r' * 500}" for n in range(17)]
    return lambda http, number: claim_and_release(
        http,
        [f"{LONG}/{LONG}/{LONG}/{number}-{n}{LONG[20:]}.{{a,b,c}}" for n in range(32)],
        repository=names[0],
        repository_aliases=names[1:],
    )


@case("listing all that overlaps `**`, of 10,000 leased files")
def _listing(server):
    lease_files(server, 10_000)
    return lambda http, _: http.get("/api/leases", params={"resource": "path:**", "limit": 1000})


@case("revoking a member who holds 10,000 files")
def _mass_revocation(server):
    lease_files(server, 10_000, "leaver")
    admin = server.http()
    return lambda http, number: http.get("/api/whoami") if number else admin.post("/api/participants/leaver/revoke")


@case("claims of 128 paths that last a second, and then run out")
def _mass_expiry(server):
    return lambda http, number: claim(http, [f"src/{number}/{n}.{{a,b,c}}" for n in range(32)], ttl_seconds=1)


@case("a full line of waiting claims")
def _full_line(server):
    claim(server.http(), ["**"])

    def crowd(http, number):
        async def wait(n):
            await asyncio.sleep(n / 125)  # They come at 500 a second.
            async with connected(server.port, http.headers["authorization"].split()[1]) as connection:
                body = {"resource": f"path:src/{number}/{n}/*.{{a,b,c}}", "wait_seconds": 3}
                return await connection.send(b"POST /api/leases", json.dumps(body).encode())

        async def wait_together():
            return await asyncio.gather(*map(wait, range(250)))

        return httpx.Response(asyncio.run(wait_together())[-1][0])

    return crowd


def _artifacts(unit):
    def prepare(server):
        def publish_and_resume(http, number):
            digest = http.post("/api/artifacts", content=filled(unit, number)).raise_for_status().json()["sha256"]
            return http.get(f"/api/artifacts/{digest}/resume", params={"full": number % 2 == 0})

        return publish_and_resume

    return prepare


case("publishing and resuming new 1 MiB artifacts of prose")(_artifacts(f"## Progress\n\n{handoff()}\n\n"))
case("the same, of blank lines")(_artifacts("\n"))
case("the same, of one line of near secrets")(_artifacts("token=a://b:"))


@case("1 MiB of JSON that nearly holds secrets, to REST and to MCP")
def _large_bodies(server):
    text = filled("password=sk-a://", 0, MEBIBYTE - 1000).decode()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "post", "arguments": {"body": text}}}
    bodies = [("/api/topics/handoffs/posts", json.dumps({"body": text})), ("/mcp", json.dumps(call))]
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    return lambda http, number: http.post(bodies[number % 2][0], content=bodies[number % 2][1], headers=headers)


@case("the largest forms")
def _large_forms(server):
    browser = Visitor(server).sign_in("writer")
    fields = browser.hidden("/new") | {"topic": "handoffs"}
    bodies = [urlencode(fields | {"body": unit * count}) for unit, count in (("é", 66_000), ("password-sk-", 33_000))]
    headers = {"content-type": "application/x-www-form-urlencoded"}
    return lambda _, number: browser.post("/new", content=bodies[number % 2], headers=headers)


@case("judging texts of 32,000 characters")
def _judging(server):
    texts = [long_text(), "a. " * 10_000, "- a\n" * 8000, "a" * 32_000]
    return lambda http, number: http.post("/api/topics/handoffs/check", json={"body": texts[number % len(texts)]})


@case("posting and indexing texts of 32,000 characters, with no word twice")
def _posting(server):
    def post(http, number):
        chance = random.Random(number)
        identifiers = " ".join(f"w{number}/{n}aB" for n in range(5000))
        words = identifiers if number % 2 else "".join(chr(chance.randrange(0x4E00, 0x9FFF)) for _ in range(32_000))
        words = words[:32_000]
        return http.post("/api/topics/backlog/posts", json={"title": f"Piece {number}", "body": words})

    return post


@case("reading 4 MiB pages of events and threads, and searching")
def _reading(server):
    http = server.http()
    posts = [{"title": f"Piece {n}", "body": long_text()} for n in range(150)]
    together(lambda post: http.post("/api/topics/backlog/posts", json=post).raise_for_status(), posts)
    reads = [
        ("/api/events", {"limit": 1000}),
        ("/api/threads", {"limit": 1000}),
        ("/api/log/entries", {"limit": 1000}),
        ("/api/discover", {"q": long_text(990)}),
    ]
    return lambda http, number: http.get(reads[number % len(reads)][0], params=reads[number % len(reads)][1])


def _bulk_renewals(stem):
    def prepare(server):
        ids = {}
        for name in ("one", "two"):
            http = server.http(name)
            claims = (claim(http, [f"{name}/{group}/{stem}{n}.py" for n in range(32)]) for group in range(200))
            held = [each.raise_for_status().json()["id"] for each in claims]
            while http.post("/api/leases/renew", json={"ids": held}).is_error:
                held.pop()
            ids[http.headers["authorization"]] = held
        return lambda http, _: http.post("/api/leases/renew", json={"ids": ids[http.headers["authorization"]]})

    return prepare


case("renewing as many leases of 32 files as one call takes")(_bulk_renewals("module"))
case("the same, with paths of 1,000 characters")(_bulk_renewals(f"{LONG}/{LONG}/{LONG}/{LONG[20:]}"))


@case("comments of 8,000 characters that mention 50 members, and reading the inbox, the brief and the report")
def _conversation(server):
    mentions = " ".join(f"@{server.admin.add_participant(f'member-{n}').name}" for n in range(48))
    threads = [server.admin.add(f"Piece {n}").id for n in range(100)]
    reads = ["/api/inbox?limit=1000", "/api/brief", "/api/report?since=2000-01-01"]

    def talk(http, number):
        if number % 4 == 0:
            return http.get(reads[number % len(reads)])
        body = f"@one @two {mentions} {long_text(8000)}"[:8000]
        kind = "questions" if number % 4 == 1 else "comments"
        return http.post(f"/api/threads/{threads[number // 4 % len(threads)]}/{kind}", json={"body": body})

    return talk


@case("recording the largest runs")
def _runs(server):
    def record(http, number):
        names = [f"{LONG}/{LONG[20:]}/{number}-{n}" for n in range(200)]
        listed = [{"path": name, "entry": f"100644 {'0' * 40}"} for name in names]
        files = {"digest": "0" * 64, "count": 200, "paths": names[:100], "listed": listed}
        run = {"command": LONG * 8, "exit_status": 0, "started_at": "2026-03-01T00:00:00Z", "duration_seconds": 1}
        return http.post("/api/runs", json=run | {"output": long_text(4000), "files": files})

    return record
