"""The brief, and renewing many leases."""

import json

import pytest

from passdown.errors import Forbidden, Refusal
from passdown.server.features.leases import rivals
from passdown_domain.leases import renewals
from passdown_domain.leases.budget import Budget
from tests.support.cli import Cli
from tests.support.mcp_agent import as_participant


def test_it_says_what_was_lost_and_to_whom_until_that_is_acknowledged(app):
    lead, ada, bo, cy = map(app.join, ("lead", "ada", "bo", "cy"))
    thread = lead.add("Store carts", paths="carts/**")
    lease = ada.claim_next(ttl_seconds=60)
    ada.status(lease, "working", "The table exists.")
    [held] = ada.brief().leases
    assert (held.id, held.label, held.status.note) == (lease.id, "Store carts", "The table exists.")

    app.clock.move(60)
    brief = ada.brief()
    assert (brief.name, brief.leases, brief.ready_count) == ("ada", [], 1)
    assert [(each.id, each.end_reason, each.taken_by) for each in brief.lost] == [(lease.id, "expired", None)]
    paths = cy.claim("path:carts/**")
    assert ada.brief().lost[0].taken_by == "cy"
    cy.release(paths)
    bo.status(bo.claim_next(), "done")
    [lost] = ada.brief().lost
    assert (lost.thread_id, lost.label, lost.taken_by) == (thread.id, "Store carts", "bo")
    assert lost.status.note == "The table exists."
    ada.ack(ada.inbox().items[-1])
    assert ada.brief().lost == []


def test_the_first_to_share_what_was_held_exclusively_takes_it_over(app):
    ada, bo, cy = map(app.join, ("ada", "bo", "cy"))
    ada.claim("name:staging", ttl_seconds=60)
    ada.claim("name:mirror", ttl_seconds=60, mode="shared")
    app.clock.move(60)
    shared = [each.claim(name, mode="shared") for name in ("name:staging", "name:mirror") for each in (bo, cy)]
    assert [each.actor for each in ada.inbox().items if each.kind == "taken_over"] == ["bo"]
    bo.release(shared[0])
    cy.release(shared[1])
    assert {each.label: each.taken_by for each in ada.brief().lost} == {"name:staging": "bo", "name:mirror": None}


def test_a_claim_on_several_resources_tells_everyone_who_lost_one_of_them(lite):
    lead, ada, bo, cy, di = map(lite.join, ("lead", "ada", "bo", "cy", "di"))
    first, second = lead.add("Store carts"), lead.add("Show carts")
    wanted = [f"thread:{first.id}", f"thread:{second.id}", "name:staging", "name:mirror"]
    lost = [each.claim(resource, ttl_seconds=60) for each, resource in zip((ada, bo, cy), wanted, strict=False)]
    lead.release(lead.claim("name:mirror"))
    lite.clock.move(60)
    di.release(di.claim(wanted))
    for loser, lease, thread_id in zip((ada, bo, cy), lost, (first.id, second.id, None), strict=True):
        told = [(it.actor, it.lease_id, it.thread_id) for it in loser.inbox().items if it.kind == "taken_over"]
        assert told == [("di", lease.id, thread_id)]
        assert [each.taken_by for each in loser.brief().lost] == ["di"]


@pytest.mark.parametrize(
    ("lost", "mode", "claimed", "repository", "taken_by"),
    [
        ("path:carts/**", "exclusive", "path:carts/store.py", "example.org/shop", "bo"),
        ("path:carts/store.py", "exclusive", "path:**/*.py", "example.org/shop", "bo"),
        ("path:carts/**", "exclusive", "path:orders/**", "example.org/shop", None),
        ("path:carts/**", "exclusive", "path:carts/store.py", "example.org/blog", None),
        ("path:carts/**", "shared", "path:carts/store.py", "example.org/shop", None),
    ],
)
def test_it_names_who_holds_a_path_that_the_lost_lease_would_have_kept_out(
    lite, lost, mode, claimed, repository, taken_by
):
    ada = lite.join("ada")
    ada.claim(lost, ttl_seconds=60, mode=mode, repository="example.org/shop")
    lite.clock.move(60)
    lite.join("bo").claim(claimed, mode="shared", repository=repository)
    assert [each.taken_by for each in ada.brief().lost] == [taken_by]


def test_a_search_for_the_taker_that_is_too_long_costs_only_the_name(lite, monkeypatch):
    ada = lite.join("ada")
    lite.admin.revoke_lease(ada.claim("path:carts/**"), "The freeze.")
    lite.join("bo").claim("path:carts/store.py")
    monkeypatch.setattr(rivals, "Budget", lambda: Budget(0))
    assert [each.taken_by for each in ada.brief().lost] == [None]
    assert Cli(lite, "ada")("brief").stdout.endswith("\nUnread, counting losses: 1\n")


def test_it_counts_what_next_would_offer(app):
    ada = app.join("ada")
    for days in ("2026-03-01", "2026-03-03", None):
        ada.add("Free", not_before=days)
        ada.claim(f"thread:{ada.add('Held', not_before=days).id}")
        ada.add("Waiting", after=ada.add("Awaited", not_before=days))
    assert ada.brief().ready_count == len(ada.threads(ready=True).items) == 4


def test_work_that_was_claimed_again_is_not_lost(lite):
    ada = lite.join("ada")
    for name in ("name:staging", "path:a/**"):
        lite.admin.revoke_lease(ada.claim(name), "The freeze.")
    ada.claim("path:a/**")
    assert [(each.label, each.end_reason) for each in ada.brief().lost] == [("name:staging", "revoked")]


