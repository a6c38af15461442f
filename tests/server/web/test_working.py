"""Working on threads in Chromium. The tests share one server, and each has threads and participants of its own."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.web.looking import assert_accessible, press
from tests.support.servers import App, Clock
from tests.support.texts import HANDOFF, REPLY

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with App(f"sqlite:///{tmp_path_factory.mktemp('data') / 'db'}", Clock()) as started:
        yield started


def opened(page, thread):
    page.goto(f"/threads/{thread.id}")
    expect(page.locator("[data-connection]")).to_have_text("Live")
    return page


def unfold(scope, summary):
    scope.get_by_text(f"{summary}…").click()


def test_a_link_from_chat_leads_through_signing_in_to_its_question_however_old(server, browse):
    lead, agent = server.join("lead"), server.join("agent")
    thread = lead.post(HANDOFF, title="Refunds")
    question = agent.ask(thread, "Which currency?", options=["Euros", "The order's"])
    for number in range(50):
        agent.comment(thread, f"Note {number}")
    page = browse(server, "lead", **PHONE)
    page.goto("about:blank")  # The board may still be opening its feed, which would then be refused.
    page.context.clear_cookies()
    page.goto(f"/threads/{thread.id}#{question.id}")
    page.get_by_label("Token").fill(server.tokens["lead"])
    page.get_by_role("button", name="Sign in").tap()
    expect(page.get_by_role("article", name="agent asked")).to_be_focused()
    option = page.get_by_role("button", name="The order's")
    expect(option).to_be_in_viewport(ratio=1)
    option.tap()
    expect(page.get_by_role("article", name="lead answered")).to_be_in_viewport()
    assert agent.question(question).answer.body == "The order's"


def test_the_inbox_counts_what_waits_and_no_button_slides_under_a_finger(server, browse):
    ada, bo = server.join("ada"), server.join("bo")
    thread, reviewed, offered = (ada.post(HANDOFF, title=title) for title in ("Tax", "Carts", "Invoices"))
    first, second = (bo.ask(thread, text, options=["Yes", "No"]) for text in ("Round up?", "Per line?"))
    bo.ask(thread, "Whose is it?", to="admin")
    bo.submit(bo.claim(f"thread:{reviewed.id}"))
    page = browse(server, "ada", **PHONE)
    page.get_by_role("link", name="Inbox 3").tap()
    bo.offer(bo.claim(f"thread:{offered.id}"), "ada")
    bo.comment(thread, "@ada see the ledger")
    expect(page.get_by_role("link", name="Inbox 5")).to_be_visible()
    expect(page.get_by_role("region", name="Unread")).to_contain_text("bo mentioned ada on Tax.")
    expect(page.get_by_role("region", name="Open for anyone")).to_contain_text("Whose is it?")
    assert_accessible(page)

    rows = page.get_by_role("region", name="Waiting for you").get_by_role("listitem")
    server.admin.answer(first, "No")
    expect(rows.first).to_contain_text(re.compile(r"Round up\?.*no longer waits", re.S))
    expect(rows.first.get_by_role("button", name="Yes")).to_be_disabled()
    rows.nth(1).get_by_role("button", name="Yes").tap()
    expect(rows).to_have_count(2)
    press(page, "Accept the offer")
    press(page, "Mark these 2 as read")
    expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()
    assert (bo.question(second).answer.body, ada.thread(offered.id).holder) == ("Yes", "ada")
    page.get_by_role("link", name="Read and decide").tap()
    press(page, "Approve")
    expect(page.get_by_role("link", name="Inbox", exact=True)).to_be_visible()
    assert ada.thread(reviewed.id).state == "done"


def test_work_goes_from_a_question_through_review_to_reopening_on_one_timeline(server, browse):
    cy, di = server.join("cy"), server.join("di")
    thread = cy.post(HANDOFF, title="Exports")
    page = opened(browse(server, "cy", refusals=[422]), thread)
    page.get_by_role("radio", name="Question").check()
    page.get_by_role("textbox", name="Question").fill("Is **CSV** enough for users/__init__.py?")
    page.get_by_text("Preview").click()
    expect(page.locator(".preview strong")).to_have_text("CSV")
    page.get_by_label("Options").fill("Yes, it is\nNo")
    page.get_by_role("combobox", name="Ask").fill("di")
    press(page, "Claim")
    expect(page.get_by_role("region", name="Its holder")).to_be_focused()
    press(page, "Send the question")
    expect(page.get_by_role("article", name="cy asked, for di")).to_contain_text("users/__init__.py")
    (question,) = di.questions(to="di").items
    assert question.options == ("Yes, it is", "No")
    page.get_by_label("Another answer").fill("Both")
    press(page, "Send the answer")
    page.get_by_role("radio", name="Comment").check()
    page.get_by_role("textbox", name="Comment").fill("@nobody look")
    press(page, "Send the comment")
    expect(page.get_by_role("alert")).to_contain_text("@nobody tells nobody")
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("")
    unfold(page, "Offer to someone")
    page.get_by_label("Offer to", exact=True).fill("di")
    press(page, "Offer the lease")
    expect(page.get_by_text("offered to di")).to_be_visible()

    lease = di.accept(cy.thread(thread.id).lease)
    for state, note in (("blocked", "No account."), ("working", "Got one.")):
        di.status(lease, state, note)
    run = di.record_run("pytest exports", 0, started_at=server.clock.now, duration_seconds=1)
    di.submit(lease, cites=run.id)
    expect(page.get_by_role("article", name="di submitted")).to_contain_text("pytest exports")
    assert_accessible(page)
    opened(page, thread)
    press(page, "Request changes")
    expect(page.get_by_role("alert")).to_have_text("The text is empty. Say what is to change.")
    page.get_by_label("Your review").fill("Zero fails.")
    press(page, "Request changes")
    press(page, "Claim")
    unfold(page, "Submit for review")
    page.get_by_label("What to look at").fill("Mended.")
    press(page, "Submit")
    expect(page.get_by_role("article", name="cy submitted")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    di.approve(thread.id)
    page.get_by_label("Why reopen").fill("It came back.")
    press(page, "Reopen")
    told = (
        *("cy posted", "cy asked", "cy answered.*Both", "cy commented", "di reported blocked.*No account"),
        *("di reported working.*Got one", "di submitted", "cy requested changes.*Zero fails", "cy submitted.*Mended"),
        *("di approved", "cy reopened it.*It came back"),
    )
    expect(page.get_by_role("article")).to_have_text([re.compile(each.replace(" ", r"\s+"), re.S) for each in told])


def test_a_lost_lease_is_announced_and_its_reply_is_refused_until_sent_anyway(server, browse):
    eve, fay = server.join("eve"), server.join("fay")
    thread = eve.post(HANDOFF, title="Retries")
    eve.claim(f"thread:{thread.id}", ttl_seconds=60)
    page = opened(browse(server, "eve", refusals=[409], timezone_id="Asia/Kolkata"), thread)
    page.get_by_role("textbox", name="Reply").fill(REPLY)
    page.get_by_label("Note").fill("Half way")
    server.clock.move(60)
    fay.claim(f"thread:{thread.id}")
    expect(page.get_by_text("Held by fay")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Half way")
    expect(page.get_by_role("alert")).to_contain_text(["has changed since you began", "Your lease has ended"])
    press(page, "Send the reply")
    expect(page.get_by_role("alert")).to_contain_text("eve's lease on Retries ended at 2 Mar, 17:31:00")
    assert eve.thread(thread.id).reply_count == 0
    press(page, "Send it anyway")
    expect(page.get_by_role("article", name="eve replied")).to_be_focused()
    assert [(each.body, each.fence) for each in eve.thread(thread.id).replies.items] == [(REPLY, None)]


def test_a_correction_starts_from_the_old_text_is_confirmed_and_haunts_no_other_draft(server, browse):
    gus = server.join("gus")
    thread = gus.post(HANDOFF, title="Ledgr", keywords=["billing"])
    page = opened(browse(server, "gus", **PHONE), thread)
    page.get_by_role("link", name="Correct").click()
    expect(page.get_by_role("textbox", name="Handoff")).to_have_value(HANDOFF)
    page.get_by_label("Title").fill("Ledger")
    page.get_by_label("Keywords").fill("")

    page.goto("/new")
    expect(page.get_by_label("Title")).to_have_value("")
    page.get_by_role("textbox", name="Handoff").fill("Nearly done now")
    expect(page.get_by_text("Does not meet the rubric")).to_be_in_viewport()
    page.get_by_role("textbox", name="Handoff").fill(HANDOFF)
    page.get_by_label("Title").press("Enter")
    page.get_by_label("Title").fill("Unrelated")
    press(page, "Post")
    expect(page.get_by_role("heading", level=1)).to_have_text("Unrelated")

    page.goto(f"/new?supersedes={thread.id}")
    press(page, "Post the correction")
    assert gus.thread(thread.id).state == "open"
    page.get_by_label("Retire the earlier thread").check()
    press(page, "Post the correction")
    expect(page.get_by_text("replaces Ledgr")).to_be_visible()
    found = [(each.title, each.state, each.keywords) for each in gus.threads(author="gus").items]
    assert found == [("Ledgr", "superseded", ("billing",)), ("Unrelated", "open", ()), ("Ledger", "open", ())]

    unfold(page, "Withdraw")
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    press(page, "Withdraw the text")
    expect(page.get_by_text("This text was withdrawn.")).to_be_visible()


def test_a_plan_is_changed_by_titles_and_leaves_alone_what_another_changed_meanwhile(server, browse):
    hal = server.join("hal")
    thread, before, whole = (hal.post(HANDOFF, title=title) for title in ("Ship", "Build", "Launch"))
    page = opened(browse(server, "hal", refusals=[409], timezone_id="Asia/Kolkata"), thread)
    page.get_by_role("link", name="Change the plan").click()
    hal.plan(thread.id, priority=0)
    page.get_by_label("Part of").fill(f"{server.url}/threads/{whole.id}#post")
    page.get_by_label("After").fill(page.locator("option[value^=Build]").get_attribute("value"))
    page.get_by_label("Not before").fill("2026-04-01T09:30")
    page.get_by_label("Paths").fill("src/*.{ts,tsx}\n\nmy docs/**")
    press(page, "Save the plan")
    expect(page.get_by_role("region", name="Plan")).to_contain_text("Waits on Build")
    now = hal.thread(thread.id)
    assert (now.priority, now.parent, now.after) == (0, whole.id, (before.id,))
    assert (now.not_before.isoformat(), now.paths) == ("2026-04-01T04:00:00+00:00", ("src/*.{ts,tsx}", "my docs/**"))

    page.get_by_role("link", name="Change the plan").click()
    assert_accessible(page)
    page.get_by_label("Part of").fill("")
    page.get_by_label("No longer after").select_option("Build")
    press(page, "Save the plan")
    expect(page.get_by_role("heading", name="Plan")).to_be_focused()
    later = hal.thread(thread.id)
    assert (later.parent, later.after, later.not_before, later.paths) == (None, (), now.not_before, now.paths)
