import re
import shlex
from datetime import timedelta

import pytest

from passdown.errors import EvidenceRequired, Forbidden, Invalid, ReviewRequired
from tests.promises.releases import RELEASES, released
from tests.support.backlogs import bead, beads_file, move_in, said
from tests.support.cli import Cli
from tests.support.pages import Visitor, words
from tests.support.texts import HANDOFF

REFUSALS = {"evidence": EvidenceRequired, "review": ReviewRequired}


def require(server, *required):
    Cli(server)("topic", "require", "backlog", *required)


def run(server, client, exit_status=0, ago=timedelta()):
    return client.record_run("pytest", exit_status, started_at=server.clock.now - ago, duration_seconds=1).id


def test_evidence_is_a_run_that_passed_and_that_the_holder_made_since_the_claim(app):
    ada, bo = app.join("ada"), app.join("bo")
    thread, early = ada.add("Refunds"), run(app, bo)
    require(app, "evidence")
    lease, withdrawn = bo.claim_next(), run(app, bo)
    assert lease.plan.done_requires == ("evidence",)
    bo.withdraw(bo.observation(withdrawn).seq)
    service = bo.register_apparatus("NO_CONTINUITY_CERTIFICATE", kind="external")
    flawed = {
        "None is cited": [withdrawn],
        "before the claim": [early, run(app, bo, ago=timedelta(minutes=6))],
        "exit status 1": [run(app, bo, 1)],
        "made by ada": [run(app, ada)],
        "is no run": [bo.observe(service, "tests passed", 1, "1", method="pytest").id],
    }
    for flaw, cited in [("None is cited", []), *((why, [each]) for why in flawed for each in flawed[why])]:
        with pytest.raises(EvidenceRequired, match=flaw):
            bo.status(lease, "done", cites=cited)
        with pytest.raises(EvidenceRequired, match=flaw):
            bo.submit(lease, cites=cited)
    bo.status(lease, "done", cites=[early, run(app, bo, ago=timedelta(minutes=1))])
    assert ada.thread(thread).state == "done"


@pytest.mark.parametrize("required", REFUSALS)
def test_no_route_gets_round_the_rule(lite, required, tmp_path):
    ada, refusal = lite.join("ada"), REFUSALS[required]
    thread, free = ada.add("Refunds"), ada.post(HANDOFF)
    require(lite, required)
    with pytest.raises(refusal):
        ada.close_thread(thread)
    with pytest.raises(refusal, match="--topic backlog"):
        lite.admin.post(HANDOFF, supersedes=thread)
    with pytest.raises(Forbidden):
        ada.put_topic("backlog", {"done_requires": []})

    ada.close_thread(thread, "abandoned")
    with pytest.raises(refusal):
        ada.post(HANDOFF, supersedes=thread)
    successor = ada.post(title="Refunds again", topic="backlog", supersedes=thread)
    lease = lite.admin.claim([f"thread:{free.id}", f"thread:{successor.id}"])
    with pytest.raises(refusal):
        lite.admin.status(lease, "done")
    with Visitor(lite) as visitor:
        page = visitor.sign_in().submit(f"/threads/{successor.id}", do="status", state="done", lease_id=lease.id)
    assert page.status_code == 409

    report = move_in(ada, beads_file(tmp_path, bead("a", status="closed")))
    assert "An admin can override" in said(report, "parked")["a"]
    assert ada.threads(state="done").items == []


def test_an_approval_needs_the_evidence_that_is_required_by_then(lite):
    ada, bo = lite.join("ada"), lite.join("bo")
    thread = ada.add("Refunds")
    submission = bo.submit(bo.claim_next()).conversation.submission
    require(lite, "evidence")
    with pytest.raises(EvidenceRequired, match=f"request-changes {submission.id}"):
        ada.approve(thread)


def test_one_who_has_a_good_run_is_not_told_to_make_another(lite):
    bo = lite.join("bo")
    bo.add("Refunds")
    require(lite, "evidence", "review")
    lease, failed, passed = bo.claim_next(), run(lite, bo, 1), run(lite, bo)
    with pytest.raises(ReviewRequired, match=f"done. Run `passdown submit {lease.id} --cite {passed}`"):
        bo.status(lease, "done", cites=[failed, passed])
    with pytest.raises(ReviewRequired, match="passdown attest"):
        bo.status(lease, "done", cites=[failed])


def test_an_admins_closing_is_shown_as_an_override(lite):
    admin, ada = Cli(lite), lite.join("ada")
    plain, thread = ada.add("Rates"), ada.add("Refunds")
    later = ada.add("Announce", after=thread)
    assert "override" not in admin("close", plain.id).stdout
    require(lite, "review", "evidence")

    told = "override of the required evidence and review"
    assert told in admin("close", thread.id).stdout
    for command in [
        ("show", thread.id),
        ("resume", thread.id),
        ("claim", later.id),
        ("report", "--since", "2026-01-01"),
    ]:
        assert told in admin(*command).stdout, command
    assert "overrides evidence and review" in admin("log", "--type", "thread.closed").stdout
    with Visitor(lite) as visitor:
        assert told in words(visitor.sign_in().get(f"/threads/{thread.id}"))
    assert ada.reopen_thread(thread).overrides == ()


@pytest.mark.parametrize("required", [["evidence"], ["review"], ["evidence", "review"]], ids=" ".join)
@pytest.mark.parametrize("claimed", [True, False])
def test_the_commands_that_a_refusal_gives_satisfy_it(lite, required, claimed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    require(lite, *required)
    bo = Cli(lite, "bo")
    thread = bo.json("add", "Refunds")["id"]
    if claimed:
        bo("claim", thread)
    detail = bo.json(*(("status", "done") if claimed else ("close", thread)), status=1)["detail"]
    for line in re.findall(r"`passdown (.+?)`", detail.partition("An admin")[0]):
        bo(*shlex.split(line.replace("COMMAND", "true")))
    if "review" in required:
        [line] = re.findall(r"`passdown (approve .+?)`", bo.json("close", thread, status=1)["detail"])
        Cli(lite, "ada")(*line.split())
    assert lite.admin.thread(thread).state == "done"


def test_the_rule_is_kept_until_it_is_changed_by_name(lite, tmp_path):
    admin, cli = lite.admin, Cli(lite)
    require(lite, "Review,evidence")
    cli("topic", "require", "backlog", "review", "nothing", status=2)
    with pytest.raises(Invalid, match="done_requires"):
        admin.put_topic("backlog", {"done_requires": ["tests"]})
    assert admin.put_topic("backlog", admin.topic("backlog")).revision == 1
    assert cli.json("topic", "show", "backlog")["done_requires"] == ["evidence", "review"]
    assert [each.done_requires for each in admin.topics().items] == [("evidence", "review"), ()]

    require(lite, "nothing")
    assert lite.join("ada").close_thread(lite.join("ada").add("A title is still enough")).state == "done"


@pytest.mark.parametrize("commit", RELEASES)
def test_a_released_client_still_reads_and_edits_such_a_topic(lite, commit, home, tmp_path):
    require(lite, "review")
    script = tmp_path / "edit.py"
    script.write_text(
        "import msgspec, passdown\n"
        "with passdown.Client() as client:\n"
        "    client.put_topic('backlog', msgspec.structs.replace(client.topic('backlog'), tagline='Ours'))\n"
    )
    released(commit).python(script, home=home, url=lite.url, token=lite.tokens["admin"])
    edited = lite.admin.topic("backlog", with_done_requires=True)
    assert (edited.tagline, edited.done_requires) == ("Ours", ("review",))
