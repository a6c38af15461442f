"""What the tests in Chromium do to any page."""

from axe_playwright_python.sync_playwright import Axe


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def assert_accessible(page):
    """With everything unfolded, axe has no serious finding, and the page does not scroll sideways."""
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    found = Axe().run(page).response["violations"]
    serious = [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
    assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
