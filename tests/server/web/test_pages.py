"""What holds for every page. The pages are found by following links, so a new one is covered."""

import csv
import html
import io
import json
import re

import pytest

from passdown.demo import day
from passdown.server.web import markdown
from passdown.server.web.oversight import audit
from passdown.server.web.pages import HANDLERS
from tests.support.pages import words
from tests.support.servers import App, Clock
from tests.support.texts import HANDOFF

PAGES = [
    path
    for handler in HANDLERS
    for path in handler.paths
    if "GET" in handler.http_methods and not path.startswith(("/static", "/signin"))
]
COEFFICIENT = "0.123456789"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    clock = Clock()
    with App(f"sqlite:///{tmp_path_factory.mktemp('data') / 'db'}", clock) as started:
        day.fill(started.admin, clock.move)
        yield started


def crawl(http, *starts):
    """Every page that links lead to, apart from the many views of the past and of one subject's events."""
    found, pending = {}, list(starts)
    while pending:
        if (address := pending.pop()) not in found:
            found[address] = http.get(address)
            links = map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', found[address].text))
            pending += [link for link in links if not re.search("as_of=|subject=", link)]
    return found


@pytest.mark.parametrize("role", ["reader", "member", "auditor", "admin"])
def test_every_link_works_and_shows_a_role_only_what_the_api_would(server, role):
    admin = server.admin
    withdrawn = admin.post(f"{HANDOFF} Zanzibar.", title="Zanzibar", keywords=["Zanzibar"])
    lease = admin.status(admin.claim(f"thread:{withdrawn.id}"), "blocked", "Kilimanjaro")
    for seq in (withdrawn.seq, lease.seq):
        server.http().post(f"/api/events/{seq}/withdraw", json={}).raise_for_status()
    admin.register_apparatus("CERTIFIED_VERSION", coefficient=COEFFICIENT)

    pages = crawl(server.http(f"a {role}", role), "/", "/?q=billing", f"/?as_of={lease.seq}")
    assert {address: page.status_code for address, page in pages.items() if page.status_code != 200} == {}
    for address, page in pages.items():
        if "/export" not in address:
            assert "default-src 'none'" in page.headers["content-security-policy"]
            assert "unsafe" not in page.headers["content-security-policy"]
    everything = "".join(page.text for page in pages.values())
    for hidden in ("Zanzibar", "Kilimanjaro", COEFFICIENT, "5.314"):
        assert (hidden in everything) == (role in ("auditor", "admin")), hidden
    assert "token_hash" not in everything


def test_a_stranger_and_a_task_see_no_page_and_a_member_none_of_an_admin_or_auditor(server, visitor):
    task = server.admin.open_task(server.admin.register_apparatus("CERTIFIED_VERSION"))
    stranger, as_task = visitor(server), server.http(token=task.token)
    for path in (each.replace("{id:str}", task.id) for each in PAGES):
        assert stranger.get(path).headers["location"].startswith("/signin"), path
        assert as_task.get(path).status_code == 403, path
    assert as_task.post("/api/sign-in-links").status_code == 403
    assert stranger.post("/signin", data={"token": task.token}).status_code == 403
    for path in ("/participants", "/tasks", f"/tasks/{task.id}"):
        assert server.http("ada").get(path).status_code == 403


def test_bad_input_gets_a_page_that_names_the_cause(server):
    http = server.http()
    for odd in ("%00", "%ff", "x" * 3000, "-1", "0", "0001-01-01", "9999-12-31", str(2**64)):
        for path in PAGES:
            for name in ("as_of", "cursor", "q") if path != "/live" else ():
                assert http.get(f"{path.replace('{id:str}', odd)}?{name}={odd}").status_code < 500, (path, name, odd)
    assert "is not a time" in words(http.get("/?as_of=yesterday"))
    mistyped = http.get("/audit?type=leases")
    assert ("names no type of event" in words(mistyped), 'value="leases"' in mistyped.text) == (True, True)
    for address in ("/leases?resource=src", "/threads?topic=src"):
        mistyped = http.get(address)
        assert (mistyped.is_client_error, 'value="src"' in mistyped.text) == (True, True), address
    assert http.post("/new", content=b"body=%ff").status_code == 400
    assert http.post("/new", content=b"x" * (2**20 + 1)).status_code == 413
    assert http.get("/?utm_source=chat").status_code == 200


