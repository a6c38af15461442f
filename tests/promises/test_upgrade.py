"""Today's server starts on what a release stored, with no manual step, and everything goes on as it was."""

import json
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import urlencode

import httpx
import pytest

from passdown import LeaseHeld
from tests.promises.corrections import corrected
from tests.promises.record import recorded
from tests.promises.releases import FOLDER, RELEASES, TODAY, released
from tests.support.pages import Visitor, words
from tests.support.texts import HANDOFF, REPLY

REPOSITORY = "example.com/shop"
UNMARKED = " is its first letter.\n\n# Billing notes\n"

# What is left out of the comparison: for the paths that match, the members with these names.
OF_THE_MOMENT = {
    r".*": {"remaining_seconds"},
    r"/api/discover\b.*": {"age_seconds", "summary"},
}
PROSE = {
    r".*": {"detail"},
    r"/api/policy": {"posts"},
    r"/api/tasks/\w+": {"objective", "contracts", "dynamics", "tools"},
    r".*/resume\b.*": {"notice", "next_actions"},
}


@dataclass
class Write:
    arguments: tuple
    request: dict
    answer: dict


def differences(old, new, ignored=(), place=""):
    """Where a released answer has a value that today's has not. New fields are no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{place}.{key} is gone"
            elif key not in ignored:
                yield from differences(old[key], new[key], ignored, f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, ignored, f"{place}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{place} was {old!r} and is {new!r}"


def ignored_at(path):
    tables = (*OF_THE_MOMENT.items(), *PROSE.items())
    return {name for pattern, names in tables if re.fullmatch(pattern, path) for name in names}


def plain_http(server):
    """It is not held against today's OpenAPI document, which a released server need not meet."""
    return httpx.Client(base_url=server.url, verify=False, timeout=60)


def send(http, token, method, path, key=None, **request):
    headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
    response = http.request(method, path, headers=headers, **request)
    media_type = response.headers.get("content-type", "").partition(";")[0]
    if media_type == "text/event-stream":
        lines = re.findall(r"(?m)^(id|data): (.*?)\r?$", response.text)
        body = [json.loads(value) if name == "data" else value for name, value in lines]
    else:
        body = response.json() if media_type.endswith("json") else response.content
    return {"status": response.status_code, "media_type": media_type, "body": body}


