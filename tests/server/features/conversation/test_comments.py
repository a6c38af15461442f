import pytest

from passdown.errors import Forbidden, Invalid, LeaseHeld, RubricRejected, SecretDetected
from passdown.server.app import PROJECTIONS
from passdown_domain.conversation.rules import COMMENT_MAX
from tests.support.evidence import CERTIFIED, Solver
from tests.support.pages import Visitor, words
from tests.support.texts import HANDOFF, REPLY


def test_a_comment_is_not_judged_and_changes_no_state(app):
    ada, bo = app.join("ada"), app.join("bo")
    thread = ada.post(HANDOFF)
    app.join("gone")
    app.admin.revoke_participant("gone")
    said = bo.comment(thread, "LGTM @Ada @gone\r\n")

    assert (said.mentions, len(said.warnings)) == (("ada",), 1)
    shown = ada.thread(thread)
    [comment] = shown.comments.items
    assert (comment.id, comment.kind, comment.author, comment.body) == (said.id, "comment", "bo", "LGTM @Ada @gone")
    assert (shown.ready, shown.reply_count, shown.comment_count, shown.conversation) == (True, 0, 1, None)
    assert "LGTM" not in str(ada.resume(thread.id))
    assert ada.thread(thread, as_of=thread.seq).comments.items == []


def test_all_that_was_said_stands_in_one_timeline_in_either_order(app):
    ada, bo = app.join("ada"), app.join("bo")
    thread = ada.post(HANDOFF)
    lease = bo.claim(["name:staging", f"thread:{thread.id}"])
    bo.status(lease, "working", "Looking")
    question = bo.ask(thread, "Which?")
    bo.reply(thread, REPLY, lease=lease)
    ada.answer(question, "This")
    bo.submit(lease)
    ada.approve(thread)
    ada.reopen_thread(thread, "Not quite")
    ada.comment(thread, "Sorry")
    ada.close_thread(thread, "abandoned")

    kinds = ["status", "question", "reply", "answer", "submission", "review", "reopening", "comment", "closing"]
    forward = list(ada.each(ada.timeline, thread=thread, limit=2))
    assert [each.kind for each in forward] == kinds
    assert [each.body for each in forward] == [
        "Looking",
        "Which?",
        REPLY,
        "This",
        None,
        None,
        "Not quite",
        "Sorry",
        None,
    ]
    assert list(ada.each(ada.timeline, thread=thread, limit=2, order="desc")) == forward[::-1]
    assert ada.timeline(thread, as_of=question.seq).items == forward[:2]

    with Visitor(app) as visitor:
        page = visitor.sign_in("ada").get(f"/threads/{thread.id}")
    anchors = [page.text.index(f'id="{each.id}"') for each in forward if each.id]
    assert anchors == sorted(anchors)
    assert "bo asked" in words(page)


def test_a_comment_is_found_until_it_is_withdrawn(app):
    ada, bo, auditor = app.join("ada"), app.join("bo"), app.join("aud", "auditor")
    thread = ada.add("Refunds")
    said = bo.comment(thread, "The zeppelin account is affected.")
    [found] = ada.discover("zeppelin").candidates
    assert (found.id, found.match_reasons) == (thread.id, ['"zeppelin" in comment'])

    with pytest.raises(Forbidden):
        ada.withdraw(said)
    bo.withdraw(said)
    assert ada.discover("zeppelin").candidates == []
    [past] = ada.thread(thread, as_of=said.seq).comments.items
    assert (past.body, past.withdrawn) == (None, True)
    assert "zeppelin" in auditor.get_comment(said).body


def test_readers_and_tasks_write_none_of_it(lite):
    ada = lite.join("ada")
    thread, other = ada.add("Refunds"), ada.add("Invoices")
    question, lease = ada.ask(thread, "Which?"), ada.claim(f"thread:{thread.id}")
    ada.submit(ada.claim(f"thread:{other.id}"))
    task = Solver(lite, lite.admin.register_apparatus(CERTIFIED, certified_version="v1")).task
    outsiders = [lite.join("rex", "reader"), lite.join("aud", "auditor"), lite.client(task.token)]
    before = len(lite.events())
    for client in outsiders:
        for write, *arguments in [
            (client.comment, thread, "Hello"),
            (client.ask, thread, "Why?"),
            (client.answer, question, "So"),
            (client.withdraw, question),
            (client.submit, lease),
            (client.approve, other),
            (client.request_changes, other, "No"),
        ]:
            with pytest.raises(Forbidden):
                write(*arguments)
    assert len(lite.events()) == before


def test_empty_long_and_secret_texts_are_refused(lite):
    ada = lite.join("ada")
    thread, token = ada.add("Refunds"), lite.tokens["ada"]
    question, lease = ada.ask(thread, "Which?"), ada.claim(f"thread:{thread.id}")
    before = len(lite.events())
    for write, target in [(ada.comment, thread), (ada.ask, thread), (ada.answer, question)]:
        for text in (" \n", "x" * (COMMENT_MAX + 1)):
            with pytest.raises(Invalid, match="`body`"):
                write(target, text)
    for write, target in [(ada.comment, thread), (ada.answer, question), (ada.submit, lease), (ada.approve, thread)]:
        with pytest.raises(SecretDetected):
            write(target, f"Use {token}")
    with pytest.raises(SecretDetected):
        ada.ask(thread, "Which?", options=[token])
    assert len(lite.events()) == before


def test_a_refused_reply_that_reads_like_a_remark_points_to_comment(lite):
    ada = lite.join("ada")
    thread = ada.post(HANDOFF)

    def refusal(write, *arguments):
        with pytest.raises(RubricRejected) as refused:
            write(*arguments)
        return refused.value.detail

    assert "`comment`" in refusal(ada.reply, thread, "LGTM")
    assert "`ask`" in refusal(ada.reply, thread, "can you release parse.py?")
    assert "`comment`" not in refusal(ada.reply, thread, "I will look at the garden fence some other day. " * 5)
    assert "`comment`" not in refusal(ada.post, "LGTM")


def test_lease_held_says_how_to_reach_the_holder(lite):
    ada, holder = lite.join("ada"), lite.join("Bo Li")
    thread = ada.add("Refunds")
    holder.claim([f"thread:{thread.id}", "path:refunds/**"])
    holder.claim("name:staging")
    for resource, where in [
        (f"thread:{thread.id}", thread.id),
        ("path:refunds/a.py", thread.id),
        ("name:staging", "THREAD"),
    ]:
        with pytest.raises(LeaseHeld) as held:
            ada.claim(resource)
        assert held.value.detail.endswith(f"passdown comment {where} '@Bo Li TEXT'")
    assert ada.comment(thread, "@Bo Li TEXT").mentions == ("Bo Li",)


def test_replayable_rebuilt_conversation_equals_the_live(app):
    ada, bo = app.join("ada"), app.join("bo")
    old = ada.post(HANDOFF)
    asked = [bo.ask(old, f"Question {number}?") for number in range(3)]
    ada.comment(old, "From elsewhere", source_id="1")
    new = ada.post(HANDOFF, supersedes=old)
    bo.withdraw(asked[0])
    ada.answer(asked[1], "Yes")
    bo.submit(bo.claim(f"thread:{new.id}"))
    ada.approve(new)
    workspace = ada.whoami().workspace_id

    def rows(connection):
        return {table.name: set(connection.execute(table.select())) for table in PROJECTIONS.tables}

    with app.database.writing() as connection:
        live = rows(connection)
        app.store.rebuild(connection, workspace)
        assert rows(connection) == live
    assert all(live[name] for name in ("comments", "comment_sources", "questions", "questions_past"))
