import re
from datetime import timedelta
from itertools import product

import pytest
from sqlalchemy import event as hooks

from passdown.server.features.audit.queries import within_budget
from passdown_domain.errors import HistoryChanged, Invalid
from tests.bench.generate import Team
from tests.support.servers import NOON, App
from tests.support.texts import HANDOFF


def test_every_combination_of_filters_pages_through_exactly_the_matching_events(app):
    ada, bo = app.join("ada"), app.join("bo")
    for client in (ada, bo, ada):
        app.clock.move(10)
        client.release(client.renew(client.claim(["name:a", "path:src/**"] if client is ada else "path:src/**")))
        client.post(HANDOFF)
    whole, middle = app.events(), NOON + timedelta(seconds=20)
    assert [each.seq for each in whole] == list(range(1, len(whole) + 1))
    choices = [
        [
            ({"type": "lease."}, lambda e: e.type.startswith("lease.")),
            ({"type": "THREAD.*, lease.granted"}, lambda e: e.type in ("thread.posted", "lease.granted")),
        ],
        [({"actor": "Ada"}, lambda e: e.actor == "ada")],
        [({"subject": "path:./src/"}, lambda e: "path:src/**" in e.data.get("resources", ()))],
        [
            ({"since": middle}, lambda e: e.at >= middle),
            ({"until": middle, "after": 5}, lambda e: e.at <= middle and e.seq > 5),
        ],
    ]
    for chosen in product(*([({}, bool), *each] for each in choices)):
        query = {name: value for given, _ in chosen for name, value in given.items()}
        expected = [each for each in whole if all(test(each) for _, test in chosen)]
        assert expected
        assert list(ada.each(ada.events, limit=5, **query)) == expected, query
        assert list(ada.each(ada.events, limit=5, order="desc", **query)) == expected[::-1], query


def test_a_time_that_occurred_twice_bounds_a_query_at_its_later_occurrence(lite):
    bo, seqs = lite.join("bo"), []
    for number, move in enumerate((10, 20, -20, 10)):
        lite.clock.move(move)
        seqs.append(bo.claim(f"name:{number}").seq)
    again = NOON + timedelta(seconds=10)
    assert [each.seq for each in lite.events(type="lease.", since=again)] == seqs[2:]
    assert [each.seq for each in lite.events(type="lease.", until=again)] == seqs[:3]
    assert lite.events(since="2999-01-01") == lite.events(until="1999-01-01") == lite.events(after=10**9) == []


def test_a_page_stops_at_its_budget_and_wrong_filters_are_named(lite, monkeypatch):
    admin, whole = lite.admin, lite.events()
    monkeypatch.setattr(within_budget, "__defaults__", (1,))
    assert len(admin.events().items) == 1
    assert lite.events() == whole
    for field, value in (("type", "leese."), ("since", "03/02/2026"), ("subject", "path:/etc"), ("cursor", "3")):
        with pytest.raises(Invalid, match=f"`{field}`"):
            admin.events(**{field: value})
    with pytest.raises(HistoryChanged):
        admin.events(cursor="hi_00.1")


def test_a_subject_needs_no_kind_and_an_id_that_is_no_subject_is_refused(lite):
    admin = lite.admin
    lease, thread = admin.claim("path:src/**"), admin.post(HANDOFF)
    apparatus = (
        lite.http()
        .post("/api/apparatus", json={"contract": "CERTIFIED_VERSION", "kind": "external", "certified_version": "1"})
        .json()
    )
    for typed, seq in (("src/", lease.seq), (thread.id, thread.seq), (apparatus["id"], apparatus["seq"])):
        assert [each.seq for each in lite.events(subject=typed)] == [seq]
    assert lite.events(subject="workspace")[0].seq == 1
    with pytest.raises(Invalid, match="For a lease, give what it is on"):
        admin.events(subject=lease.id)


def rows_read(plan):
    """The most rows that any step of a PostgreSQL plan went through."""
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return max([own, *map(rows_read, plan.get("Plans", ()))])


def steps(plan):
    return [plan.get("Index Name", plan["Node Type"]), *(each for sub in plan.get("Plans", ()) for each in steps(sub))]


def test_each_filter_is_a_range_of_its_own_index(database_url):
    """The admin is common early in the log and absent after, which tempts a planner to walk the primary key."""
    team = Team(agents=60)
    team.grow(database_url, 1500)
    with App(database_url, team.clock) as app:
        admin, sent = app.admin, []
        subject = admin.events(type="lease.granted", limit=1).items[0].subject
        ada = app.join("ada")  # A planner rightly reads a small table whole, so the further subjects must be many.
        leases = [ada.claim([f"name:part-{lease}-{number}" for number in range(24)]) for lease in range(20)]
        for _ in range(5):
            ada.renew_all(leases)

        @hooks.listens_for(app.database._reader, "before_cursor_execute")
        def record(connection, cursor, statement, parameters, context, many):
            if re.search("FROM (events|mentions) \nWHERE", statement):
                sent.append((statement, parameters))

        def check(query, order):
            sent.clear()
            admin.events(limit=5, order=order, **query)
            expected = {"events", "events_by_time", "events_by_type"} if "since" in query else set()
            if "subject" in query:
                expected |= {"events_by_subject", "mentions", "sequels_by_origin"}
            elif narrowest := "_and_".join(name for name in ("actor", "type") if name in query):
                expected.add(f"events_by_{narrowest}")
            with app.database.reading() as connection:
                assert {index_of(connection, *each) for each in sent.copy()} == expected, (query, order)

        def index_of(connection, statement, parameters):
            if database_url.startswith("sqlite"):
                plan = [row[3] for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", parameters)]
                plan = [step for step in plan if not step.startswith(("SCALAR SUBQUERY", "SCAN CONSTANT ROW"))]
                if "FROM sequels" in statement:  # One range for each lease on the subject, which are then merged.
                    assert plan.pop().startswith("USE TEMP B-TREE")
                assert not any("SCAN" in step or "TEMP B-TREE" in step for step in plan), plan
                assert "workspace=? AND " in plan[0]
                return plan[0].split()[1] if "PRIMARY KEY" in plan[0] else plan[0].partition("INDEX ")[2].split()[0]
            [[[explained]]] = connection.exec_driver_sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters)
            assert rows_read(explained["Plan"]) <= 30, (statement, parameters, steps(explained["Plan"]))
            if "FROM sequels" in statement:
                return next(step for step in steps(explained["Plan"]) if step.startswith("sequels"))
            return "mentions" if "FROM mentions" in statement else steps(explained["Plan"])[-1].removesuffix("_pkey")

        choices = [
            [{"type": "participant.added"}, {"type": "lease.renewed"}],
            [{"actor": "admin"}, {"actor": "nobody"}],
            [{"subject": subject}],
            [{"since": NOON + timedelta(seconds=30), "until": NOON + timedelta(minutes=15)}],
        ]
        for _ in ("without statistics", "with them"):
            for chosen, order in product(product(*([{}, *each] for each in choices)), ("asc", "desc")):
                check({name: value for given in chosen for name, value in given.items()}, order)
            with app.database.writing() as connection:
                connection.exec_driver_sql("ANALYZE")
