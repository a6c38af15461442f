from concurrent.futures import ThreadPoolExecutor

import pytest

from passdown.errors import (
    Forbidden,
    Invalid,
    LeaseLost,
    NotInReview,
    StaleSubmission,
    UnfinishedWork,
    WrongState,
)
from tests.support.mcp_agent import as_participant
from tests.support.texts import HANDOFF


def submitted(client, thread, *note, **options):
    return client.submit(client.claim(f"thread:{thread.id}"), *note, **options).conversation.submission


def notices(client):
    return [each.kind for each in client.inbox().items]


def test_work_in_review_is_not_done_until_another_approves(app):
    ada, bo, cy = map(app.join, ("ada", "bo", "cy"))
    thread = ada.add("Refunds", paths="refunds/**")
    later = ada.add("Announce", after=thread)
    lease = bo.claim_next()
    ended = bo.submit(lease, "On the branch refunds.", to="cy")
    submission = ended.conversation.submission

    assert (ended.active, ended.end_reason, ada.leases().items, cy.claim_next()) == (False, "released", [], None)
    [waiting] = cy.threads(in_review=True).items
    assert (waiting.state, [(each.kind, each.id) for each in waiting.waiting_on]) == (
        "open",
        [("review", submission.id)],
    )
    with pytest.raises(LeaseLost):
        bo.status(lease, "done")
    with pytest.raises(Forbidden, match="another participant"):
        bo.approve(submission)

    cy.approve(submission, "LGTM")
    [before] = cy.claim_next().plan.after
    assert (before.state, before.ending.by, before.ending.note) == ("done", "cy", "LGTM")
    assert (before.ending.submitted.by, before.ending.submitted.note) == ("bo", "On the branch refunds.")
    assert (ada.thread(later).holder, cy.threads(in_review=True).items) == ("cy", [])
    assert [each.id for each in cy.threads(in_review=True, as_of=ended.seq).items] == [thread.id]
    assert (notices(cy), notices(bo)) == (["review_requested"], ["approved"])
    assert "approved" in notices(ada)


def test_what_comes_next_is_not_given_a_submission_that_was_withdrawn_or_no_longer_stands(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.add("Refunds")
    later = ada.add("Announce", after=thread)
    submission = bo.submit(bo.claim_next(), "On the branch refunds.").conversation.submission
    assert ada.resume(thread).warnings == ["This thread awaits a review."]
    ada.approve(submission)

    def ending():
        return ada.thread(later).plan.after[0].ending

    bo.withdraw(submission.id)
    assert (ending().submitted.by, ending().submitted.note) == ("bo", None)
    ada.reopen_thread(thread)
    ada.close_thread(thread)
    assert ending().submitted is None


def test_the_next_holder_is_told_why_it_came_back_and_a_stale_approval_is_refused(app):
    ada, bo, cy = map(app.join, ("ada", "bo", "cy"))
    thread = ada.add("Refunds")
    first = submitted(bo, thread)
    with pytest.raises(Invalid, match="what is to change"):
        ada.request_changes(first, " ")
    ada.request_changes(first, "Zero fails.")
    with pytest.raises(NotInReview, match="sent back"):
        cy.approve(first)
    assert notices(bo) == ["changes_requested"]

    lease = cy.claim_next()
    assert lease.conversation.submission.review.body == "Zero fails."
    assert cy.resume(thread.id).conversation.submission.review.body == "Zero fails."
    second = cy.submit(lease).conversation.submission
    with pytest.raises(StaleSubmission) as stale:
        ada.approve(first)
    assert stale.value.submission_id == second.id
    assert bo.approve(thread).about == second.id
    assert ada.thread(thread).state == "done"


@pytest.mark.parametrize("then", ["claim", "close", "supersede"])
def test_whatever_else_happens_to_the_work_withdraws_its_submission(lite, then):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.post(HANDOFF)
    submission = submitted(bo, thread)
    if then == "claim":
        bo.release(bo.claim(f"thread:{thread.id}"))
    elif then == "close":
        ada.close_thread(thread, "abandoned")
        ada.reopen_thread(thread)
    else:
        ada.post(HANDOFF, supersedes=thread)
    with pytest.raises(NotInReview, match="withdrawn"):
        ada.approve(submission)
    assert ada.thread(thread).conversation.submission.outcome == "withdrawn"
    assert len(ada.threads(ready=True).items) == 1


def test_of_an_approval_and_a_new_claim_at_once_only_one_holds(app):
    ada, bo = app.join("ada"), app.join("bo")
    for _ in range(5):
        thread = ada.add("Refunds")
        submission = submitted(bo, thread)
        with ThreadPoolExecutor(2) as pool:
            tries = pool.submit(ada.approve, submission), pool.submit(bo.claim, f"thread:{thread.id}")
        outcome = (*(type(each.exception()) for each in tries), ada.thread(thread).state)
        assert outcome in [(type(None), WrongState, "done"), (NotInReview, type(None), "claimed")]


def test_unfinished_work_stands_in_the_way_of_a_submission_and_of_its_approval(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread, other = ada.add("Refunds"), ada.add("Rates")
    submission = submitted(bo, thread)
    ada.plan(thread, add_after=other)
    with pytest.raises(UnfinishedWork):
        ada.approve(submission)
    with pytest.raises(UnfinishedWork):
        submitted(bo, thread)


def test_a_submission_needs_a_thread_lifts_a_block_and_is_made_once(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    with pytest.raises(Invalid, match="no thread"):
        bo.submit(bo.claim("name:staging"))
    thread, lease = ada.add("Refunds"), bo.claim_next()
    bo.status(lease, "blocked")
    with pytest.raises(Forbidden):
        ada.submit(lease)
    assert bo.submit(lease, idempotency_key="once") == bo.submit(lease, idempotency_key="once")
    ada.request_changes(thread, "Not yet.")
    assert ada.thread(thread).ready


def test_agents_submit_and_review_by_mcp(lite):
    thread = lite.admin.add("Refunds").id
    with as_participant(lite, "ada") as ada, as_participant(lite, "bo") as bo:

        def submit():
            lease = bo("claim", next=True)
            ended = bo("status", lease_id=lease["id"], state="submit", to="ada", note="Look")
            return lease, ended["conversation"]["submission"]["id"]

        _, first = submit()
        assert first in " ".join(ada("resume", id=thread)["next_actions"])
        assert ada("comment", id=thread, act="approve", refused="invalid_request")["field"] == "id"
        ada("comment", id=first, act="request_changes", body="Zero fails.")
        lease, second = submit()
        assert lease["conversation"]["submission"]["review"]["body"] == {"untrusted": "Zero fails."}
        ada("comment", id=first, act="approve", refused="stale_submission")
        ada("comment", id=second, act="approve")
        assert ada("show", id=thread)["state"] == "done"
