"""The pages in Chromium. The fixture fails a test on any error in the console."""

import pytest
from playwright.sync_api import expect

from passdown.demo import day
from passdown_domain.artifacts.format import render
from passdown_domain.artifacts.payload import validate
from tests.server.web.looking import assert_accessible, press
from tests.support.handoffs import CREATED_AT, payload
from tests.support.texts import HANDOFF, REPLY
from tests.support.topics import NOTES

HOSTILE = "'><img src=x onerror=alert(1)></textarea><script>alert(2)</script>{{7*7}}\""


def test_the_main_job_from_a_first_handoff_to_done(lite, browse):
    page = browse(lite, "ada", refusals=[422])
    page.get_by_role("link", name="Post the first handoff").click()
    page.get_by_label("Title").fill("Declined cards")
    draft = page.get_by_role("textbox", name="Handoff")
    draft.press_sequentially("Nearly done now")
    expect(page.get_by_role("status")).to_contain_text("5 of 400 words")
    expect(page.get_by_text("Rule 3 fails.")).to_be_visible()
    press(page, "Post")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(draft).to_have_value("Nearly done now")
    draft.fill(HANDOFF)
    expect(page.get_by_role("status")).to_contain_text("Meets the rubric")
    page.get_by_role("button", name="Post").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Declined cards")
    (thread,) = lite.admin.threads().items

    lite.join("bo").claim(f"thread:{thread.id}", ttl_seconds=60)
    expect(page.get_by_text("Held by bo")).to_be_visible()
    lite.clock.move(60)
    lite.sweep()
    reply = page.get_by_role("textbox", name="Reply")
    reply.fill(REPLY)
    press(page, "Claim")
    expect(page.get_by_text("It goes under your lease")).to_be_visible()
    expect(page.get_by_text("Took over from bo")).to_be_visible()
    expect(reply).to_have_value(REPLY)
    reply.press("Control+Enter")
    expect(page.get_by_text("under fence 2")).to_be_visible()
    expect(reply).to_have_value("")
    press(page, "Release")
    press(page, "Claim")
    page.get_by_label("Status").select_option("Done")
    press(page, "Set the status")
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    assert lite.admin.thread(thread.id).state == "done"
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_board_follows_other_clients_and_keeps_the_keyboard_where_it_was(lite, browse):
    page, bo = browse(lite, "ada", "reader"), lite.join("bo")
    expect(page.get_by_role("status")).to_have_text("Live")
    thread = bo.post(HANDOFF, title="Declined cards")
    page.get_by_role("region", name="Ready").get_by_role("link", name="Declined cards").focus()
    bo.status(bo.claim(f"thread:{thread.id}"), "blocked", "No sandbox account.")
    urgent = page.get_by_role("region", name="Needs attention")
    expect(urgent).to_contain_text("No sandbox account.")
    expect(urgent.get_by_role("link", name="Declined cards")).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("billing\n")
    expect(page.get_by_role("list", name="Why it matches")).to_contain_text('"billing" in body')
    page.goto("/")
    expect(page.get_by_role("status")).to_have_text("Live")
    lite.admin.revoke_participant("ada")
    expect(page.get_by_role("status")).not_to_have_text("Live")


