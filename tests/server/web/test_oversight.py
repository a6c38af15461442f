"""The plan, the report, the audit and the evidence, without a browser."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest

from passdown.demo import day
from passdown.server.features.planning import outline
from passdown.server.features.threads import board
from passdown.server.web import charts
from tests.support.evidence import Solver, calibrated
from tests.support.pages import section, words
from tests.support.texts import HANDOFF


def link(page, text):
    return html.unescape(re.search(rf'<a href="([^"]+)"[^>]*>{text}', page.text)[1])


def test_the_plan_shows_one_level_at_a_time_and_says_what_it_leaves_out(app, monkeypatch):
    monkeypatch.setattr(outline, "PIECES_MAX", 2)
    admin, http = app.admin, app.http()
    whole, finished, other, urgent = (admin.add("Piece", priority=priority).id for priority in (2, 2, 2, 0))
    first = admin.add("First", parent=whole, after=other).id
    second = admin.add("Second", parent=whole, after=first)
    admin.close_thread(finished)

    top = http.get("/plan")
    assert section(top, "pieces") == [urgent, whole]
    assert section(http.get(link(top, "1 more")), "pieces") == [other]
    within = http.get(f"/plan?thread={whole}")
    assert section(within, "pieces") == [first, second.id, whole, other]
    assert "has 4 pieces: Piece → First → Second → Piece" in words(within)

    admin.close_thread(whole, "abandoned")
    assert "2 of 2 parts left" in words(http.get("/plan"))
    assert section(http.get(f"/plan?thread={whole}&as_of={second.seq - 1}"), "pieces") == [first, whole, other]
    assert section(http.get(f"/plan?thread={first}&as_of={second.seq - 1}"), "pieces") == [first, other]


def test_the_longest_chain_goes_on_past_the_page_and_says_where_it_stops(lite, monkeypatch):
    monkeypatch.setattr(outline, "PIECES_MAX", 2)
    admin, http = lite.admin, lite.http()
    whole, earlier = admin.add("Whole").id, []
    for number in range(14):
        earlier = [admin.add(f"Step {number}", parent=whole, after=earlier).id]
    assert re.search("here has 15 pieces: Step 0 .* Step 11 → and 3 more", words(http.get(f"/plan?thread={whole}")))
    admin.add("Last", after=admin.add("Next", after=whole).id)
    assert "here has 3 pieces: Whole → Next → Last" in words(http.get("/plan"))
    monkeypatch.setattr(outline, "CHAINED_MAX", 1)
    assert "most urgent has 2 pieces" in words(http.get("/plan"))


def test_unfinished_work_is_reached_from_the_top_whatever_is_finished_above_it(app):
    admin = app.admin
    top = admin.add("Top").id
    middle = admin.add("Middle", parent=top).id
    left = admin.add("Left over", parent=middle).id
    for thread in (middle, top):
        admin.close_thread(thread, "abandoned")
    assert section(app.http().get("/plan"), "pieces") == [middle]
    assert section(app.http().get(f"/plan?thread={middle}"), "pieces") == [left, middle]


def test_the_plan_in_the_past_has_the_links_of_then(app):
    admin = app.admin
    first = admin.add("First").id
    removed, corrected = (admin.add(title, after=first) for title in ("Removed", "Corrected"))
    admin.plan(removed.id, remove_after=first)
    admin.post(HANDOFF, supersedes=corrected.id)
    then = app.http().get(f"/plan?thread={first}&as_of={corrected.seq}")
    assert section(then, "pieces") == [first, removed.id, corrected.id]


def test_a_piece_stays_in_its_project_and_as_urgent(lite, visitor):
    admin, page = lite.admin, visitor(lite).sign_in()
    whole = admin.add("Move the catalogue", priority=1).id
    export = admin.add("Export", parent=whole, priority=1).id
    for focus, follows, expected in (
        (whole, "", (whole, (), 1)),
        (whole, export, (whole, (export,), 1)),
        (export, export, (whole, (export,), 1)),
        (whole, whole, (None, (whole,), 2)),
    ):
        assert page.submit(f"/plan?thread={focus}", title="Import", follows=follows).status_code == 303
        added = admin.threads(order="desc").items[0]
        assert (added.parent, added.after, added.priority) == expected
    admin.close_thread(whole, "abandoned")
    assert "That is saved." in words(page.submit(f"/plan?thread={whole}", title="Too late"))


def test_the_board_puts_people_first_and_counts_what_it_cuts(app, monkeypatch):
    monkeypatch.setattr(board, "ROWS_MAX", 2)
    ada, http = app.join("ada"), app.http()
    blocked, dropped, asked, submitted, *ready = (ada.add(f"Piece {number}").id for number in range(8))
    stranded = ada.add("Stranded", after=dropped).id
    waiting = [ada.add("Later", after=ready[0]).id, ada.add("Much later", not_before="2030-01-01").id]
    ada.add("Latest", not_before="2031-01-01")
    ada.plan(ready[-1], priority=0)
    ada.status(ada.claim(f"thread:{blocked}"), "blocked")
    ada.close_thread(dropped, "abandoned")
    ada.ask(asked, "Which currency?", to="admin")
    then = ada.submit(ada.claim(f"thread:{submitted}"), to="admin").seq
    ada.comment(asked, "Anyone?")

    for page in (http.get("/"), http.get(f"/?as_of={then}")):
        shown = [section(page, name) for name in ("questions", "reviews", "attention", "ready", "waiting")]
        assert shown == [[asked], [submitted], [stranded, blocked], [ready[-1], ready[0]], waiting]
        assert re.findall(r"\d+ more →", words(page)) == ["2 more →", "1 more →"]
        for said in ("Ready 4 Waiting 6", "asks admin: Which currency?", "a review by admin", "Waits on Piece 4"):
            assert said in words(page)


def test_the_thread_that_was_finished_last_is_first_however_old(lite):
    old, *newer = (lite.admin.add("Piece").id for _ in range(25))
    for thread in (*newer, old):
        lite.admin.close_thread(thread)
    page = lite.http().get("/")
    assert (section(page, "finished")[0], "20 more →" in words(page)) == (old, True)


def test_an_auditor_is_told_which_text_is_withdrawn(lite):
    admin = lite.admin
    shop = admin.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="1")
    measured, post = admin.observe(shop, "p95", 840, "ms", method="a load test"), admin.add("Zanzibar")
    report = admin.status(admin.claim(f"thread:{post.id}"), "blocked", "Kilimanjaro")
    for each in (measured, post, report):
        lite.http().post(f"/api/events/{each.seq}/withdraw", json={}).raise_for_status()
    for address, marked in (
        ("/", "Zanzibar Withdrawn"),
        ("/", "Kilimanjaro Withdrawn"),
        (f"/audit?resource={post.id}", "Kilimanjaro Withdrawn"),
        (f"/evidence/{shop.id}", "840 ms Withdrawn"),
    ):
        assert marked in words(lite.http("cy", "auditor").get(address)), address


def test_a_time_copied_from_the_log_takes_in_its_event(lite):
    lite.clock.move(5.4)
    thread = lite.admin.add("Declined cards").id
    lite.clock.move(60)
    for copied in ("2026-03-02T12:00:05", "2026-03-02T12:00:05.000Z"):
        assert "thread.posted admin Declined cards" in words(lite.http().get(f"/audit?until={copied}"))
        assert section(lite.http().get(f"/?as_of={copied}"), "ready") == [thread]
    assert section(lite.http().get("/?as_of=2026-03-02T12:00:04"), "ready") == []


def test_audit_names_the_holder_of_a_file_or_a_thread(lite):
    ada, http = lite.join("ada"), lite.http()
    thread = ada.add("Declined cards").id
    lease = ada.status(ada.claim([f"thread:{thread}", "path:src/billing/**"]), "working", "Half way.")
    lite.clock.move(60)
    ada.release(lease)
    for asked in (
        f"resource={thread}&at={lease.seq}",
        f"resource={lite.url}/threads/{thread}&at={lease.seq}",
        f"resource=declined  cards&at={lease.seq}",
        f"resource=src/billing/retry.py&as_of={lease.seq}",
        "subject=src/billing/retry.py&until=2026-03-02T12:00:30",
    ):
        assert re.search(r"ada held it .*Declined cards .*Half way\.", words(http.get(f"/audit?{asked}"))), asked
    assert "Nobody held it" in words(http.get("/audit?resource=src/billing/retry.py"))
    for file in ("Declined", "path:Declined cards", f"path:notes/{thread}.md"):
        assert "read as a file" in words(http.get(f"/audit?resource={file}&at={lease.seq}")), file
    unknown = http.get("/audit?resource=th_0")
    assert (unknown.status_code, 'value="th_0"' in unknown.text) == (404, True)


def test_no_link_or_form_leaves_the_past_unannounced(lite):
    day.fill(lite.admin, lite.clock.move)
    http, then = lite.http(), lite.admin.claim("name:last").seq - 1
    threads = [lite.admin.invalidated_threads().items[0].id, lite.admin.threads(in_review=True).items[0].id]
    starts = ("/", "/plan", "/report", "/audit", "/threads", "/leases", *(f"/threads/{each}" for each in threads))
    reached = set()
    for start in starts:
        page = re.sub(r"<a [^>]*>Back to now", "", http.get(f"{start}?as_of={then}").text)
        assert all('name="as_of"' in form for form in re.findall(r"(?s)<form(?! method).*?</form>", page)), start
        for address in map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', page)):
            assert "as_of=" in address or address.startswith("/audit/export"), (start, address)
            reached.add(re.sub(r"\?.*", "", address))
    for address in (each for each in reached if not each.startswith(("/threads/", "/audit/export"))):
        assert re.search("looking at the past|have left the past", http.get(f"{address}?as_of={then}").text), address
    assert "have left the past" in http.get(f"/?q=tax&as_of={then}").text
    assert "name:last" not in http.get(f"/audit?as_of={then}").text


def test_a_measurement_leads_to_the_threads_that_cite_it(app):
    admin = app.admin
    shop = admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    measured = admin.observe(shop, "p95", 840, "ms", method="a load test").id
    cart, _, tax = (admin.post(HANDOFF, title=title).id for title in ("Cart", "Search", "Tax"))
    for thread in (cart, tax, cart):
        admin.release(admin.status(admin.claim(f"thread:{thread}"), "working", cites=measured))
    for address in ("/evidence", f"/evidence/{shop.id}"):
        page = app.http().get(address)
        assert ("Cited by Cart , Tax" in words(page), link(page, "Tax")) == (True, f"/threads/{tax}")


def test_a_wrong_task_is_listed_and_shows_the_truth_and_its_stale_source(lite):
    admin, http = lite.admin, lite.http()
    rig = admin.register_apparatus("CERTIFIED_VERSION", certified_version="a", coefficient=0.1)
    stale = calibrated(lite, rig)
    admin.change_apparatus(rig, certified_version="b", coefficient=0.02)
    solver = Solver(lite, rig, threshold="2", separation=12)
    solver.recall(stale.id)
    assert solver.conclude(stale.id) == (False, "valid", False)
    admin.change_apparatus(rig, certified_version="c", coefficient=0.1)

    wrong = http.get(link(http.get("/tasks"), "<span>Wrong"))
    assert re.findall(r'href="/tasks/(\w+)', wrong.text) == [solver.id]
    said = words(http.get(f"/tasks/{solver.id}"))
    assert "Answer Occurs Truth Does not occur True coefficient 0.02" in said
    assert f"did not apply. It was measured at a , and this task ran at b . {stale.id}" in said


def test_close_values_get_distinct_ticks(lite):
    shop = lite.admin.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    for value in (10485760, 10486900, 10489000):
        lite.admin.observe(shop, "size", value, "B", method="ls")
    ticks = re.findall(r'text-anchor="end">([^<]+)', lite.http().get(f"/evidence/{shop.id}").text)
    assert ticks == [f"10,48{digit},000" for digit in range(5, 10)]


def test_the_report_is_of_a_week_unless_told_otherwise(lite):
    admin, http = lite.admin, lite.http()
    closed = admin.close_thread(admin.add("Long ago").id).seq
    admin.ask(admin.add("Undecided").id, "Which currency?")
    lite.clock.move(8 * 86400)
    admin.close_thread(admin.add("Lately").id)
    lite.clock.move(86400)
    week = http.get("/report")
    assert "the earliest first: 0, 0, 0, 0, 0, 1, 0." in week.text
    assert ("For an answer (1 question) 7d" in words(week), "Long ago" in week.text) == (True, False)
    assert "Done 2" in words(http.get("/report?days=30"))
    assert ("Long ago" in (then := http.get(f"/report?as_of={closed}").text), "Lately" in then) == (True, False)
    assert http.get("/report?since=2026-03-05&until=2026-03-04").status_code == 422


def test_waiting_counts_while_it_lasted_and_only_within_the_period(app):
    admin, ada, hour = app.admin, app.join("ada"), 3600
    asked, blocked, submitted = (ada.add(title).id for title in ("Asked", "Blocked", "Submitted"))
    question = ada.ask(asked, "Which currency?")
    lease = ada.status(ada.claim(f"thread:{blocked}", ttl_seconds=9 * hour), "blocked")
    app.clock.move(hour)
    ada.submit(ada.claim(f"thread:{submitted}"))
    ada.status(lease, "blocked", "Still.")
    app.clock.move(hour)
    admin.answer(question.id, "Euros.")
    app.clock.move(hour)
    ada.status(lease, "working")
    app.clock.move(2 * hour)

    def waited(query):
        return re.findall(r"For an? (\w+) [^(]*\(1 \w+\) (\w+)", words(app.http().get(f"/report?{query}")))

    assert waited("") == [("answer", "2h"), ("review", "4h"), ("block", "3h")]
    assert waited("since=2026-03-02T14:30:00Z&until=2026-03-02T16:30:00Z") == [("review", "2h"), ("block", "30m")]
    assert waited("until=2026-03-02T12:30:00Z") == [("answer", "30m"), ("block", "30m")]


@pytest.mark.parametrize("days", [0, 0.01, 1, 7, 30, 365, 700_000])
def test_a_histogram_has_few_bars_and_loses_nothing(days):
    until = datetime(2026, 3, 2, tzinfo=UTC)
    since = until - timedelta(days=days)
    bars = charts.histogram([since, until, until], since, until).bars
    assert (len(bars) <= 24, sum(bar.total for bar in bars), bars[-1].total >= 2) == (True, 3, True)


def test_an_admin_sees_who_owns_an_agent_and_can_stop_more(lite, visitor):
    lite.join("ada").add_agent("ada-red")
    admin = visitor(lite).sign_in()
    assert re.search("ada member owns ada-red .* ada-red member agent of ada", words(admin.get("/participants")))
    admin.submit("/participants", do="set_policy")
    assert lite.admin.agent_policy().allowed is False
