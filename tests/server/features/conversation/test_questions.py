import asyncio
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from passdown import AsyncClient
from passdown.errors import AlreadyAnswered, Conflict, Forbidden, Invalid, NotFound, QuestionWithdrawn, WrongState
from passdown_domain.conversation.rules import COMMENT_MAX, OPEN_QUESTIONS_MAX
from tests.support.mcp_agent import as_participant
from tests.support.servers import App
from tests.support.texts import HANDOFF, REPLY


def ids(page):
    return [each.id for each in page.items]


def test_a_thread_waits_for_the_answer_and_the_next_holder_is_given_it(app):
    ada, bo, cy = map(app.join, ("ada", "bo", "cy"))
    thread = ada.add("Refunds")
    bo.claim_next(ttl_seconds=60)
    question = bo.ask(thread, "Which currency?", to="@Ada", options=["EUR", " EUR ", "USD"])
    app.clock.move(60)
    ada.comment(thread, "Let me think.")

    assert cy.claim_next() is None
    assert [(each.kind, each.id) for each in ada.thread(thread).waiting_on] == [("question", question.id)]
    [listed] = cy.questions(open=True, to="ADA").items
    assert (listed.label, listed.options, listed.answer) == ("Refunds", ("EUR", "USD"), None)
    assert cy.questions(to="cy").items == []

    cy.answer(question, "Neither")
    with pytest.raises(AlreadyAnswered) as refused:
        ada.answer(question, "EUR")
    assert refused.value.answered_by == "cy"
    [told] = cy.claim_next().conversation.answered
    assert (told.body, told.answer.author, told.answer.body) == ("Which currency?", "cy", "Neither")
    assert (ids(ada.questions(open=True)), ids(ada.questions(open=False))) == ([], [question.id])

    assert ids(ada.questions(open=True, as_of=question.seq)) == [question.id]
    assert ada.question(question, as_of=question.seq).answer is None
    with pytest.raises(NotFound):
        ada.question(question, as_of=thread.seq)


def test_of_many_answers_at_once_one_is_taken(app):
    ada = app.join("ada")
    question = ada.ask(ada.add("Refunds"), "Which?")
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(ada.answer, question, f"Number {number}") for number in range(6)]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["AlreadyAnswered"] * 5 + ["NoneType"]