def questions(get):
    """A path for every list and every thing in a workspace, now and at each moment at which it changed."""
    events = get("/api/events?limit=1000")["body"]["items"]
    size, last = len(events), events[-1]["at"]

    def path(name, **query):
        return f"/api/{name}?{urlencode(query)}" if query else f"/api/{name}"

    yield from map(path, ("whoami", "policy", "dynamics", "scores", "log/key", "log/checkpoint", "topics/handoffs"))
    lists = ("threads", "leases", "participants", "topics", "apparatus", "observations", "invalidated-threads", "tasks")
    for name in (*lists, "events", "log/entries"):
        yield from (path(name, limit=1000), path(name, limit=1))
        if cursor := get(path(name, limit=1))["body"].get("next"):
            yield path(name, limit=1, cursor=cursor)
    yield from (path("discover", q=typed) for typed in ("", "billing", "café declined", "импорт"))
    yield from (path("ids", q=f"{prefix}_") for prefix in ("th", "re", "ls"))
    yield from (path("threads", state=state) for state in ("open", "claimed", "superseded"))
    yield from (path("threads", holder="ada"), path("threads", author="ada", order="desc"))
    yield from (path("leases", holder="ada"), path("leases", offered_to="Zoë"), path("leases", resource="path:**/*.py"))
    yield from (path("events", type="lease.,thread.posted"), path("events", actor="Zoë", order="desc"))
    yield path("events/stream", until=last)
    yield from (path("log/proof/inclusion", seq=seq) for seq in (1, size))
    yield path("log/proof/consistency", **{"from": max(size // 3, 1)})

    for event in events:
        data, then = event["data"], {"as_of": event["seq"]}
        match event["type"].split("."):
            case ["thread", what]:
                thread = data["thread_id"]
                yield from (path(f"threads/{thread}"), path(f"threads/{thread}", **then), path("threads", **then))
                if what == "posted":
                    yield from (path(f"threads/{thread}/resume"), path("events", subject=f"thread:{thread}"))
                    yield path("audit/holder", resource=thread, at=last)
            case ["lease", what]:
                lease = data["lease_id"]
                yield from (path(f"leases/{lease}"), path(f"leases/{lease}", **then))
                if what in ("granted", "accepted"):
                    yield from (path("leases", **then), path("threads", as_of=event["at"]))
                    for resource in get(path(f"leases/{lease}"))["body"]["resources"]:
                        yield path("audit/holder", resource=resource, at=event["seq"])
            case ["artifact", "published"]:
                if digest := (event["content"] or {}).get("sha256"):
                    yield from (path(f"artifacts/{digest}"), path(f"artifacts/{digest}/resume", full="true"))
            case ["apparatus", _]:
                apparatus = f"apparatus/{data['apparatus_id']}"
                yield from (path(apparatus), path(apparatus, **then), path(f"{apparatus}/changes"))
                yield from (path("apparatus", **then), path("observations", **then))
            case ["task", "opened"]:
                yield from (path(f"tasks/{data['task_id']}"), path(f"tasks/{data['task_id']}/score"))
            case ["topic", _]:
                yield from (path("topics/notes"), path("topics/notes", revision=1))
    for each in get(path("observations"))["body"]["items"]:
        yield path(f"observations/{each['id']}")


def leave_work_under_way(site, http):
    """Add what lasts only for a time, through the released server and the released command."""

    def write(name, path, body=None, *, method="POST", status=(200, 201)):
        request = {"content": body} if isinstance(body, bytes) else {"json": body or {}}
        arguments = site.tokens[name], method, f"/api/{path}", f"key-{len(site.writes)}"
        answer = send(http, *arguments, **request)
        assert answer["status"] in status, answer
        site.writes.append(Write(arguments, request, answer))
        return answer["body"]

    def post(name, **more):
        return write(name, "topics/handoffs/posts", {"body": HANDOFF, **more})

    def claim(name, *resources, **more):
        return write(name, "leases", {"resources": resources, "ttl_seconds": 3600, **more})

    # An answer that holds a token is stored sealed.
    site.tokens["reader"] = write("admin", "participants", {"name": "reader", "role": "reader"})["token"]
    write("admin", "participants", {"name": "leaver", "role": "member"})
    for action in ("rotate", "revoke"):
        write("admin", f"participants/leaver/{action}")
    site.tokens["neighbour"] = write("admin", "workspaces", {"name": "next-door"})["token"]
    post("neighbour")
    claim("neighbour", "name:release")
    for clause in ("Blame no one.", "Show what you measured."):
        write("admin", "topics/notes", {"rules": [{"id": 1, "clause": clause}]}, method="PUT")
    write("ada", "artifacts", "# Ночной импорт\r\n\r\nNext: rerun it.\r\n".encode("utf-16"))
    for first, encoding in (("Ж", "utf-16-le"), ("一", "utf-16-le"), ("一", "utf-16-be")):
        site.artifacts[first, encoding] = write("ada", "artifacts", f"{first}{UNMARKED}".encode(encoding))["sha256"]

    mistake = post("ada")["id"]
    write("admin", f"replies/{write('ada', f'threads/{mistake}/replies', {'body': REPLY})['id']}/withdraw")
    write("ada", f"threads/{mistake}/close", {"state": "abandoned"})
    reopened = write("ada", f"threads/{mistake}/reopen", {"note": "By accident."})
    write("admin", f"events/{reopened['seq']}/withdraw")
    write("admin", f"threads/{mistake}/withdraw", {"reason": "A duplicate."})

    passed = claim("ada", "name:passed-on")["id"]
    for answer in ("decline", "accept"):
        write("ada", f"leases/{passed}/offer", {"to": "Zoë"})
        taken = write("Zoë", f"leases/{passed}/{answer}")["id"]
    write("Zoë", f"leases/{taken}/renew", {"ttl_seconds": 60})
    write("Zoë", f"leases/{taken}/release")
    write("admin", f"leases/{claim('Zoë', 'name:frozen', mode='shared')['id']}/revoke", {"reason": "The freeze."})

    thread = post("ada", keywords=["pending"])["id"]
    working = write("ada", "leases/next", {"keywords": ["pending"], "ttl_seconds": 3600})["id"]
    write("ada", f"leases/{working}/status", {"state": "working", "note": "Half way."})
    write("ada", f"threads/{thread}/replies", {"body": REPLY, "lease_id": working})
    write("ada", f"leases/{working}/offer", {"to": "Zoë"})
    site.lease = claim("ada", "name:release", "path:src/**", repository=REPOSITORY)

    versioned = {"contract": "CERTIFIED_VERSION", "certified_version": "v1"}
    service = write("ada", "apparatus", {**versioned, "kind": "external", "name": "importer"})["id"]
    measured = {"quantity": "duration", "value": "41.50", "unit": "min", "method": "profile.txt"}
    write("ada", "observations", {"apparatus_id": service, **measured})
    write("ada", f"apparatus/{service}/changes", {"certified_version": "v2"})
    bench = {"apparatus_id": write("admin", "apparatus", versioned)["id"]}
    write("admin", f"tasks/{write('admin', 'tasks', bench)['id']}/cancel")
    task = write("admin", "tasks", bench)
    site.tokens["solver"], calibration = task["token"], f"tasks/{task['id']}/tools/run_calibration"
    write("solver", calibration, {"experiment_id": task["calibrations"][0]["id"]})
    # A refusal is stored only if it appended something, as an invalid call does.
    write("solver", calibration, status=(422,))

    # A retry shows a lease as it stands by then, so there the release's own retry is what must be repeated.
    for each in site.writes:
        if each.arguments[2].startswith("/api/leases"):
            each.answer = send(http, *each.arguments, **each.request)

    site.run(site.release, "login", str(http.base_url), stdin=site.tokens["ada"])
    site.remembered = site.run(site.release, "claim", "name:remembered", "--ttl", "1h")
    site.verified = site.run(site.release, "verify")["workspaces"][0]


@pytest.fixture(
    scope="module", params=[(commit, kind) for commit in RELEASES for kind in ("sqlite", "postgres")], ids="-".join
)
def site(request, tmp_path_factory):
    """A home and a database that a release filled, and that today's server now serves at the same address."""
    commit, kind = request.param
    folder = tmp_path_factory.mktemp("upgrade")
    home, release = folder / "home", released(commit)
    home.mkdir()
    url = request.getfixturevalue("cluster").new_database() if kind == "postgres" else None

    def run(source, *arguments, **settings):
        return json.loads(source.passdown("--json", *arguments, cwd=folder, home=home, database_url=url, **settings))

    made = json.loads(release.python(FOLDER / commit / "populate.py", cwd=folder, home=home, database_url=url))
    site = SimpleNamespace(commit=commit, release=release, run=run, writes=[], artifacts={}, before={}, **made)

    with ExitStack() as stack:
        with release.server(home, url) as old, plain_http(old) as http:
            leave_work_under_way(site, http)
            site.browser = stack.enter_context(closing(Visitor(old)))
            assert site.browser.post("/signin", data={"token": site.tokens["Zoë"]}).status_code == 303
            for asker, readers in (("admin", ("admin", "reader")), ("neighbour", ("neighbour",))):
                paths = dict.fromkeys(questions(lambda path, name=asker: send(http, site.tokens[name], "GET", path)))
                site.before |= {
                    (name, path): send(http, site.tokens[name], "GET", path) for name in readers for path in paths
                }

        site.server = TODAY.server(home, url)
        site.server.port, site.server.tokens = old.port, site.tokens
        stack.enter_context(site.server)
        site.http = stack.enter_context(plain_http(site.server))
        # Asked here, before any test writes.
        site.after = {(name, path): send(site.http, site.tokens[name], "GET", path) for name, path in site.before}
        yield site


def test_the_release_stored_every_type_of_event_and_answered_on_every_route(site):
    events = site.before["admin", "/api/events?limit=1000"]["body"]["items"]
    assert set(site.types_left_out) <= {event["type"] for event in events}
    answered = {f"GET {path.partition('?')[0]}" for (_, path), answer in site.before.items() if answer["status"] == 200}
    answered |= {" ".join(write.arguments[1:3]) for write in site.writes}
    patterns = {route: re.compile(re.sub(r"{\w+}", "[^/]+", route)) for route in recorded(site.commit)["routes"]}
    left_out = {route for route, pattern in patterns.items() if not any(map(pattern.fullmatch, answered))}
    assert left_out == {"POST /api/topics/{topic}/check", "POST /api/sign-in-links"}  # Neither stores an answer.


def test_every_answer_is_as_it_was(site):
    def due(name, path):
        answer = site.before[name, path]
        return answer | {"body": corrected(path, answer["body"], site.after[name, path]["body"])}

    found = [
        f"{path} as {name}: {difference}"
        for name, path in site.before
        for difference in differences(due(name, path), site.after[name, path], ignored_at(path))
    ]
    assert not found, "\n".join(found)


def test_old_history_is_not_unread_and_what_follows_it_is(site):
    ada, zoe = site.server.join("ada"), site.server.join("Zoë")
    assert ada.inbox(after=0).items
    assert ada.inbox().items == zoe.inbox().items == []
    said = zoe.comment(ada.threads(author="ada").items[0], "This is the first write since the upgrade.")
    assert [each.seq for each in ada.inbox().items] == [said.seq]


def test_a_retry_under_an_old_key_gets_the_first_answer_and_appends_nothing(site):
    last = site.server.admin.events(order="desc", limit=1).items
    for write in site.writes:
        again = send(site.http, *write.arguments, **write.request)
        assert list(differences(write.answer, again, {"remaining_seconds"})) == [], write.arguments[1:]
    assert site.server.admin.events(order="desc", limit=1).items == last


def test_an_old_lease_still_excludes_others_and_renews_and_the_next_fence_is_higher(site):
    ada, zoe = site.server.join("ada"), site.server.join("Zoë")
    for resource in ("name:release", "path:src/retry.py"):
        with pytest.raises(LeaseHeld) as held:
            zoe.claim(resource, repository=REPOSITORY if resource.startswith("path:") else None)
        assert held.value.lease_id == site.lease["id"]
    before = ada.get_lease(site.lease["id"])
    assert 3000 < before.remaining_seconds < 3600
    renewed = ada.renew(before)
    assert (renewed.fence, renewed.active) == (site.lease["fence"], True)
    assert renewed.expires_at > before.expires_at
    ada.release(renewed)
    taken = zoe.claim("name:release")
    assert taken.previous.id == site.lease["id"]
    assert taken.fence > site.remembered["fence"] > site.lease["fence"]


def test_a_web_session_goes_on(site):
    board = site.browser.get("/")
    assert board.status_code == 200
    assert "Zoë" in words(board)


def test_an_artifact_in_utf_16_with_no_mark_is_still_shown_as_its_text(site):
    for (first, _), digest in site.artifacts.items():
        line = first + UNMARKED.splitlines()[0]
        assert line in site.server.admin.resume(digest, full=True).source_text
        assert line in words(site.browser.get(f"/artifacts/{digest}"))


def test_the_saved_profile_finds_the_remembered_lease(site):
    renewed = site.run(TODAY, "renew")
    assert (renewed["id"], renewed["holder"], renewed["active"]) == (site.remembered["id"], "ada", True)


def test_the_log_continues_what_was_verified_and_the_projections_equal_a_replay(site):
    report = site.run(TODAY, "verify", "--database")
    assert report["projections_compared"]
    remembered = {each["workspace"]: each["remembered_size"] for each in report["workspaces"]}
    assert len(remembered) == 3
    assert remembered[site.verified["workspace"]] == site.verified["size"]


@pytest.mark.parametrize(
    ("new", "found"),
    [
        ({"items": [{"n": 1, "more": 2}], "left": 0, "new": 3}, []),
        ({"items": [{"n": 2}], "left": 9}, [".items[0].n was 1 and is 2"]),
        ({"items": [{"n": True}], "left": 9}, [".items[0].n was 1 and is True"]),
        ({"items": [], "left": 9}, [".items was [{'n': 1}] and is []"]),
        ({"items": [{}]}, [".items[0].n is gone", ".left is gone"]),
    ],
)
def test_the_comparison_passes_only_new_fields_and_ignored_values(new, found):
    assert list(differences({"items": [{"n": 1}], "left": 9}, new, {"left"})) == found
