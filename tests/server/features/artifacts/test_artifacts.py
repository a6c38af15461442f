import base64
import hashlib
import json

import pytest

from passdown_domain.errors import Forbidden, Invalid, NotFound
from tests.support.handoffs import NOTE, artifact
from tests.support.texts import HANDOFF

FILE = artifact(title="Zeppelin ballast", keywords=["quokka"])
DIGEST = hashlib.sha256(FILE).hexdigest()
KEY = "gh" + "p_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3"


def shown(client):
    try:
        return client.artifact(DIGEST) == FILE
    except NotFound:
        return False


def test_published_bytes_come_back_exactly_and_are_stored_once(app):
    ada, reader = app.http("ada"), app.join("rex", "reader")
    saved = [FILE, b"\xef\xbb\xbf" + FILE.replace(b"\n", b"\r\n"), NOTE.encode("utf-16"), b"x " * 2**19]
    for raw in saved:
        first, again = (ada.post("/api/artifacts", content=raw) for _ in range(2))
        assert (first.status_code, again.status_code, first.json()["seq"]) == (201, 200, again.json()["seq"])
        assert first.json()["sha256"] == hashlib.sha256(raw).hexdigest()
        assert reader.artifact(first.json()["sha256"].upper()) == raw
    assert len(app.events(type="artifact.")) == len(saved)
    with pytest.raises(NotFound):
        app.client(app.admin.add_workspace("other").token).artifact(DIGEST)


def test_what_is_not_a_handoff_or_holds_a_secret_is_not_stored(lite):
    refused = {
        b"": "source_unreadable",
        b"PK\x03\x04\x00\x00 zipped, and so binary data": "source_unreadable",
        "café".encode("latin-1"): "malformed_request",
        b"x" * (2**20 + 1): "too_large",
        f"use {KEY}".encode(): "secret_detected",
        f"use {KEY}".encode("utf-16"): "secret_detected",
        FILE.replace(b"quokka", b"\\u0067" + KEY[1:].encode()): "secret_detected",
    }
    for raw, code in refused.items():
        answer = lite.http("ada").post("/api/artifacts", content=raw)
        assert (answer.json()["code"], KEY in answer.text) == (code, False)
    with pytest.raises(Forbidden):
        lite.join("rex", "reader").publish(FILE)
    for digest in (DIGEST, "nonsense"):
        with pytest.raises(Invalid, match="`artifact`"):
            lite.join("ada").post(HANDOFF, artifact=digest)
    assert lite.events(type="artifact. thread.") == []


def test_withdrawing_a_post_hides_its_artifact_on_every_path(app):
    ada, bob, auditor = app.join("ada"), app.join("bob"), app.join("aud", "auditor")
    thread = ada.post(HANDOFF, artifact=ada.publish(FILE).sha256)
    assert [each.id for each in bob.discover("quokka").candidates] == [thread.id]
    ada.withdraw(thread)

    assert (shown(ada), shown(bob), shown(auditor), shown(app.admin)) == (False, False, True, True)
    http = app.http("bob")
    never = http.get(f"/api/artifacts/{'1' * 64}").json()["detail"]
    assert http.get(f"/api/artifacts/{DIGEST}/resume").json()["detail"] == never
    paths = ("events", "discover", "discover?q=quokka+zeppelin+billing", f"threads/{thread.id}/resume?full=true")
    visible = json.dumps([http.get(f"/api/{path}").raise_for_status().json() for path in paths])
    assert not any(each in visible for each in (DIGEST, base64.b64encode(FILE).decode()[:40], "Zeppelin", "declined"))
    assert auditor.resume(DIGEST).warnings == ["This artifact was withdrawn."]
    with pytest.raises(Invalid):
        bob.post(HANDOFF, artifact=DIGEST)

    assert ada.publish(FILE).created
    assert shown(bob)


def test_an_artifact_stays_until_its_publishers_last_post_of_it_goes(lite):
    ada, bob = lite.join("ada"), lite.join("bob")
    ada.publish(FILE)
    first, second, borrowed, kept = (each.post(HANDOFF, artifact=DIGEST) for each in (ada, ada, bob, bob))
    bob.withdraw(borrowed)
    ada.withdraw(first)
    assert shown(bob)
    ada.withdraw(second.seq)
    assert not shown(bob)
    assert (bob.resume(kept).artifact, bob.resume(kept).warnings) == (None, ["Its artifact was withdrawn."])


def test_only_an_admin_withdraws_a_copy_that_another_published(lite):
    ada, bob = lite.join("ada"), lite.join("bob")
    ada.publish(FILE)
    bob.publish(FILE)
    bob.withdraw(bob.post(HANDOFF, artifact=DIGEST))
    assert shown(bob)
    lite.admin.withdraw(bob.post(HANDOFF, artifact=DIGEST))
    assert not shown(bob)
