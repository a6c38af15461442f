import pytest

from passdown_domain.artifacts.fence import CLOSING
from tests.support.handoffs import artifact
from tests.support.texts import HANDOFF, REPLY

ONWARD = (
    "I added the 402 case to classify_error in billing/errors.py (commit 9d0e7aa), and tests/test_retry.py "
    "now shows 2 attempts. Next step: run scripts/replay.py against the queue to find the second delivery."
)


def test_a_resume_gives_the_holder_the_status_and_the_latest_next_step(app):
    ada, bob = app.join("ada"), app.join("bob")
    thread = ada.post(HANDOFF, title="Retry storm")
    lease = bob.claim(f"thread:{thread.id}")
    reply = bob.reply(thread, ONWARD, lease=lease)
    app.http("bob").post(f"/api/leases/{lease.id}/status", json={"state": "working", "note": "Replaying"})
    before = app.events()

    found = app.join("ada").resume(thread)
    assert (found.untrusted, found.state, found.holder, found.status.note) == (True, "claimed", "bob", "Replaying")
    assert (found.title, found.proposed_by, found.omitted) == ("Retry storm", "bob", [])
    assert "declined cards" in found.objective
    assert "scripts/replay.py" in found.proposed_next
    assert "bob holds" in found.next_actions[-1]
    assert app.events() == before

    bob.withdraw(reply)
    app.clock.move(3600)
    for client in (ada, app.admin):
        found = client.resume(thread)
        assert (found.state, found.holder, found.proposed_by) == ("open", None, "ada")
    assert "replay.py" not in ada.resume(thread, full=True).source_text


def test_a_step_that_a_later_reply_may_have_overtaken_is_marked(lite):
    ada = lite.join("ada")
    thread = ada.post(HANDOFF)
    assert "taken already" not in str(ada.resume(thread).missing)
    ada.reply(thread, REPLY)
    assert "taken already" in str(ada.resume(thread).missing)


def test_of_more_evidence_than_fits_what_no_longer_holds_is_kept(lite):
    admin = lite.admin
    steady, changing = (
        admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="1") for _ in "ab"
    )
    unsure = admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    measured = [*[steady] * 17, unsure, unsure, changing]
    cites = [admin.observe(each, "latency", 12, "ms", method="A load test. " * 9).id for each in measured]
    thread = admin.post(HANDOFF, cites=cites)
    admin.change_apparatus(changing, certified_version="2")
    found = admin.resume(thread)
    assert (found.evidence[0].id, found.evidence[0].standing) == (cites[-1], "invalidated")
    dropped = 20 - len(found.evidence)
    assert f"{dropped} citations ({dropped} certified): ask for `full`." in found.omitted
    assert [each.id for each in admin.resume(thread, full=True).evidence] == cites


def test_a_long_method_is_cut_before_any_citation_is_left_out(lite):
    admin, method = lite.admin, "A load test. " * 150
    service = admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="1")
    cites = [admin.observe(service, "latency", 12, "ms", method=method).id for _ in range(5)]
    thread = admin.post(HANDOFF, cites=cites)
    found = admin.resume(thread)
    assert ([each.id for each in found.evidence], HANDOFF in found.source_text) == (cites, True)
    assert found.omitted == ["The end of the texts in `evidence`: ask for `full`."]
    assert admin.resume(thread, full=True).evidence[0].measurement.method == method.strip()


def test_a_superseded_handoff_says_so_first_and_points_to_the_newest(lite):
    ada = lite.join("ada")
    digest = ada.publish(artifact()).sha256
    old = ada.post(HANDOFF, artifact=digest)
    between = ada.post(HANDOFF, supersedes=old)
    newest = ada.post(HANDOFF, supersedes=between)
    for path in (f"threads/{old.id}", f"artifacts/{digest}"):
        answer = lite.http().get(f"/api/{path}/resume")
        assert answer.text.startswith(f'{{"superseded_by":"{between.id}","warnings":["SUPERSEDED')
        assert answer.json()["next_actions"] == [f"Resume {newest.id} instead."]


@pytest.mark.parametrize("filler", ["word ", "账", "😀", "\x1b", "x\n"])
def test_a_long_handoff_stays_under_8_kb_and_says_what_it_left_out(lite, filler):
    long = filler * (1900 // len(filler))
    ada = lite.join("ada")
    sections = [{"heading": heading, "body": long * 5} for heading in ("Goal", "Progress", "Blockers", "Next")]
    digest = ada.publish(artifact(sections=sections)).sha256
    thread = ada.post(HANDOFF, title="😀" * 160, artifact=digest)
    for number in range(5):
        ada.reply(thread, ONWARD.replace("2 attempts", f"{number + 3} attempts").replace("9d0e7aa", f"{number}d0e7aa"))
    ada.close_thread(thread, note=long)

    for path in (f"threads/{thread.id}", f"artifacts/{digest}"):
        answer = lite.http().get(f"/api/{path}/resume")
        assert len(answer.content) < 8000
        was_cut = "…" in answer.text
        assert any("`full`" in each for each in answer.json()["omitted"]) == was_cut
    assert was_cut
    assert any("2 of the thread's replies" in each for each in ada.resume(thread).omitted)
    assert ada.resume(thread, full=True).status.note == long.strip()
    assert ada.resume(thread, full=True).source_text.split("\n").count(CLOSING) == 6
