"""What a thread's page, the inbox and a refusal say, as HTML."""

import re
from typing import get_args

from passdown.server.web.threads.buttons import BUTTONS
from passdown_domain.threads.actions import Action
from tests.support.pages import draft_in, words
from tests.support.texts import HANDOFF


def alert_in(answer):
    return re.search(r'(?s)role="alert".*?<p>(.*?)</p>', answer.text)[1]


def test_every_action_of_the_domain_has_a_button_or_a_page():
    assert {*BUTTONS, "plan", "supersede"} == set(get_args(Action))


def test_the_count_is_of_open_requests_and_unread_news(app):
    ada, bo = app.join("ada"), app.join("bo")
    thread = ada.post(HANDOFF).id

    def count():
        return re.search(r'id="tally"[^>]*>([^<]*)', app.http("ada").get("/inbox").text)[1]

    question, lease = bo.ask(thread, "Which?"), bo.claim([f"thread:{thread}", "name:deploy"], ttl_seconds=60)
    for _ in range(2):
        bo.offer(lease, "ada")
    bo.offer(bo.claim("name:<staging>", ttl_seconds=60), "ada")
    last = bo.comment(thread, "So far, so good.")
    assert count() == "4"
    ada.ack(last.seq)
    assert count() == "3"
    assert "bo offered ada the lease on a name. name:<staging>" in words(app.http("ada").get("/inbox"))
    app.clock.move(60)
    assert count() == "1"
    bo.withdraw(question.id)
    assert count() == ""


def test_a_refusal_has_titles_times_and_plain_words(lite, visitor):
    browser, bo = visitor(lite).sign_in("ada"), lite.join("bo")
    thread = bo.post(HANDOFF, title="<Tax>").id
    address = f"/threads/{thread}"
    bo.claim(f"thread:{thread}")
    assert alert_in(browser.submit(address, do="claim")).startswith(
        f'bo holds <a href="{address}"><bdi>&lt;Tax&gt;</bdi></a> until <time datetime="2026-03-02T12:30:00.000Z"'
    )
    assert "passdown " not in alert_in(browser.submit(address, do="claim"))
    for fields, said in (
        ({"do": "claim", "ttl_seconds": "soon"}, "The length must be a number."),
        ({"do": "claim", "ttl_seconds": "0"}, "The length must be at least 1."),
        ({"do": "comment", "body": "x " * 4001}, "The text is too long. It may have 8000 characters."),
        ({"do": "ask", "body": "Which?", "options": "a\n" * 11}, "Options has too many entries. It may have 10."),
        ({"do": "offer"}, "The name must be filled in."),
    ):
        assert alert_in(browser.submit(address, **fields)).partition("<br>")[0] == said


def test_withdrawn_text_is_marked_wherever_an_auditor_meets_it(lite):
    admin, auditor = lite.admin, lite.http("eve", "auditor")
    shop = admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    measured = admin.observe(shop, "size", 1, "furlongs", method="a ruler")
    before = admin.post(HANDOFF)
    reviewed, bo = admin.add("Refunds"), lite.join("bo")
    submission = bo.submit(bo.claim(f"thread:{reviewed.id}"), "Ngorongoro").conversation.submission
    admin.approve(submission)
    bo.withdraw(submission.id)
    thread = admin.post(HANDOFF, cites=measured.id, after=[before.id, reviewed.id]).id
    closed = admin.close_thread(before.id, note="Zanzibar")
    lease = admin.status(admin.claim(f"thread:{thread}"), "blocked", "Kilimanjaro")
    revoked = admin.revoke_lease(lease, "Serengeti")
    for each in (measured, closed, lease, revoked):
        lite.http().post(f"/api/events/{each.seq}/withdraw", json={}).raise_for_status()
    page = words(auditor.get(f"/threads/{thread}"))
    for text in ("furlongs", "Zanzibar", "Serengeti", "Ngorongoro"):
        assert page.count(f"{text} Withdrawn") == page.count(text) == 1, text
    assert page.count("Withdrawn Kilimanjaro") == page.count("Kilimanjaro") == 2


def test_a_thread_is_found_by_its_id_its_address_and_its_author(app):
    quinn = app.join("Quinn")
    first, second = (quinn.post(HANDOFF).id for _ in range(2))
    naming = app.admin.post(f"{HANDOFF} Quinn began this in {first}.").id

    def found(sought):
        return re.findall(r'class="title" href="/threads/(\w+)', app.http().get("/", params={"q": sought}).text)

    assert found(first)[:2] == [first, naming]
    assert found(f"{app.url}/threads/{second}#post")[0] == second
    assert found(" @quinn") == [naming, second, first]


def test_an_unknown_address_gives_a_browser_a_page(lite, visitor):
    browser, asks = visitor(lite), {"Accept": "text/html,*/*"}
    page = browser.get("/thread/th_1", headers=asks)
    assert (page.status_code, "There is no page at this address." in words(page)) == (404, True)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert browser.get("/api/nothing", headers=asks).json()["code"] == browser.get("/nothing").json()["code"]


def test_a_blocked_thread_can_be_closed_and_a_reopened_one_shows_only_why(lite, visitor):
    browser, bo = visitor(lite).sign_in("ada"), lite.join("bo")
    thread = lite.join("ada").post(HANDOFF).id
    address = f"/threads/{thread}"
    bo.release(bo.status(bo.claim(f"thread:{thread}"), "blocked", "No account."))
    assert "Close the thread" in words(browser.get(address))
    browser.submit(address, do="close", state="done", note="Not needed.")
    browser.submit(address, do="reopen", note="It is needed.")
    assert "Nobody holds this Reopened ada, 0s ago It is needed. For " in words(browser.get(address))


def test_a_plan_takes_a_whole_title_and_refuses_to_guess(lite, visitor):
    admin, page = lite.admin, visitor(lite).sign_in()
    thread, old, *_ = (admin.add(title).id for title in ("Ship", "Install the server", "Test", "Test"))
    install = admin.post(HANDOFF, title="Install the server", supersedes=old).id

    def after(typed):
        return page.submit(f"/threads/{thread}/plan", priority="2", add_after=typed)

    assert "After is not the whole title of a thread" in words(after("Install"))
    assert "After is the title of several threads" in words(after("Test"))
    assert (after("install the server").status_code, admin.thread(thread).after) == (303, (install,))


def test_a_corrected_title_does_not_leave_the_old_one_as_the_text(lite, visitor):
    page, address = visitor(lite).sign_in(), f"/new?supersedes={lite.admin.add('Print shelf labels').id}"
    page.submit(address, title="Print spine labels", body=draft_in(page.get(address)))
    assert lite.admin.thread(lite.admin.threads(state="open").items[0].id).post.body == "Print spine labels"


def test_a_run_is_chosen_and_logged_by_its_command(lite):
    admin, http = lite.admin, lite.http()
    thread = admin.add("Ship")
    run = admin.record_run("pytest tests/carts", 0, started_at=admin.claim("name:x").granted_at, duration_seconds=1)
    assert f'<option value="{run.id}">pytest tests/carts (passed, by admin)' in http.get(f"/threads/{thread.id}").text
    assert "observation.run admin pytest tests/carts" in words(http.get("/audit"))
