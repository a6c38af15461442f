"""Ada hands off, Bo claims and crashes, Cy takes over, and an auditor reads it all, against a real server process."""

import subprocess
import sys
import time

import pytest

from passdown import LeaseHeld, LeaseLost
from tests.support.servers import ForkedServer, clean_environment
from tests.support.texts import HANDOFF, REPLY

STORY = [
    ("thread.posted", "ada"),
    ("lease.granted", "bo"),
    ("lease.status", "bo"),
    ("lease.expired", "system:server"),
    ("lease.granted", "cy"),
    ("lease.renewed", "cy"),
    ("thread.replied", "cy"),
    ("lease.status", "cy"),
]


@pytest.fixture
def server(tmp_path, database_url):
    with ForkedServer(tmp_path / "server", database_url) as started:
        yield started


def test_from_python(server):
    ada, bo, cy = map(server.join, ("ada", "bo", "cy"))
    auditor = server.join("dee", "auditor")

    thread = ada.post(HANDOFF, title="Retry storm")
    old = bo.claim(f"thread:{thread.id}", ttl_seconds=3)
    bo.status(old, "working", "402 is missing from classify_error")
    with pytest.raises(LeaseHeld) as held:
        cy.claim(f"thread:{thread.id}")
    assert held.value.holder == "bo"

    new = cy.claim(f"thread:{thread.id}", wait_seconds=30)
    assert new.fence > old.fence
    assert (new.previous.holder, new.previous.end_reason) == ("bo", "expired")
    assert new.previous.status.note == "402 is missing from classify_error"

    for write in (bo.renew, bo.release, lambda it: bo.status(it, "done"), lambda it: bo.reply(thread, REPLY, lease=it)):
        with pytest.raises(LeaseLost):
            write(old)
    cy.reply(thread, REPLY, lease=new)
    cy.status(new, "done")

    before = auditor.events(subject=thread.id).items
    server.kill()
    server.start()
    auditor = server.join("dee")
    assert auditor.events(subject=thread.id).items == before
    assert [(event.type, event.actor) for event in before] == STORY
    shown = auditor.thread(thread)
    assert (shown.state, shown.post.body, shown.replies.items[0].body) == ("done", HANDOFF, REPLY)


def test_over_rest(server):
    ada, bo, cy = map(server.http, ("ada", "bo", "cy"))

    posted = ada.post("/api/topics/handoffs/posts", json={"body": HANDOFF})
    assert posted.status_code == 201
    thread = posted.json()["id"]
    old = bo.post("/api/leases", json={"resource": f"thread:{thread}", "ttl_seconds": 3}).json()
    assert bo.post(f"/api/leases/{old['id']}/status", json={"state": "working", "note": "half done"}).status_code == 200
    new = cy.post("/api/leases", json={"resource": f"thread:{thread}", "wait_seconds": 30})
    assert (new.status_code, new.json()["previous"]["status"]["note"]) == (201, "half done")

    late = bo.post(f"/api/threads/{thread}/replies", json={"body": REPLY, "lease_id": old["id"]})
    assert (late.status_code, late.json()["code"]) == (409, "lease_lost")
    assert (
        cy.post(f"/api/threads/{thread}/replies", json={"body": REPLY, "lease_id": new.json()["id"]}).status_code == 201
    )
    assert cy.post(f"/api/leases/{new.json()['id']}/status", json={"state": "done"}).json()["active"] is False

    events = server.http("dee", "auditor").get("/api/events", params={"subject": f"thread:{thread}"}).json()
    assert [(event["type"], event["actor"]) for event in events["items"]] == STORY


def test_from_the_command_line(server, tmp_path):
    def passdown(who, *arguments, status=0, stdin=""):
        # The admin has only the profile that the first start saved, and the others what `login` saved.
        home = server.home if who == "admin" else tmp_path / who
        done = subprocess.run(
            [sys.executable, "-m", "passdown", *arguments],
            env=clean_environment(home=home),
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    for name in ("bo", "cy"):
        token = passdown("admin", "participant", "add", name).split()[-1]
        assert f"You are {name} (member)" in passdown(name, "login", server.url, stdin=token)
    thread = passdown("admin", "post", stdin=HANDOFF).split()[1]

    passdown("bo", "claim", thread, "--ttl", "1h")
    passdown("bo", "status", "working", "half done")
    assert "bo holds" in passdown("cy", "claim", thread, status=3)
    passdown("bo", "renew", "--ttl", "1s")
    taken = passdown("cy", "claim", thread, "--wait", "30s")
    assert "Before: bo" in taken
    assert "| half done" in taken

    assert "Stop working under it" in passdown("bo", "reply", thread, REPLY, status=3)
    assert "Stop working under it" in passdown("bo", "status", "done", status=3)
    passdown("cy", "reply", thread, REPLY)
    passdown("cy", "status", "done")
    assert "done" in passdown("admin", "list").splitlines()[1].split()
    assert "lease.expired" in passdown("admin", "log", "--subject", thread)


def test_a_restart_neither_extends_a_deadline_nor_repeats_a_fence(server):
    before = server.admin.claim("name:deploy", ttl_seconds=600)
    server.kill()
    server.start()
    assert server.admin.get_lease(before).expires_at == before.expires_at
    assert server.admin.claim("name:other").fence == before.fence + 1


def test_an_expiry_is_recorded_with_nobody_asking(server):
    lease = server.admin.claim("name:deploy", ttl_seconds=1)
    for _ in range(600):
        if expired := server.events(type="lease.expired"):
            break
        time.sleep(0.1)
    assert [event.data["lease_id"] for event in expired] == [lease.id]
