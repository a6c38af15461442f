from hashlib import sha256

import pytest

from passdown.errors import Conflict, Forbidden, Invalid, LeaseHeld, LeaseLost, RubricRejected
from tests.support.texts import HANDOFF, REPLY


def test_a_thread_reads_back_as_it_was_written(app):
    body = HANDOFF + "\n\n\tЗаметка: 再試行 🧵"
    posted = app.join("ada").post(body, title=" Retry\nstorm ", keywords=["billing", " billing ", ""])
    app.join("bo").reply(posted, REPLY)
    thread = app.join("reader", "reader").thread(posted)
    assert (thread.state, thread.lease, thread.title, thread.post.keywords) == (
        "open",
        None,
        "Retry storm",
        ("billing",),
    )
    assert (thread.post.author, thread.post.body) == ("ada", body)
    assert thread.post.sha256 == posted.sha256 == sha256(body.encode()).hexdigest()
    assert [(reply.author, reply.body) for reply in thread.replies.items] == [("bo", REPLY)]


def test_four_hundred_words_pass_and_one_more_does_not(lite):
    spare = 400 - lite.admin.check(HANDOFF).words
    assert lite.admin.post(HANDOFF + " more" * spare).verdict.words == 400
    with pytest.raises(RubricRejected, match="401 words"):
        lite.admin.post(HANDOFF + " more" * spare, title="One")


def test_lists_filter_by_the_state_as_it_is_now_and_say_when_there_is_more(app):
    ada, bo = app.join("ada"), app.join("bo")
    ids = {state: ada.post(HANDOFF).id for state in ("open", "lapsed", "claimed", "blocked", "done", "abandoned")}
    bo.claim(f"thread:{ids['lapsed']}", ttl_seconds=5)
    bo.claim(f"thread:{ids['claimed']}")
    for state in ("blocked", "done", "abandoned"):
        bo.status(bo.claim(f"thread:{ids[state]}", ttl_seconds=5), state)
    app.clock.move(5)

    def found(**query):
        return [thread.id for thread in ada.each(ada.threads, limit=1, **query)]

    assert found(state="open") == [ids["open"], ids["lapsed"]]
    for state in ("claimed", "blocked", "done", "abandoned"):
        assert found(state=state) == [ids[state]]
    assert found(holder="BO") == [ids["claimed"]]
    assert found(author="ada", topic="handoffs", order="desc") == list(ids.values())[::-1]
    assert found(author="bo") == []
    assert ada.threads(limit=5).next is not None
    assert ada.threads(limit=6).next is None


def test_a_long_thread_comes_in_pages(app):
    thread = app.admin.put_topic("notes", {}) and app.admin.post("Start.", topic="notes")
    for number in range(12):
        app.admin.reply(thread, f"Reply {number}.")
    first = app.admin.thread(thread)
    rest = app.admin.thread(thread, cursor=first.replies.next).replies
    assert (first.reply_count, len(first.replies.items), rest.next) == (12, 10, None)
    assert [reply.body for reply in first.replies.items + rest.items] == [f"Reply {n}." for n in range(12)]
    assert app.admin.thread(thread, order="desc", limit=1).replies.items[0].body == "Reply 11."


def test_a_reply_under_a_lease_renews_it_and_one_without_changes_nothing(lite):
    thread, bo = lite.admin.post(HANDOFF), lite.join("bo")
    lease = bo.claim(f"thread:{thread.id}", ttl_seconds=60)
    lite.clock.move(50)
    lite.join("cy").reply(thread, REPLY)
    assert (bo.get_lease(lease).remaining_seconds, bo.thread(thread).holder) == (10, "bo")
    other = "I reran tests/test_retry.py with the 402 case: 1 attempt in 50 runs. Next: deploy commit 9d0e7aa."
    bo.reply(thread, other, lease=lease)
    assert bo.get_lease(lease).remaining_seconds == 60
    assert [reply.fence for reply in bo.thread(thread).replies.items] == [None, lease.fence]


