"""`as_of` and the holder query, against what live reads gave at the time."""

import random
from contextlib import suppress

import pytest
from msgspec import to_builtins

from passdown.server.features.audit.holder import find_holder
from passdown.server.features.leases.queries import get_lease, list_leases
from passdown.server.features.threads.queries import get_thread, list_threads
from passdown.server.runtime.context import create_context
from passdown.wire.audit.holders import HolderQuery
from passdown.wire.common import Past
from passdown.wire.leases import LeaseQuery
from passdown.wire.threads import RepliesQuery, ThreadQuery
from passdown_domain.errors import Conflict, Forbidden, Invalid, NotFound
from tests.support.texts import HANDOFF, REPLY

RESOURCES = ("name:deploy", "path:src/**", "path:src/a.py", "path:**/*.md")
STEPS = 40


async def everything(app, thread_ids, lease_ids, as_of=None):
    """Every view that has a past, as a reader gets it."""
    call = await create_context(app.node, app.tokens["rita"])
    lists = [{"order": "desc"}, {"holder": "bo"}, {"state": "open"}]
    views = [await list_threads(call, ThreadQuery(as_of=as_of, **each)) for each in lists]
    views += [await get_thread(call, each, RepliesQuery(as_of=as_of)) for each in thread_ids]
    lists = [{}, {"resource": "path:src/*"}]
    views += [await list_leases(call, LeaseQuery(as_of=as_of, **each)) for each in lists]
    views += [await get_lease(call, each, Past(as_of=as_of)) for each in lease_ids]
    views += [await find_holder(call, HolderQuery(resource=each, at=as_of)) for each in ("src/a.py", *thread_ids[:1])]
    return to_builtins(views)


def less(view, withdrawn):
    """A view without the texts of these events."""
    if isinstance(view, list | tuple):
        return [less(each, withdrawn) for each in view]
    if not isinstance(view, dict):
        return view
    view = {name: less(value, withdrawn) for name, value in view.items()}
    if "note" in view and view["seq"] in withdrawn:
        view["note"] = None
    if "body" in view and view["seq"] in withdrawn:
        view |= {"body": None, "sha256": None, "withdrawn": True}
        view |= {"verdict": None} if "verdict" in view else {}
    if "label" in view and view.get("id", view.get("thread_id")) in withdrawn:
        view |= {"label": "(withdrawn)"} | ({"withdrawn": True} if "withdrawn" in view else {})
    return view


def act(chance, team, threads, leases, texts):
    name = chance.choice(list(team))
    client, lease = team[name], chance.choice(leases[-4:] or [None])
    action = chance.choice(["post", "claim", "claim", "claim", "reply", "close", "under", "under", "under"])
    if not threads or (action == "post" and len(threads) < 4):
        threads.append(client.post(HANDOFF, supersedes=threads[-1] if len(threads) == 3 else None).id)
        texts.append(threads[-1])
    elif action == "reply":
        texts.append(client.reply(chance.choice(threads), REPLY.replace("212", str(chance.randrange(999)))).seq)
    elif action == "close":
        chance.choice([client.close_thread, client.reopen_thread])(chance.choice(threads))
    elif action == "under" and lease:
        client, other = team[lease.holder], "ada" if lease.holder == "bo" else "bo"
        match chance.choice(["renew", "release", "pass", "working", "blocked", "done"]):
            case "renew":
                client.renew(lease, ttl_seconds=90)
            case "release":
                client.release(lease)
            case "pass":
                leases.append(team[other].accept(client.offer(lease, other)))
            case state:
                texts.append(client.status(lease, state, f"Note {len(texts)}").seq)
    else:
        resource = chance.choice([*RESOURCES, *(f"thread:{each}" for each in threads)])
        shared = not resource.startswith("thread") and chance.random() < 0.4
        mode = "shared" if shared else "exclusive"
        leases.append(client.claim(resource, ttl_seconds=chance.choice([30, 120]), mode=mode))