def test_stepping_through_the_past_keeps_the_filters_and_the_host(server):
    page = server.http().get(f"{server.url}//threads?state=open&as_of=30").text
    links = re.findall(r'href="([^"]+)"', re.search(r'(?s)aria-label="The past">.*?</section>', page)[0])
    assert list(map(html.unescape, links)) == [f"/threads?state=open{end}" for end in ("&as_of=29", "&as_of=31", "")]


def test_the_log_pages_and_exports_every_event_that_matches(server, monkeypatch):
    monkeypatch.setattr(audit, "PAGE_MAX", 7)
    http, wanted = server.http(), [event.seq for event in server.events(type="lease.")]
    rows = csv.DictReader(io.StringIO(http.get("/audit/export?type=lease.").content.decode("utf-8-sig")))
    lines = http.get("/audit/export?type=lease.&format=jsonl").text.splitlines()
    assert [int(row["seq"]) for row in rows] == [json.loads(line)["seq"] for line in lines] == wanted
    shown, address = [], "/audit?type=lease.&limit=5"
    while address:
        page = http.get(address).text
        shown += map(int, re.findall(r'id="event-(\d+)', page))
        address = (older := re.search(r'href="([^"]+)" rel="next"', page)) and html.unescape(older[1])
    assert shown == wanted[::-1]


def test_a_plot_puts_each_observation_on_its_side_of_a_version_boundary(server):
    admin = server.admin
    shop = admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="old")
    for version, value in ((None, "840"), ("new", "610")):
        if version:
            admin.change_apparatus(shop, certified_version=version)
        server.clock.move(60)
        admin.observe(shop, "p95", value, "ms", method="a load test", uncertainty=20)
        server.clock.move(60)
    page = server.http().get(f"/evidence/{shop.id}").text
    points = re.findall(r'<svg x="([\d.]+)%" y="([\d.]+)%"><title>([^<]+)', page)
    (x1, y1, first), (x2, y2, second) = ((float(x), float(y), title) for x, y, title in points)
    assert (first, second) == ("840, invalidated", "610, certified")
    assert x1 < float(re.search(r'class="boundary" x1="([\d.]+)', page)[1]) < x2
    assert y1 < y2


@pytest.mark.parametrize(
    "values", [("0", "0"), ("-1e-12", "1e-12"), ("1e15", "-3"), ("999999999999.000000000001",) * 2]
)
def test_a_plot_takes_values_of_any_size(server, values):
    shop = server.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    for value in values:
        server.admin.observe(shop, "size", value, "m", method="a ruler")
    heights = re.findall(r'<svg x="[\d.]+%" y="([-\d.]+)%">', server.http().get(f"/evidence/{shop.id}").text)
    assert [0 <= float(height) <= 100 for height in heights] == [True, True]


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("<b onclick=x>a</b>", "<p>&lt;b onclick=x&gt;a&lt;/b&gt;</p>"),
        ("[a](javascript:x)", "<p>[a](javascript:x)</p>"),
        ("[a](data:image/png;base64,AA)", '<p><a rel="nofollow noopener noreferrer">a</a></p>'),
        ("![a](/b.png)", '<p>!<a href="/b.png" rel="nofollow noopener noreferrer">a</a></p>'),
        ("# a\u202eb&#x202e;", "<h3>a\\u202eb\\u202e</h3>"),
        ("Next step: run `make`", "<p><b>Next step:</b> run <code>make</code></p>"),
        (
            "**Done.** *So* **src/a.py**, 已**完成**了",
            "<p><strong>Done.</strong> <em>So</em> <strong>src/a.py</strong>, 已<strong>完成</strong>了</p>",
        ),
    ],
)
def test_markdown_can_run_and_load_nothing(text, rendered):
    assert markdown.render(text).strip() == rendered


@pytest.mark.parametrize(
    "text",
    [
        "users/__init__.py and __main__",
        r"C:\temp\_logs\*.txt on \\host\share",
        "src/**/*.py, **/test_*.py and docs/**",
        "*.py or *.txt in 2*3*4 folders of _private_ names",
        r"the pattern \d+\.\d+\[x\]",
    ],
)
def test_paths_and_patterns_read_as_typed(text):
    assert markdown.render(text).strip() == f"<p>{text}</p>"


@pytest.mark.parametrize(
    "text",
    [f"[a]: /{'x' * 9000}\n\n{'[a] ' * 400}", f"{'|a' * 200}\n{'|-' * 200}\n" + "<a>\n" * 400, "*<a>" * 8000],
    ids=["references", "a table", "emphasis"],
)
def test_no_markdown_swells_into_a_huge_page(text):
    rendered = markdown.render(text)
    assert (len(rendered) < 3 * len(text), "<a>" in rendered) == (True, False)
