from passdown.server.features.threads import board
from passdown.server.features.threads.board import ROWS_MAX
from tests.support.pages import section, words
from tests.support.texts import HANDOFF, REPLY


def lapse(app, client, thread):
    client.claim(f"thread:{thread}", ttl_seconds=60)
    app.clock.move(60)


def test_what_needs_attention_comes_first_now_and_in_the_past(app):
    ada, http = app.join("ada"), app.http("ada")
    shop = ada.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="1")
    measured = ada.observe(shop, "p95", 840, "ms", method="a load test")
    calm, blocked, lapsing, once, stale = (ada.post(HANDOFF).id for _ in range(5))
    ada.reply(stale, REPLY, cites=measured.id)
    untroubled = ada.claim("path:src/**").seq
    ada.status(ada.claim(f"thread:{blocked}"), "blocked", "No sandbox account.")
    for name, thread in (("bo", lapsing), ("cy", lapsing), ("bo", once)):
        lapse(app, app.join(name), thread)
    held = ada.claim(f"thread:{lapsing}")
    ada.claim(f"thread:{once}")
    troubled = ada.change_apparatus(shop, certified_version="2").seq

    now = http.get("/")
    assert [section(now, name) for name in ("attention", "claimed", "ready")] == [
        [blocked, lapsing, stale],
        [once],
        [calm],
    ]
    for said in ("No sandbox account.", "Taken over twice", "Evidence invalidated", "path:src/** ada 27m left"):
        assert said in words(now)

    ada.status(held, "done")
    ada.change_apparatus(shop, certified_version="1")
    assert [section(http.get("/"), name) for name in ("attention", "finished")] == [[blocked], [lapsing]]
    assert section(http.get(f"/?as_of={troubled}"), "attention") == [blocked, lapsing, stale]
    assert section(http.get(f"/?as_of={untroubled}"), "attention") == []
    assert "Ready 5 Waiting 0 Claimed 0 Blocked 0" in words(http.get(f"/?as_of={untroubled}"))


def test_an_overdue_lease_leaves_its_thread_ready(app):
    thread = app.admin.post(HANDOFF).id
    lapse(app, app.admin, thread)
    page = app.http().get("/")
    assert section(page, "ready") == [thread]
    assert "Ready 1 Waiting 0 Claimed 0" in words(page)


def test_a_board_that_shows_a_part_says_so_and_leads_to_the_rest(lite, monkeypatch):
    monkeypatch.setattr(board, "ROWS_MAX", 2)
    monkeypatch.setattr(board, "COUNTED_MAX", 3)
    admin, http = lite.admin, lite.http()
    threads = [admin.post(HANDOFF).id for _ in range(5)]
    for number in range(3):
        admin.claim(f"name:deploy-{number}")
    for name in ("ada", "bo", "ada"):
        lapse(lite, lite.join(name), threads[-1])
    page = http.get("/")
    assert (section(page, "attention"), section(page, "ready")) == (threads[-1:], threads[:2])
    for said in ("Ready 3+", "At least 1 more →", "left 1 more →"):
        assert said in words(page)
    assert "Next page" in words(http.get("/threads?state=open&limit=4"))


def test_an_empty_board_says_how_to_begin_and_search_says_why_it_matched(lite):
    assert "passdown post" in words(lite.http().get("/"))
    lite.admin.post(HANDOFF, keywords=["dunning"])
    assert '"dunning" in keywords' in words(lite.http().get("/?q=dunning"))


def test_the_timeline_marks_expiries_takeovers_and_revocations(app):
    ada, bo = app.join("ada"), app.join("bo")
    thread = ada.post(HANDOFF).id
    lapse(app, ada, thread)
    taken = bo.claim(f"thread:{thread}")
    app.clock.move(120)
    app.admin.revoke_lease(taken, "Wrong branch.")
    ada.claim(f"thread:{thread}")
    page = app.http().get(f"/threads/{thread}")
    assert (
        "ada Expired 2026-03-02 12:00 UTC for 1m fence 1 "
        "bo Revoked 2026-03-02 12:01 UTC for 2m fence 2 Took over from ada Revoked by admin: Wrong branch. ada Holding"
    ) in words(page)
    assert (page.text.count('class="takeover"'), page.text.count('class="cut"')) == (1, 2)
    earlier = words(app.http().get(f"/threads/{thread}?as_of={taken.seq}"))
    assert ("bo Holding" in earlier, "Revoke" in earlier) == (True, False)
    app.clock.move(86400)
    ada.claim(f"thread:{thread}")
    assert "fence 4 Claimed it again" in words(app.http().get(f"/threads/{thread}"))


def test_repeated_takeovers_need_attention_however_much_has_happened_since(lite):
    ada = lite.join("ada")
    *_, lapsing = (ada.post(HANDOFF).id for _ in range(ROWS_MAX + 2))
    for name in ("ada", "bo", "ada"):
        lapse(lite, lite.join(name), lapsing)
    lite.sweep()
    for number in range(101):
        ada.claim(f"name:{number}", ttl_seconds=1)
    lite.clock.move(1)
    lite.sweep()
    assert section(lite.http().get("/"), "attention") == [lapsing]