def test_as_of_equals_what_a_live_read_gave_less_withdrawals(app):
    chance = random.Random(app.database_url[:6])
    team, admin = {name: app.join(name) for name in ("ada", "bo")}, app.admin
    app.join("rita", "reader")
    threads, leases, texts, by_seq, by_time, seq = [], [], [], [], [], 0
    for step in range(STEPS):
        app.clock.move(-25 if step % 20 == 15 else -2 if step % 20 == 8 else chance.choice([0, 3, 9, 20]))
        if step % 20 == 15 or chance.random() < 0.2:
            app.sweep()
        with suppress(Conflict, Forbidden, Invalid):
            if step % 5 != 4:
                act(chance, team, threads, leases, texts)
        ids = list(threads), [lease.id for lease in leases[-2:]]
        view, last = app.run(everything(app, *ids)), admin.events(order="desc", limit=1).items[0]
        now = max(app.clock.now, last.at)
        # A time that comes again means its later occurrence.
        by_time = [*(each for each in by_time if each[0] < now), (now, ids, view)]
        if last.seq != seq:
            by_seq.append((seq := last.seq, ids, view))
    assert {"clock.stepped", "lease.expired", "thread.replied"} <= {event.type for event in app.events()}
    app.clock.move(1000)
    withdrawn = set(texts[::2])
    for each in withdrawn:
        admin.withdraw(each)
    withdrawn |= {admin.thread(each).post.seq for each in withdrawn if isinstance(each, str)}
    app.sweep()
    assert min(len(by_seq), len(by_time)) > 12
    for moment, ids, view in by_seq + by_time:
        assert less(app.run(everything(app, *ids, str(moment))), set()) == less(view, withdrawn), moment


def test_the_holder_of_a_thread_comes_with_what_was_on_record(app):
    ada, bo = app.join("ada"), app.join("bo")
    before = app.clock.now
    app.clock.move(1)
    thread = ada.post(HANDOFF)
    lease = bo.claim(f"thread:{thread.id}", ttl_seconds=60)
    app.clock.move(10)
    ada.reply(thread, REPLY)
    expires_at = bo.status(lease, "blocked", "No sandbox.").expires_at
    then = app.clock.now
    app.clock.move(500)
    ada.claim(f"thread:{thread.id}")

    holding = ada.who(thread, then)
    assert (holding.at, holding.lease.id, holding.lease.active) == (then, lease.id, True)
    assert (holding.status.state, holding.status.note) == ("blocked", "No sandbox.")
    assert (holding.at_claim.reply_count, holding.at_claim.state) == (0, "claimed")
    assert holding.at_time.replies.items[0].body == REPLY
    assert ada.who(thread).lease.holder == "ada"
    overdue = ada.who(thread, expires_at)
    assert (overdue.lease, overdue.at_claim, overdue.at_time.state) == (None, None, "blocked")
    assert ada.who(thread, expires_at - expires_at.resolution).lease.id == lease.id
    assert ada.who(thread, before).at_time is ada.who(thread, 0).at_time is None
    assert ada.who(thread, "2999-01-01").at == app.clock.now
    with pytest.raises(NotFound):
        ada.who("th_0123")
    for wrong in (10**6, "lunchtime"):
        with pytest.raises(Invalid, match="`at`"):
            ada.who(thread, wrong)


def test_a_file_finds_every_lease_that_covered_it(app):
    ada, bo = app.join("ada"), app.join("bo")
    leases = [
        ada.claim("path:src/**", mode="shared", repository="shop"),
        bo.claim(["name:x", "path:**/*.py"], mode="shared", repository="shop"),
        bo.claim("path:notes/starry.txt"),
        ada.claim("path:notes/a??b"),
    ]
    for lease in leases:
        {"ada": ada, "bo": bo}[lease.holder].release(lease)

    def holders(typed, **scope):
        holding = ada.who(typed, leases[-1].seq, **scope)
        return [[each.holder for each in some] for some in (holding.leases, holding.overlapping)]

    for typed in ("src/app.py", "path:src/app.py", "./src//app.py", "src\\app.py", " PATH:src/a:b.py "):
        assert holders(typed) == holders(typed, repository="shop") == [["ada", "bo"], []]
    assert holders("src/app.py", repository="other") == [[], []]
    assert holders("src/") == [["ada"], ["bo"]]
    assert holders("notes/star*.txt") == holders("path:notes/star*.txt") == [[], ["bo"]]
    assert holders("notes/a**b") == [["ada"], []]
    assert holders("name:x") == [["bo"], []]
    assert ada.who("src/app.py").leases == []
    for wrong in ("", "/etc/hosts", "../up"):
        with pytest.raises(Invalid, match="`resource`"):
            ada.who(wrong)


def test_nobody_held_anything_at_a_time_that_an_offset_puts_before_the_year_one(lite):
    answer = lite.http().get("/api/audit/holder", params={"resource": "name:a", "at": "0001-01-01T00:00:00+10:00"})
    assert (answer.status_code, answer.json()["seq"], answer.json()["lease"]) == (200, 0, None)