def test_only_the_asker_or_an_admin_withdraws_a_question_which_ends_the_wait(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.add("Refunds")
    first, second = bo.ask(thread, "Which?"), bo.ask(thread, "When?")
    with pytest.raises(Forbidden):
        ada.withdraw(first)
    bo.withdraw(first)
    assert not ada.thread(thread).ready
    lite.admin.withdraw(second.seq)
    assert (ada.thread(thread).ready, ada.questions(open=True).items) == (True, [])
    with pytest.raises(QuestionWithdrawn):
        ada.answer(first, "This")


def test_a_withdrawn_answer_is_hidden_and_its_question_stays_answered(lite):
    ada = lite.join("ada")
    thread = ada.add("Refunds")
    question = ada.ask(thread, "Which?")
    ada.withdraw(ada.answer(question, "A customer's name"))
    assert (ada.question(question).answer.body, ada.thread(thread).ready) == (None, True)


@pytest.mark.parametrize(("released", "state"), [(True, "open"), (False, "claimed")])
def test_the_answer_lifts_a_block_that_was_set_while_it_was_awaited(lite, released, state):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread, lease = ada.add("Refunds"), bo.claim_next()
    question = bo.ask(thread, "Which?")
    bo.status(lease, "blocked", "I asked.")
    if released:
        bo.release(lease)
    ada.answer(question, "This")
    shown = ada.thread(thread)
    assert (shown.state, shown.ready, shown.status) == (state, released, None)
    lite.clock.move(3600)
    lite.sweep()
    assert ada.thread(thread).ready


def test_an_earlier_block_outlasts_the_answer_and_the_asker_is_warned(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread, lease = ada.add("Refunds"), bo.claim_next()
    bo.status(lease, "blocked", "The sandbox is down.")
    question = bo.ask(thread, "Which?")
    assert "will not lift" in question.warnings[0]
    ada.answer(question, "This")
    assert ada.thread(thread).state == "blocked"


def test_questions_and_answers_pass_to_a_successor(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    old = ada.post(HANDOFF)
    settled, answered, withdrawn = (bo.ask(old, text) for text in ("Why?", "Which?", "When?"))
    ada.answer(settled, "Because")
    new = ada.post(HANDOFF, supersedes=ada.post(HANDOFF, supersedes=old))
    assert ids(ada.questions(open=True, thread=new)) == [answered.id, withdrawn.id]
    with pytest.raises(WrongState, match="Go on with"):
        bo.ask(old, "Hello?")

    assert ada.answer(answered, "This").thread_id == new.id
    bo.withdraw(withdrawn)
    assert [each.answer.body for each in bo.claim_next().conversation.answered] == ["This", "Because"]


def test_a_question_is_not_open_while_its_thread_is_finished(lite):
    ada = lite.join("ada")
    thread, lease = ada.add("Refunds"), ada.claim_next()
    question = ada.ask(thread, "Which?")
    ada.status(lease, "done")
    assert (ada.questions(open=True).items, ada.wait_for_answer(question, 60).answer) == ([], None)
    with pytest.raises(WrongState, match="Comment on it"):
        ada.ask(thread, "When?")
    ada.reopen_thread(thread)
    assert (ids(ada.questions(open=True)), ada.thread(thread).ready) == ([question.id], False)


def test_the_addressee_must_be_able_to_answer(lite):
    ada, _ = lite.join("ada"), lite.join("rex", "reader")
    thread = ada.add("Refunds")
    for to, error in [("rex", Invalid), ("ada", Invalid), ("nobody", NotFound)]:
        with pytest.raises(error):
            ada.ask(thread, "Which?", to=to)


def test_resume_gives_the_latest_answer_first_and_keeps_its_limit_at_the_worst(lite):
    names = [letter * 64 for letter in "𠀀𠀁"]
    asker, lead = map(lite.join, names)
    thread, text = lead.post(HANDOFF), f"@{names[0]} @{names[1]} ".ljust(COMMENT_MAX, "\x01")
    many = {"to": names[1], "options": [str(number).ljust(200, "\x01") for number in range(10)]}
    asker.submit(asker.claim_next(), text[:2000], to=names[1])
    lead.request_changes(thread, text)
    for number in range(4):
        lead.answer(asker.ask(thread, text, **many), f"{number} {text}"[:COMMENT_MAX])
    for _ in range(OPEN_QUESTIONS_MAX):
        asker.ask(thread, text, **many)
    with pytest.raises(Conflict, match="20 open questions"):
        asker.ask(thread, "One more?")

    parent, before = lead.add("P" * 160), lead.add("B" * 160)
    lead.plan(thread, parent=parent, add_after=before)
    for each in (parent, before):
        lead.close_thread(each, "abandoned", text[:2000])
    lease = asker.claim(f"thread:{thread.id}")
    asker.reply(thread, REPLY)
    asker.status(lease, "blocked", text[:2000])

    raw = lite.http().get(f"/api/threads/{thread.id}/resume").content
    assert len(raw) < 8000
    assert raw.index(b'"conversation"') < raw.index(b'"objective"')
    brief, whole = lead.resume(thread.id).conversation, lead.resume(thread.id, full=True).conversation
    assert brief.answered[0].answer.body.startswith("3")
    assert len(brief.open) + brief.more_open == len(whole.open) == OPEN_QUESTIONS_MAX
    assert len(msgspec.json.encode(lease)) < 200_000


def test_an_answer_on_one_node_ends_a_wait_on_another_and_wakes_next(app):
    ada = app.join("ada")
    thread = ada.add("Refunds")
    question = ada.ask(thread, "Which?")
    assert ada.wait_for_answer(question, 0.05).open

    async def waits(url):
        async with AsyncClient(url, app.tokens["ada"]) as client:
            waiting = asyncio.gather(client.wait_for_answer(question, 40), client.claim_next(wait_seconds=40))
            await asyncio.sleep(0.2)
            await asyncio.to_thread(ada.answer, question, "This")
            return await asyncio.wait_for(waiting, 30)

    with App(app.database_url, app.clock) as other:
        answered, lease = asyncio.run(waits(other.url))
    assert answered == lease.conversation.answered[0]


def test_an_agent_asks_answers_reads_and_withdraws_by_mcp(lite):
    thread = lite.admin.add("Refunds").id
    with as_participant(lite, "ada") as ada, as_participant(lite, "bo") as bo:
        assert bo("comment", id=thread, body="@ada hello")["mentions"] == ["ada"]
        question = bo("comment", id=thread, act="ask", body="Which?", to="ada", options=["EUR"])["id"]
        bo("comment", id=bo("comment", id=thread, act="ask", body="When?")["id"], act="withdraw")
        [asked] = ada("resume", id=thread)["conversation"]["open"]
        assert (asked["id"], asked["options"]) == (question, {"untrusted": ["EUR"]})

        assert ada("comment", id=thread, act="answer", body="EUR", refused="invalid_request")["field"] == "id"
        assert ada("comment", id=question, refused="invalid_request")["field"] == "body"
        ada("comment", id=question, body="EUR")
        ada("comment", id=question, body="USD", refused="already_answered")
        assert bo("show", id=question)["answer"]["body"] == {"untrusted": "EUR"}
        assert bo("claim", next=True)["conversation"]["answered"][0]["answer"]["body"] == {"untrusted": "EUR"}
        assert len(bo("show", id=thread)["comments"]["items"]) == 4
