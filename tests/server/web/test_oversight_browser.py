"""The plan and the audit in Chromium, and the pages as they are deployed."""

from itertools import combinations
from types import SimpleNamespace

from playwright.sync_api import expect

from tests.journeys.test_deploy import proxy
from tests.support.postgres import free_port
from tests.support.servers import ForkedServer


def card(page, title):
    return page.locator(".canvas .piece").filter(has_text=title)


def add(page, title):
    expect(page.get_by_label("Add a piece")).to_be_focused()
    page.keyboard.type(f"{title}\n")
    expect(page.get_by_text(f"Added {title}.")).to_be_visible()


def overlap(a, b):
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in (("x", "width"), ("y", "height")))


def test_a_plan_is_typed_in_drawn_in_order_and_followed(lite, browse):
    page, bo = browse(lite, "ada"), lite.join("bo")
    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_label("Add a piece").focus()
    add(page, "Saved carts")
    page.get_by_role("link", name="Its plan").click()
    page.get_by_label("Add a piece").focus()
    for title in ("Store them", "Show them", "Expire them"):
        add(page, title)
    _, store, show, _ = (each.id for each in bo.threads().items)
    planned = bo.plan(show, add_after=store).seq
    bo.claim(f"thread:{store}")

    expect(card(page, "Store them")).to_contain_text("bo")
    expect(card(page, "Show them")).to_contain_text("Waiting")
    expect(card(page, "Expire them")).to_contain_text("Ready")
    expect(page.get_by_role("region", name="Its parts")).to_contain_text("Store them → Show them → Saved carts")
    expect(page.locator(".canvas .chain[d]")).to_have_count(2)
    boxes = page.locator(".canvas .piece").evaluate_all("(all) => all.map((it) => it.getBoundingClientRect().toJSON())")
    assert boxes[0]["right"] < boxes[1]["left"] < boxes[1]["right"] < boxes[3]["left"]
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))

    page.goto(page.url.partition("&")[0] + f"&as_of={planned}")
    expect(card(page, "Store them")).to_contain_text("Ready")
    expect(page.get_by_label("Add a piece")).to_have_count(0)


def test_an_auditor_finds_a_holder_and_moves_through_the_past_in_their_own_zone(lite, browse):
    bo = lite.join("bo")
    lite.clock.move(300.5)
    lease = bo.status(bo.claim("path:src/billing/**"), "working", "Half way.")
    lite.clock.move(300)
    bo.release(lease)
    page = browse(lite, "cy", "auditor", timezone_id="Asia/Kolkata")
    page.get_by_role("link", name="Audit").click()
    page.get_by_label("Who held").fill("src/billing/retry.py")
    page.get_by_label("When").fill("2026-03-02T17:35")
    page.get_by_role("button", name="Find the holder").click()
    answer = page.get_by_role("region", name="retry.py")
    expect(answer).to_contain_text("bo held it")
    expect(answer).to_contain_text("Half way.")

    answer.get_by_role("link", name="Board then").click()
    expect(page.get_by_role("region", name="Paths and names")).to_contain_text("src/billing/**")
    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_label("Go to").fill("2026-03-02T17:31")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="The past")).to_contain_text("2 Mar, 17:31:00")
    expect(page.get_by_role("heading", level=1)).to_have_text("Plan")
    page.get_by_role("searchbox").fill("billing")
    page.keyboard.press("Enter")
    expect(page.get_by_text("You have left the past")).to_be_visible()


def test_the_pages_work_on_two_nodes_behind_the_proxy_and_outlive_one(tmp_path, home, cluster, browse):
    port, database = free_port(), cluster.new_database()
    url = f"https://localhost:{port}"
    one, two = (ForkedServer(home, database, public_url=url) for _ in range(2))
    with one, two, proxy(tmp_path, port, (one, two)):
        # The certificate is from Caddy's own authority, which this browser does not know.
        page = browse(SimpleNamespace(url=url, http=one.http), "ada", ignore_https_errors=True)
        assert [(each["secure"], each["httpOnly"]) for each in page.context.cookies()] == [(True, True)]
        page.goto("/plan#piece")
        for title in ("Store carts", "Show carts"):
            add(page, title)
        store, show = (each.id for each in two.admin.threads().items)
        expect(page.get_by_role("status")).to_have_text("Live")
        one.admin.plan(show, add_after=store)
        expect(card(page, "Show carts")).to_contain_text("Waiting")
        two.admin.close_thread(store)
        expect(page.locator(".piece")).to_have_text(["Show carts Ready"])

        page.goto("about:blank")  # A stream that is cut would be an error in the console.
        one.kill()
        page.goto("/report")
        expect(page.get_by_role("region", name="Done")).to_contain_text("Store carts")
        page.close()