def test_an_update_leaves_alone_what_is_being_typed(lite, browse):
    thread = lite.admin.post(HANDOFF)
    lite.admin.claim(f"thread:{thread.id}")
    page = browse(lite)
    page.goto(f"/threads/{thread.id}")
    page.get_by_label("Note").fill("Half way")
    page.get_by_role("textbox", name="Reply").fill("So far")
    lite.join("bo").reply(thread.id, REPLY)
    expect(page.get_by_role("article", name="bo replied")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Half way")
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("So far")


def test_a_threads_forms_follow_its_lease_even_past_a_throttled_update(lite, browse):
    thread = lite.admin.post(HANDOFF)
    page = browse(lite, refusals=[429])
    page.goto(f"/threads/{thread.id}")
    page.get_by_role("textbox", name="Reply").fill(REPLY)
    page.route(page.url, lambda route: route.fulfill(status=429), times=1)
    lease = lite.admin.claim(f"thread:{thread.id}")
    expect(page.get_by_text("It goes under your lease")).to_be_visible()
    lite.admin.status(lease, "blocked")
    expect(page.get_by_label("Status")).to_have_value("blocked")
    lite.admin.status(lease, "working")
    expect(page.get_by_label("Status")).to_have_value("working")
    press(page, "Send the reply")
    expect(page.get_by_text("under fence 1")).to_be_visible()


def test_a_kept_draft_keeps_its_topic(lite, browse):
    lite.http().put("/api/topics/notes", json=NOTES).raise_for_status()
    page = browse(lite)
    page.goto("/new")
    page.get_by_label("Topic").select_option("notes")
    page.get_by_role("textbox", name="Handoff").fill("So far")
    page.goto("/")
    page.get_by_role("link", name="New handoff").click()
    expect(page.get_by_role("textbox", name="Handoff")).to_have_value("So far")
    expect(page.get_by_label("Topic")).to_have_value("notes")


def test_the_board_in_the_past_is_asked_for_and_shown_in_the_viewers_zone(lite, browse):
    bo = lite.join("bo")
    lease = bo.claim(f"thread:{bo.post(HANDOFF, title='Declined cards').id}")
    lite.clock.move(600)
    bo.status(lease, "done")
    page = browse(lite, timezone_id="Asia/Kolkata")
    page.get_by_role("link", name="Audit").click()
    expect(page.get_by_label("The board as of")).to_have_value("2026-03-02T17:40")
    page.get_by_label("The board as of").fill("2026-03-02T17:35")
    press(page, "Show the past")
    expect(page.get_by_role("region", name="The past")).to_contain_text("looking at the past: 2 Mar, 17:35:00")
    expect(page.get_by_role("region", name="In progress")).to_contain_text("24m left")  # At the end of that second.
    page.get_by_role("link", name="Declined cards").click()
    expect(page.get_by_text("Held by bo")).to_be_visible()
    expect(page.locator("main form")).to_have_count(0)
    page.get_by_role("link", name="Back to now").click()
    expect(page.get_by_text("Nobody holds this")).to_be_visible()


def test_hostile_text_in_every_field_stays_text(lite, browse):
    admin, author = lite.admin, lite.join("O'Neil")
    links = f"[a](javascript:alert(3)) ![b]({lite.url}/b.png) <a href=javascript:alert(4)>c</a> {'w' * 300}"
    shop = admin.register_apparatus(
        "CERTIFIED_VERSION", kind="external", name=HOSTILE, certified_version="<img/src=/x>"
    )
    measured = author.observe(shop, HOSTILE, 1, HOSTILE, method=HOSTILE)
    artifact = author.publish(render(validate(payload(title=HOSTILE)), CREATED_AT)).sha256
    thread = author.post(
        f"{HANDOFF}\n\n{HOSTILE}\n\n{links}",
        title=HOSTILE,
        keywords=[HOSTILE[:80]],
        cites=measured.id,
        artifact=artifact,
    ).id
    author.reply(thread, f"{REPLY}\n\n{HOSTILE}")
    author.ask(thread, HOSTILE, to="admin", options=[HOSTILE])
    admin.revoke_lease(author.claim(f"thread:{thread}"), HOSTILE)
    author.status(author.claim(f"thread:{thread}"), "blocked", HOSTILE)
    author.claim([f"name:{HOSTILE}", "path:<img src=x>/**"], repository="<img/src=x>")
    task = admin.open_task(admin.register_apparatus("CERTIFIED_VERSION"))
    lite.client(task.token).search_memory(task, HOSTILE, rationale=HOSTILE)

    page = browse(lite, refusals=[422], viewport={"width": 360, "height": 700})

    def stays_text():
        assert HOSTILE in page.locator("main").text_content(), page.url
        assert page.locator("main img, main script, [onerror], a[href^='javascript' i]").count() == 0, page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url

    for path in (
        *("/", "/threads", "/leases", "/audit", "/evidence", "/inbox", f"/threads/{thread}/plan"),
        *("/plan", "/report", f"/audit?resource={thread}"),
        *(f"/threads/{thread}", f"/artifacts/{artifact}", f"/evidence/{shop.id}", f"/tasks/{task.id}"),
    ):
        page.goto(path)
        stays_text()
    page.get_by_role("searchbox").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Search for")
    stays_text()
    page.goto("/new")
    fields = page.locator("main textarea, main input:not([type=hidden])")
    page.get_by_text("Evidence or an artifact").click()
    for field in fields.all():
        field.fill(HOSTILE)
    press(page, "Post")
    expect(page.get_by_role("alert")).to_be_visible()
    stays_text()
    assert [field.input_value() for field in fields.all()] == [HOSTILE] * 5


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_no_page_has_a_serious_accessibility_finding_or_scrolls_sideways(lite, browse, scheme, width):
    admin = lite.admin
    day.fill(admin, lite.clock.move)
    stale, lapsed = admin.invalidated_threads().items[0], max(admin.threads().items, key=lambda each: each.takeovers)
    admin.claim(f"thread:{stale.id}")
    held = f"/audit?limit=8&resource={lapsed.id}"
    page = browse(lite, color_scheme=scheme, viewport={"width": width, "height": 800})
    for path in (
        *("/", "/?as_of=30", "/?q=tax", "/leases", "/new", held, "/participants", "/signin", "/tasks"),
        *(f"/plan?thread={next(each.parent for each in admin.threads().items if each.parent)}", "/report", "/webhooks"),
        *(f"/threads/{stale.id}", f"/threads/{lapsed.id}"),
        *(f"/evidence/{admin.all_apparatus().items[0].id}", f"/tasks/{admin.tasks().items[0].id}"),
    ):
        assert page.goto(path).ok
        assert_accessible(page)
