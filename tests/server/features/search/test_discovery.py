import random

import pytest
from sqlalchemy import select

from passdown.server.app import PROJECTIONS
from passdown.server.eventstore.read_view import all_heads
from passdown_domain.search import index as search_index
from passdown_domain.search.query import parse_query
from passdown_domain.search.ranking import search
from tests.support.handoffs import NOTE, artifact
from tests.support.texts import HANDOFF, REPLY


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a few posts lie in several sealed blocks, and in the open one."""
    monkeypatch.setattr(search_index, "BLOCK_DOCUMENTS", 5)


def ids(client, words, **options):
    return [each.id for each in client.discover(words, **options).candidates]


def ranked(client, words):
    return [(each.id, each.score, each.match_reasons) for each in client.discover(words, limit=20).candidates]


def tables(connection):
    return {table.name: sorted(map(tuple, connection.execute(select(table))), key=repr) for table in PROJECTIONS.tables}


def test_each_database_ranks_exactly_as_a_scan_of_the_texts_does(app):
    words = [
        *("RetryPolicy", "retry_budget", "app/src/main.py:12", "foo-bar", "C++", "Café", "修复账单重试逻辑", "повтор"),
        *("webhooks", "migration", "migrating", "100%", "it's", "AND", "ledger", "PAY-12", "PAY-123", "043609e77f1c"),
    ]
    chance, ada = random.Random(5), app.join("ada")
    documents = [
        {"title": " ".join(chance.sample(words, 3)), "keywords": words[at % len(words)], "body": HANDOFF}
        for at in range(23)
    ]
    threads = [ada.post(HANDOFF, title=each["title"], keywords=each["keywords"]).id for each in documents]
    finding = [
        *("retry_policy", "src/main.py", "foo-bar", "c++", "cafe", "重试", "пофтор", "webhoks", "migrat", "100%"),
        *("AND", '"ledger OR (', "PAY-12", "043609e", "billing", "the ledger migration webhook", "declined", "legder"),
    ]
    for query in [*finding, "zeppelin", "%", "_", "\\", "'; DROP TABLE events; --", "*", "\U0010ffff" * 5]:
        scanned = search(parse_query(query), documents[::-1], 20)
        assert ranked(ada, query) == [(threads[-1 - at], score, reasons) for at, score, reasons in scanned], query
        assert bool(scanned) == (query in finding), query


def test_withdrawn_text_leaves_no_trace_in_any_result_and_a_rebuild_agrees(app):
    ada = app.join("ada")
    for number in range(3):
        thread = ada.post(HANDOFF, title=f"Ledger export {number}")
    queries = ("ledger billing", "ledgar", "quokka", "quokk", "212", "")
    before = [ranked(ada, query) for query in queries], ada.discover().searched
    hidden = [ada.post(HANDOFF, title="Quokka ledgar") for _ in range(3)]
    hidden += [ada.reply(thread, REPLY), ada.publish(artifact(title="Quokka ledger")).seq]
    assert all(ranked(ada, query) != was for query, was in zip(queries, before[0], strict=True))
    for each in hidden:
        ada.withdraw(each)
    assert ([ranked(ada, query) for query in queries], ada.discover().searched) == before

    with app.database.writing() as connection:
        live = tables(connection)
        app.store.rebuild(connection, all_heads(connection)[0].id)
        assert tables(connection) == live
    assert live["search_postings"]
    assert "quokka" not in repr([live["search_postings"], live["search_documents"]])


def test_a_handoff_is_one_labelled_candidate_however_it_matched(lite):
    ada = lite.join("ada")
    long_form = artifact(keywords=["quokka"], sections=[{"heading": "Progress", "body": "Only here: wombat."}])
    thread = ada.post(HANDOFF, title="Retry storm", artifact=ada.publish(long_form).sha256)
    ada.reply(thread, REPLY)
    ada.close_thread(thread)
    note = ada.publish(NOTE.encode()).sha256
    lite.clock.move(2 * 86_400)

    found = ada.discover("quokka")
    [one] = found.candidates
    assert (one.id, one.state, one.freshness.summary) == (thread.id, "done", "2 days old")
    assert (one.match_reasons, found.selection_required) == (['"quokka" in keywords (its artifact)'], True)
    assert ada.discover("9d0e7aa").candidates[0].match_reasons == ['"9d0e7aa" in reply']
    assert sorted(ids(ada, "billing")) == sorted([thread.id, note])
    assert ada.discover("idempotent").candidates[0].title == "Billing retry: stop double charges"
    assert ids(ada, "wombat") == []
    assert ids(lite.client(lite.admin.add_workspace("other").token), "billing") == []


def test_the_list_is_short_and_says_when_there_are_more(lite):
    ada = lite.join("ada")
    newest_first = [ada.post(HANDOFF).id for _ in range(7)][::-1]
    assert ids(ada, "billing") == ids(ada, "") == newest_first[:5]
    assert (ada.discover("billing").more, ada.discover("billing", limit=7).more) == (True, False)
    for query, field in (({"limit": 21}, "limit"), ({"q": "a" * 1001}, "q")):
        assert lite.http().get("/api/discover", params=query).json()["field"] == field
