"""What the invented team of an invented web shop writes. Each text has to pass the rubric, as anyone's does."""

from typing import NamedTuple

from passdown_domain.artifacts.format import Handoff, Header, Section


class Draft(NamedTuple):
    title: str
    keywords: str
    body: str


DECLINED = Draft(
    "Billing retries declined cards",
    "billing retry",
    "Goal: make the billing worker try a declined card once.\n\n"
    "Done: `tests/test_retry.py` reproduces it, with 14 attempts in a minute for one card.\n\n"
    "Tried: lowering `max_retries` to 3 failed, because the queue delivers the job again.\n\n"
    "Still open: HTTP 402 seems to count as a passing fault.\n\n"
    "Next step: add a case for 402 to `classify_error` in `billing/errors.py`.\n\n"
    "Progress means that the test shows one attempt.",
)
DECLINED_MENDED = (
    "I added the case for 402 to `classify_error` in `billing/errors.py`. `tests/test_retry.py` now shows 1 attempt, "
    "and all 212 billing tests pass. That meets the goal, so nothing is left to do."
)
SEARCH_GUESS = Draft(
    "Search misses accented names",
    "search unicode",
    "Goal: make a search for `creme` find the product `Crème brûlée torch`.\n\n"
    "Done: 31 of the 500 queries in `search/sample.txt` find nothing, and each is for a name with an accent.\n\n"
    "Tried: rebuilding the index did not help.\n\n"
    "Still open: my guess is that the index keeps the accents.\n\n"
    "Next step: add the folding filter to `search/index.json`, and run the sample again.\n\n"
    "Progress means fewer than 31 empty results.",
)
SEARCH = Draft(
    "Search misses accented names: the query is not folded",
    "search unicode",
    "Goal: make a search for `creme` find the product `Crème brûlée torch`.\n\n"
    "Done: a dump of the index shows that it already folds accents, so the earlier guess was wrong.\n\n"
    "Tried: adding the folding filter to `search/index.json` did not help: 31 of 500 queries still find nothing.\n\n"
    "Still open: `exact_match` in `search/query.py` may bypass the analyser.\n\n"
    "Next step: send `exact_match` through the analyser, and run `search/sample.txt` again.\n\n"
    "Progress means fewer than 31 empty results.",
)
TAX = Draft(
    "Move tax rates to the provider's new API",
    "tax migration",
    "Goal: serve every tax rate from version 3 of the provider's API.\n\n"
    "Done: `tax/client.py` speaks version 3, and 48 of 52 recorded cases pass.\n\n"
    "Tried: replaying the 4 Canadian cases failed, because the recordings lack a province.\n\n"
    "Still open: those cases need new recordings.\n\n"
    "Next step: record the Canadian cases against the provider's sandbox with `make record-tax`.\n\n"
    "Progress means that all 52 cases pass.",
)
TAX_BLOCKED = (
    "I ran `make record-tax` for the Canadian cases, and the sandbox answered 403: our account expired on Monday. "
    "I am blocked until someone with access to the provider's console renews it. "
    "Next step: renew the sandbox account, then record the 4 cases."
)
FLAKY = Draft(
    "The checkout browser test hangs",
    "checkout flaky ci",
    "Goal: make `e2e/test_checkout.py` pass 50 times in a row.\n\n"
    "Done: it hung in 6 of 50 runs, always at the payment frame.\n\n"
    "Tried: doubling the timeout did not help.\n\n"
    "Still open: the browser may be running out of memory.\n\n"
    "Next step: run the test 50 times with tracing on, and keep the trace of a run that hangs.\n\n"
    "Progress means one trace that shows what the frame waits for.",
)
CART = Draft(
    "Bring the cart page under 300 ms",
    "cart latency",
    "Goal: bring the cart page's p95 latency under 300 ms.\n\n"
    "Done: `bench/cart.py` measured 840 ms on release 2.3, with 41 price queries for each page.\n\n"
    "Tried: an index on `prices.sku` did not help, since each query is already fast.\n\n"
    "Still open: prices are fetched one line at a time.\n\n"
    "Next step: fetch all of a cart's prices in one query in `cart/totals.py`.\n\n"
    "Progress means one price query for each page, and a p95 under 500 ms.",
)
IMAGES = Draft(
    "Convert product photos to WebP",
    "images storage",
    "Goal: serve all 18,400 product photos as WebP.\n\n"
    "Done: `scripts/convert.py` converted 12,000 of them, which saved 61% of their bytes.\n\n"
    "Tried: 16 workers failed with HTTP 429 from the storage service; 4 workers run cleanly.\n\n"
    "Still open: the rest, of which 90 are CMYK files. The attached handoff has the details.\n\n"
    "Next step: run `scripts/convert.py --from 12000 --workers 4`.\n\n"
    "Progress means that only the 90 CMYK files remain.",
)
IMAGES_UNDER_WAY = (
    "I ran `scripts/convert.py --from 12000 --workers 4`, and it has converted 3,100 more photos with no error. "
    "Next step: run it again with `--from 15100`, and check that only the 90 CMYK files remain."
)
IMAGES_IN_FULL = Handoff(
    Header(
        title=IMAGES.title,
        summary="12,000 of 18,400 photos are converted. The rest need a slower run, and 90 need a colour profile.",
        keywords=tuple(IMAGES.keywords.split()),
        cwd="/srv/example-shop",
        resume_focus="Convert the remaining photos with 4 workers.",
        source_refs=("scripts/convert.py",),
        freshness=("The counts are from the end of the first run.",),
        limitations=("Photos that were uploaded during the run are not counted.",),
    ),
    (
        Section("Progress", "| photos | state |\n|---|---|\n| 12,000 | converted |\n| 6,310 | to do |\n| 90 | CMYK |"),
        Section("Decisions", "Quality is 82. At 75, text on packaging blurred. The originals are kept."),
        Section("Failed attempts", "With 16 workers, the storage service answered 429 after about 200 photos."),
        Section("Next steps", "Run `scripts/convert.py --from 12000 --workers 4`."),
    ),
)
EMAILS = Draft(
    "Order emails show the wrong delivery day",
    "email timezone",
    "Goal: show the delivery day in the customer's time zone in order emails.\n\n"
    "Done: `tests/test_emails.py` has a failing case, in which an order from Auckland is 1 day early.\n\n"
    "Tried: nothing has failed so far.\n\n"
    "Still open: `emails/order.py` formats the day in UTC.\n\n"
    "Next step: pass the address's time zone to `format_day` in `emails/order.py`.\n\n"
    "Progress means that the Auckland case passes.",
)
SAVED_CARTS = "A customer who signs in on another device finds the cart as they left it."
WHICH_QUANTITY = "An item is in both the saved cart and the new one. Which quantity should the merged cart have?"