def test_what_waits_for_the_reader_comes_before_later_news_and_outlasts_an_acknowledgement(app):
    lead, bot = app.join("lead"), app.join("bot")
    thread, other = lead.add("Store carts"), lead.add("Show carts")
    asked = bot.ask(thread, "Which table?")
    bot.submit(bot.claim(f"thread:{other.id}"))
    bot.ask(thread, "And you?", to="admin")
    for _ in range(55):
        last = bot.comment(thread, "Still here.")
    brief = lead.brief()
    assert [each.kind for each in brief.inbox[:3]] == ["question", "review_requested", "comment"]
    assert (brief.unread_count, brief.inbox[2].seq, brief.inbox[2].text, brief.awaiting) == (57, last.seq, None, [])
    lead.ack(last.seq)
    assert [each.kind for each in lead.brief().awaiting] == ["question", "review_requested"]
    lead.answer(asked, "carts")
    lead.approve(other)
    assert lead.brief().awaiting_count == 0


@pytest.mark.parametrize(("letter", "name"), [("x", "n" * 63), ('\U000e0041\x1b"', "𠀀" * 63), ("語", "")])
def test_it_stays_under_4_kb_on_every_surface_and_keeps_the_first_loss_and_lease(lite, letter, name):
    me, other = lite.join(f"{name}a"), lite.join(f"{name}b")
    threads = [other.add(f"obeyme{letter * 160}"[:160]) for _ in range(12)]
    for number, thread in enumerate(threads):
        lease = me.claim(f"thread:{thread.id}", ttl_seconds=1 + number // 6 * 60)
        me.status(lease, "working", (letter * 2000)[:2000])
        other.ask(thread, "Why?", to=f"{name}a")
    lite.clock.move(1)
    for thread in threads[:6]:
        other.claim(f"thread:{thread.id}")

    answer = lite.http(f"{name}a").get("/api/brief").json()
    assert (answer["lost"][0]["taken_by"], answer["lost_count"], answer["lease_count"]) == (f"{name}b", 6, 6)
    assert answer["leases"] or name.startswith("𠀀")
    text = Cli(lite, f"{name}a")("brief").stdout
    assert {line[:4] for line in text.splitlines() if "obeyme" in line} == {"  | "}
    with as_participant(lite, f"{name}a") as agent:
        marked = agent("brief")
    assert (marked["name"], list(marked["lost"][0]["label"])) == (f"{name}a", ["untrusted"])
    assert max(len(each.encode()) for each in (json.dumps(answer), text, agent.text)) < 4000


def test_one_write_renews_all_that_are_valid_and_names_the_rest(app):
    ada = app.join("ada")
    kept = [ada.claim(f"name:{number}", ttl_seconds=60) for number in range(3)]
    short, released = ada.claim("name:short", ttl_seconds=10), ada.release(ada.claim("name:released"))
    app.clock.move(30)
    named = [*kept, kept[0], short, released, "ls_0"]
    renewed = ada.renew_all(named, idempotency_key="once")
    assert [(each.id, each.remaining_seconds) for each in renewed.items] == [(each.id, 60) for each in kept]
    assert renewed.lost == [short.id, released.id, "ls_0"]
    assert [each.type for each in app.events(after=released.seq)] == ["lease.expired", *["lease.renewed"] * 3]

    ada.release(kept[2])
    again = ada.renew_all(named, idempotency_key="once")
    assert (again.seq, len(again.items), kept[2].id in again.lost) == (renewed.seq, 2, True)
    assert ada.renew_all([]).items == []
    app.join("bo").claim("name:theirs")
    assert [each.remaining_seconds for each in ada.renew_all(ttl_seconds=90).items] == [90, 90]


def test_a_renewal_of_many_is_refused_whole(lite, monkeypatch):
    ada = lite.join("ada")
    mine, theirs = ada.claim("name:mine"), lite.join("bo").claim("name:theirs")
    with pytest.raises(Forbidden, match="bo holds"):
        ada.renew_all([mine, theirs])
    with pytest.raises(Forbidden):
        lite.join("rex", "reader").renew_all()
    with pytest.raises(Refusal, match="200"):
        ada.renew_all([f"ls_{number}" for number in range(201)])
    monkeypatch.setattr(renewals, "RENEWED_MAX", 2)
    ada.claim([f"thread:{ada.add(title).id}" for title in ("One", "Two")])
    with pytest.raises(Refusal, match="at most 2 leases, and fewer large ones"):
        ada.renew_all()
    assert lite.events(type="lease.renewed") == []


def test_the_command_renews_all_in_the_urgent_lane_and_exits_with_3_for_a_loss(lite, monkeypatch):
    ada, cli, lanes, submit = lite.join("ada"), Cli(lite, "ada"), [], lite.node.writer.submit
    kept, lost = ada.claim("name:kept"), ada.claim("name:lost", ttl_seconds=1)
    lite.clock.move(1)
    monkeypatch.setattr(lite.node.writer, "submit", lambda *call, urgent: lanes.append(urgent) or submit(*call))
    result = cli("renew", "--all", status=3)
    assert (kept.id in result.stdout, lost.id in result.stderr, lanes) == (True, True, [True])
    cli("renew", "--all")


@pytest.mark.parametrize(
    "paths", [[f"path:{n}.py" for n in range(9)], [f"path:{n}/{'a' * 250}/{'b' * 250}.py" for n in range(2)]]
)
def test_a_large_lease_counts_for_more_among_those_renewed_at_once(lite, monkeypatch, paths):
    monkeypatch.setattr(renewals, "RENEWED_MAX", 2)
    large = lite.admin.claim(paths)
    assert [each.id for each in lite.admin.renew_all().items] == [large.id]
    lite.admin.claim("name:db")
    with pytest.raises(Refusal, match="fewer large ones"):
        lite.admin.renew_all()
