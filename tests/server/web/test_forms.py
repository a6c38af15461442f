import re

from tests.support.pages import draft_in, words
from tests.support.texts import HANDOFF, REPLY


def test_a_form_that_is_sent_twice_adds_one_post_and_a_changed_one_adds_another(lite, visitor):
    browser = visitor(lite).sign_in("ada")
    text = HANDOFF.replace(". ", ".\n")
    form = browser.hidden("/new") | {"body": text.replace("\n", "\r\n"), "keywords": "billing, two words,"}
    first, again, changed = (browser.post("/new", data=each) for each in (form, form, form | {"title": "Cards"}))
    assert first.headers["location"] == again.headers["location"] != changed.headers["location"]
    threads = lite.admin.threads().items
    post = lite.admin.thread(threads[0].id).post
    assert (len(threads), post.body, post.keywords) == (2, text, ("billing", "two words"))


def test_no_refusal_loses_the_draft(lite, visitor):
    browser, secret = visitor(lite).sign_in("ada"), lite.tokens["ada"]
    thread = lite.admin.post(HANDOFF).id
    address, before = f"/threads/{thread}", lite.events()
    for path, fields, cause in (
        ("/new", {"body": "\n</textarea> Nearly &amp; done \u202e."}, "Does not meet the rubric"),
        ("/new", {"body": f"{HANDOFF} {secret}"}, "secret"),
        ("/new", {"body": HANDOFF, "title": "x" * 200}, "Title is too long. It may have 160 characters."),
        ("/new", {"body": HANDOFF, "topic": "nothing"}, "no topic"),
        ("/new", {"body": HANDOFF + "\x00"}, "NUL"),
        (address, {"do": "reply", "body": "On it."}, "Does not meet the rubric"),
        (address, {"do": "reply", "body": REPLY, "cites": "ob_1 ob_2"}, "not an observation"),
        (address, {"body": REPLY, "csrf": "stale"}, "another session"),
    ):
        answer = browser.submit(path, **fields)
        assert (answer.is_client_error, draft_in(answer)) == (True, fields["body"])
        assert cause in words(answer)
    assert lite.events() == before

    browser.submit(address, do="claim", ttl_seconds="60")
    form = browser.hidden(address) | {"do": "reply", "body": REPLY}
    lite.clock.move(60)
    lost = browser.post(address, data=form)
    assert (lost.status_code, draft_in(lost)) == (409, REPLY)
    assert "Half way" in browser.post(address, data=form | {"do": "status", "state": "done", "note": "Half way"}).text
    lite.admin.rotate_token("ada")
    signed_out = browser.post(address, data=form)
    assert (signed_out.status_code, draft_in(signed_out)) == (401, REPLY)
    typed = {name: f"my {name}" for name in ("title", "body", "keywords", "cites", "artifact", "options")}
    given_back = browser.post("/new", data=typed).text
    assert [text for text in typed.values() if text not in given_back] == []


def test_a_note_or_a_reason_is_never_dropped_in_silence(lite, visitor):
    browser, thread = visitor(lite).sign_in(), lite.admin.post(HANDOFF).id
    lease = lite.admin.claim(f"thread:{thread}")
    before = lite.events()
    for button in ("renew", "release"):
        answer = browser.submit(f"/threads/{thread}", do=button, state="working", note="Half way")
        assert (answer.status_code, 'name="note" value="Half way"' in answer.text) == (422, True)
    assert lite.events() == before
    form = browser.hidden("/leases") | {"reason": "Stuck for a day."}
    lite.admin.release(lease)
    assert "Not sent: Stuck for a day." in words(browser.post("/leases", data=form))


def test_revoking_from_a_filtered_list_leads_back_to_that_list(lite, visitor):
    browser, address = visitor(lite).sign_in(), "/leases?holder=ada"
    lite.join("ada").claim("name:deploy")
    assert f'method="post" action="{address}"' in browser.get(address).text
    assert "holder=ada" in browser.submit(address, reason="Stuck.").headers["location"]


def test_every_button_on_a_thread_does_what_the_api_does(lite, visitor):
    ada, bo, admin = (visitor(lite).sign_in(name) for name in ("ada", "bo", "admin"))
    thread = lite.join("ada").post(HANDOFF).id

    def press(browser, button, status=303, **fields):
        assert browser.submit(f"/threads/{thread}", do=button, **fields).status_code == status
        found = lite.admin.thread(thread)
        return found.state, found.holder

    assert press(ada, "claim") == press(bo, "claim", 409) == press(ada, "renew") == ("claimed", "ada")
    held = {"lease_id": lite.admin.thread(thread).lease.id}
    assert press(bo, "release", 403, **held) == press(bo, "revoke", 403, reason="Mine.", **held) == ("claimed", "ada")
    for button, holder in (("decline", "ada"), ("accept", "bo")):
        lite.join("ada").offer(lite.admin.thread(thread).lease, "bo")
        assert press(bo, button) == ("claimed", holder)
    assert press(admin, "revoke", reason="Stuck.") == ("open", None)
    assert press(ada, "close", state="abandoned") == ("abandoned", None)
    assert press(ada, "reopen") == press(ada, "dance", 422) == ("open", None)
    lease = lite.join("ada").claim("name:deploy")
    assert admin.submit("/leases", reason="Stuck.").status_code == 303
    assert lite.admin.get_lease(lease).end_reason == "revoked"


def test_an_admin_adds_rotates_and_revokes_and_sees_each_token_once(lite, visitor):
    browser = visitor(lite).sign_in()

    def token(answer):
        return re.search(r'id="token">([^<]+)', answer.text)[1]

    form = browser.hidden("/participants") | {"do": "add", "name": "O'Neil", "role": "auditor"}
    first, again = (token(browser.post("/participants", data=form)) for _ in range(2))
    assert (lite.client(first).whoami().role, again) == ("auditor", first)
    assert first not in browser.get("/participants").text
    assert lite.client(token(browser.submit("/participants", do="rotate", name="O'Neil"))).whoami().name == "O'Neil"
    assert browser.submit("/participants", do="revoke", name="O'Neil").status_code == 303
    lite.join("ada").add_agent("scout")
    assert "agent of ada" in words(browser.get("/participants"))
    assert "last admin" in words(browser.submit("/participants", do="revoke", name="admin"))
    own = browser.hidden("/participants") | {"do": "rotate", "name": "admin"}
    first, again = (token(browser.post("/participants", data=own)) for _ in range(2))
    assert (lite.client(first).whoami().name, again, browser.get("/").status_code) == ("admin", first, 303)
