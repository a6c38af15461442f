import hashlib

import pytest

from passdown_domain.errors import Forbidden, Invalid, NotFound
from passdown_domain.rubric.judge import JUDGE_VERSION
from passdown_domain.rubric.verdict import FixtureRepost, RubricRejected
from tests.support.texts import HANDOFF
from tests.support.topics import NOTES, STATUS_ONLY, specification, statuses


def test_the_specifications_topic_is_served_back_unchanged_and_judges_its_examples(app):
    path, document, examples = specification()
    http = app.http()
    loaded = http.put("/api/topics/handoffs", content=path.read_bytes())
    assert loaded.status_code == 200
    assert loaded.json() == document | {"revision": 2, "seq": app.events()[-1].seq}
    assert http.get("/api/topics/handoffs").json() == loaded.json()
    assert http.get(document["policy"]["url"]).json()["version"] == document["policy"]["version"]
    for example, digest in examples:
        parent = {"parent_body": example["discussion"]["parent"]} if "discussion" in example else {}
        verdict = http.post("/api/topics/handoffs/check", json={"body": example["body"], **parent}).json()
        assert (verdict["outcome"], verdict["rules_sha256"]) == (example["expected_outcome"], digest)
        assert [finding["rule"] for finding in verdict["findings"] if finding["status"] != "unchecked"] == [1, 2, 3, 4]


def test_old_revisions_stay_readable_and_each_post_records_its_own(app):
    ada, admin = app.join("ada"), app.admin
    first = admin.put_topic("notes", NOTES | {"version": "draft"})
    before = ada.post(HANDOFF, topic="notes")
    second = admin.put_topic("notes", {"version": "draft", "rules": [{"id": 7, "clause": "Be brief."}]})
    after = ada.post(HANDOFF, topic="notes")

    assert [(each.revision, each.version) for each in (first, second)] == [(1, "draft"), (2, "draft")]
    assert (ada.topic("notes", revision=1), ada.topic("notes")) == (first, second)
    old, new = (ada.thread(each).post.judgement for each in (before, after))
    assert old.rules_sha256 == hashlib.sha256(b"1. Show what you measured.\n2. Blame no one.").hexdigest()
    assert new.rules_sha256 == hashlib.sha256(b"7. Be brief.").hexdigest()
    assert (old.topic_revision, new.topic_revision) == (1, 2)
    assert (old.judge, old.judge_version, old.outcome) == ("default", JUDGE_VERSION, "accept")
    assert ada.thread(before).post.verdict == before.verdict
    listed = [(each.topic, each.revision) for each in ada.each(ada.topics, limit=1)]
    assert listed == [("handoffs", 1), ("notes", 2), ("backlog", 0)]
    with pytest.raises(NotFound, match="no revision 3"):
        ada.topic("notes", revision=3)


def test_a_document_that_changes_nothing_makes_no_revision(lite):
    http = lite.http()
    made, replayed = (http.put("/api/topics/notes", json=NOTES, headers={"Idempotency-Key": "k"}) for _ in "12")
    again = http.put("/api/topics/notes", json=made.json())
    assert [each.status_code for each in (made, replayed, again)] == [201, 201, 200]
    assert made.json() == replayed.json() == again.json()
    assert lite.events()[-1].seq == made.json()["seq"]


def test_a_withdrawn_topic_is_hidden_but_still_judges_until_it_is_loaded_again(lite):
    ada, admin = lite.join("ada"), lite.admin
    admin.withdraw(admin.put_topic("notes", NOTES | {"tagline": "Private"}).seq)
    with pytest.raises(NotFound, match="withdrawn"):
        ada.topic("notes")
    assert ada.topics().items[1].tagline is None
    assert ada.check(STATUS_ONLY, topic="notes").outcome == "reject"
    assert admin.put_topic("notes", NOTES | {"tagline": "Private"}).revision == ada.topic("notes").revision == 2


def test_a_topic_needs_an_admin_and_a_document_that_can_be_applied(lite):
    with pytest.raises(Forbidden):
        lite.join("ada").put_topic("notes", NOTES)
    for name, document, field in [
        ("Notes", NOTES, "topic"),
        ("notes", NOTES | {"topic": "other"}, "topic"),
        ("notes", NOTES | {"enforcement": "sometimes"}, "enforcement"),
        ("notes", {"rules": [{"id": 1, "clause": "Rhyme.", "checks": ["rhyme"]}]}, "rules[0].checks"),
        ("notes", NOTES | {"calibration_examples": {"rules_sha256": "0" * 64}}, "calibration_examples.rules_sha256"),
    ]:
        with pytest.raises(Invalid) as refused:
            lite.admin.put_topic(name, document)
        assert refused.value.field == field
    with pytest.raises(NotFound, match="These exist: handoffs"):
        lite.admin.post(HANDOFF, topic="notes")


def test_an_advising_topic_publishes_a_rejected_text_but_not_a_long_one(lite):
    ada = lite.join("ada")
    lite.admin.put_topic("strict", NOTES)
    lite.admin.put_topic("notes", NOTES | {"enforcement": "advise", "constraints": {"max_words": 20}})
    with pytest.raises(RubricRejected):
        ada.post(STATUS_ONLY, topic="strict")
    posted = ada.post(STATUS_ONLY, topic="notes")
    assert statuses(posted.verdict) == {1: "fail", 2: "unchecked"}
    assert ada.thread(posted).post.judgement.outcome == "reject"
    with pytest.raises(RubricRejected, match=r"21 words.*artifact"):
        ada.post(STATUS_ONLY, title="One two three four", keywords=["five", "six"], topic="notes")


def test_a_topic_can_require_a_citation(lite):
    admin = lite.admin
    admin.put_topic("notes", NOTES | {"constraints": {"requires_citations": True, "citation_rule": 2}})
    with pytest.raises(RubricRejected) as refused:
        admin.post(HANDOFF, topic="notes")
    assert statuses(refused.value.verdict) == {1: "pass", 2: "fail"}
    with pytest.raises(Invalid, match="cites"):
        admin.check(HANDOFF, cites=["made-up"], topic="notes")
    assert admin.post(f"{HANDOFF} See https://example.org/402.", topic="notes").verdict.outcome == "accept"


def test_a_calibration_example_can_be_checked_but_not_published(lite):
    admin = lite.admin
    built_in = admin.topic().calibration_examples.passed[0].body
    _, document, [(post, _), (bad_post, _), (reply, _), _] = specification()
    admin.put_topic("handoffs", document)
    thread = admin.post(HANDOFF)
    requoted = post["body"].replace("“", '"').replace("”", '"')
    for body in (post["body"], requoted.upper(), requoted.replace(" ", " \r\n "), bad_post["body"], built_in):
        with pytest.raises(FixtureRepost):
            admin.post(body, title="My own")
    with pytest.raises(FixtureRepost):
        admin.reply(thread, reply["body"].lower())
    assert admin.check(requoted).outcome == "accept"
    assert lite.events()[-1].seq == thread.seq