def test_a_reply_is_refused_under_the_wrong_lease(lite):
    thread, bo = lite.admin.post(HANDOFF), lite.join("bo")
    lease = bo.claim(f"thread:{thread.id}", ttl_seconds=60)
    with pytest.raises(Forbidden):
        lite.join("cy").reply(thread, REPLY, lease=lease)
    with pytest.raises(Invalid, match="something else"):
        bo.reply(thread, REPLY, lease=bo.claim("name:other"))
    with pytest.raises(RubricRejected):
        bo.reply(thread, "On it.", lease=lease)
    lite.clock.move(60)
    with pytest.raises(LeaseLost):
        bo.reply(thread, "On it.", lease=lease)
    assert lite.events(type="thread.replied,lease.renewed") == []


def test_a_superseded_thread_points_to_its_successor_and_cannot_be_taken(app):
    ada, bo = app.join("ada"), app.join("bo")
    old = ada.post(HANDOFF)
    with pytest.raises(Forbidden):
        bo.post(HANDOFF, supersedes=old)
    lease = bo.claim(f"thread:{old.id}")
    for who in (ada, app.admin):
        with pytest.raises(LeaseHeld):
            who.post(HANDOFF, supersedes=old)
    new = bo.post(HANDOFF, supersedes=old)
    shown = ada.thread(old)
    assert (shown.state, shown.superseded_by, shown.holder) == ("superseded", new.id, "bo")
    assert ada.thread(new).supersedes == old.id

    bo.status(lease, "done")
    assert ada.thread(old).state == "superseded"
    for again in (
        lambda: ada.claim(f"thread:{old.id}"),
        lambda: ada.post(HANDOFF, supersedes=old),
        lambda: ada.reopen_thread(old),
    ):
        with pytest.raises(Conflict, match=new.id):
            again()
    assert len(ada.threads().items) == 2


def test_only_its_author_or_an_admin_closes_and_reopens_a_thread_that_nobody_holds(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.post(HANDOFF)
    with pytest.raises(Forbidden):
        bo.close_thread(thread)
    bo.claim(f"thread:{thread.id}", ttl_seconds=5)
    with pytest.raises(LeaseHeld):
        ada.close_thread(thread)
    lite.clock.move(5)
    assert ada.close_thread(thread, "abandoned", "The vendor fixed it.").state == "abandoned"
    lite.sweep()
    assert (ada.thread(thread).state, ada.thread(thread).status.note) == ("abandoned", "The vendor fixed it.")
    with pytest.raises(Conflict, match="reopen"):
        bo.claim(f"thread:{thread.id}")
    with pytest.raises(Forbidden):
        bo.reopen_thread(thread)
    assert lite.admin.reopen_thread(thread).state == "open"
    assert bo.claim_next().resources == (f"thread:{thread.id}",)


def test_withdrawal_hides_the_text_and_its_digest_from_all_but_auditors_and_admins(app):
    ada = app.join("ada")
    posted = ada.post(HANDOFF + " Marker one.", title="Marker two", keywords="marker-three")
    replied = ada.reply(posted, REPLY + " Marker four.")
    lease = ada.claim(f"thread:{posted.id}")
    noted = ada.status(lease, "working", "Marker five")
    with pytest.raises(Forbidden):
        app.join("bo").withdraw(posted)
    ada.withdraw(posted, "It held marker six.")
    ada.withdraw(replied)
    app.admin.withdraw(noted.seq)
    ada.release(lease)
    with pytest.raises(Conflict, match="already"):
        ada.withdraw(posted)

    def all_that_is_shown(name, role):
        http, past = app.http(name, role), f"?as_of={noted.seq}"
        paths = ("/api/threads", f"/api/threads/{posted.id}", "/api/leases", f"/api/leases/{lease.id}")
        return "".join(
            http.get(path).raise_for_status().text for path in ("/api/events", *paths, *(each + past for each in paths))
        ).lower()

    hidden = [
        "marker one",
        "marker two",
        "marker-three",
        "marker four",
        "marker five",
        "marker six",
        posted.sha256,
        replied.sha256,
    ]
    for name, role in (("ada", "member"), ("reader", "reader")):
        assert [each for each in hidden if each in all_that_is_shown(name, role)] == []
    for name, role in (("auditor", "auditor"), ("admin", "admin")):
        shown = all_that_is_shown(name, role)
        assert [each for each in hidden if each in shown] == hidden
    assert ada.thread(posted).post.withdrawn
    assert ada.claim_next() is None
