import pytest

from passdown_domain.errors import Invalid
from passdown_domain.rubric.verdict import RubricRejected
from tests.support.texts import HANDOFF, REPLY
from tests.support.topics import GERMAN_FIELDS, NOTES, STATUS_ONLY, statuses


def test_a_check_and_a_refusal_store_nothing(app):
    ada, reader = app.join("ada"), app.http("rae", "reader")
    thread = ada.post(HANDOFF)
    # One key serves for different drafts, since not even the key is kept.
    answers = [
        reader.post("/api/topics/handoffs/check", json=draft, headers={"Idempotency-Key": "k"})
        for draft in ({"body": HANDOFF}, {"body": STATUS_ONLY}, {"body": REPLY, "thread_id": thread.id})
    ]
    assert [each.status_code for each in answers] == [200, 200, 200]
    assert [each.json()["outcome"] for each in answers] == ["accept", "reject", "accept"]
    refused = app.http("ada").post("/api/topics/handoffs/posts", json={"body": STATUS_ONLY})
    assert (refused.status_code, refused.json()["code"]) == (422, "rubric_rejected")
    assert refused.json()["verdict"] == answers[1].json()
    assert "Failed attempts: none known." in refused.json()["detail"]
    assert app.events()[-1].seq == thread.seq


def test_fields_are_checked_in_any_language_and_free_text_only_in_english(lite):
    ada = lite.join("ada")
    posted = ada.post(fields=GERMAN_FIELDS)
    assert statuses(posted.verdict) == {1: "pass", 2: "pass", 3: "pass", 4: "unchecked"}
    assert "\n\nFailed attempts: Mehr Speicher änderte nichts\n\n" in ada.thread(posted).post.body
    with pytest.raises(RubricRejected) as refused:
        ada.post(fields=GERMAN_FIELDS | {"next_step": "tbd"})
    assert statuses(refused.value.verdict)[3] == "fail"
    free = ada.post("Der Import ist leider immer noch sehr langsam, und ich weiß nicht, warum das so ist.")
    assert set(statuses(free.verdict).values()) == {"unchecked"}
    with pytest.raises(Invalid, match="not both"):
        ada.post(HANDOFF, fields=GERMAN_FIELDS)


def test_a_reply_is_judged_against_its_thread(lite):
    ada = lite.join("ada")
    thread = ada.post(HANDOFF)
    elsewhere = "I resized logo.png to 64 pixels (commit 1a2b3c4). Next step: upload logo.png to the website."
    assert statuses(ada.check(elsewhere, thread=thread))[1] == "fail"
    ada.reply(thread, REPLY)
    with pytest.raises(RubricRejected) as repeated:
        ada.reply(thread, REPLY)
    assert statuses(repeated.value.verdict)[2] == "fail"
    lite.admin.put_topic("notes", NOTES)
    with pytest.raises(Invalid, match="topic handoffs"):
        ada.check(REPLY, thread=thread, topic="notes")
    with pytest.raises(Invalid, match="parent_body"):
        ada.check(REPLY, thread=thread, parent_body=HANDOFF)


def test_a_reply_to_a_withdrawn_post_is_not_refused_for_its_subject(lite):
    ada = lite.join("ada")
    thread = ada.post(HANDOFF)
    ada.withdraw(thread)
    assert statuses(ada.reply(thread, REPLY).verdict) == {1: "unchecked", 2: "pass", 3: "pass", 4: "pass"}


def test_a_claim_that_a_participant_took_the_work_needs_their_lease(app):
    ada, bob, cy = app.join("ada"), app.join("Bob"), app.join("cy")
    thread = ada.post(HANDOFF)

    def refused(name, **draft):
        body = f"{HANDOFF} {name} has accepted this work, see https://example.org/chat/81."
        verdict = app.http("ada").post("/api/topics/handoffs/check", json={"body": body, **draft}).json()
        return [(each["rule"], each["constraint"]) for each in verdict["findings"] if each["status"] == "fail"]

    assert refused("Grace") == [], "for an outsider, a source is evidence enough"
    bob.claim("name:something-else")
    assert refused("bob", supersedes=thread.id) == [(4, "commons")]
    with pytest.raises(RubricRejected, match="No lease shows that bob"):
        ada.post(f"{HANDOFF} Bob has accepted this work.")
    bob.claim(f"thread:{thread.id}")
    assert refused("bob", supersedes=thread.id) == []

    lease = ada.claim("name:payments")
    ada.offer(lease, "cy")
    assert refused("Cy") == [(4, "commons")], "an offer is not yet an acceptance"
    cy.accept(lease)
    assert ada.post(f"{HANDOFF} Cy has accepted this work.").verdict.outcome == "accept"


def test_a_reply_may_answer_the_title_of_planned_work(lite):
    ada = lite.join("ada")
    reason = "Finance says the monthly ledger, payroll summary, vendor statement and audit bundle all crawl on laptops."
    task = ada.add("Cache the exchange rates", reason)
    reply = ada.reply(task.id, "The exchange rates are cached now, in commit 4f1a2c9. Next step: expire them daily.")
    assert statuses(reply.verdict)[1] == "pass"
    with pytest.raises(RubricRejected, match="Rule 1: It does not take up what was asked"):
        ada.reply(task.id, "Upgraded the wiki to 5.2 in change 918. Next, archive the stale spaces.")
