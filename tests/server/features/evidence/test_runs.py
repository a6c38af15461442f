"""Runs as the server knows them: who reported what and when, and nothing about any clone's files."""

import pytest
from msgspec.structs import replace

from passdown.errors import Forbidden, Invalid, NotFound, SecretDetected
from passdown_domain.evidence.snapshots import Snapshot, digest_of, listing
from tests.support.texts import HANDOFF, REPLY

MANIFEST = {"billing/retry.py": f"100644 {'e' * 40}"}
FILES = Snapshot(
    digest=digest_of(MANIFEST), count=1, paths=("billing",), commit="4be91c2" + "0" * 33, listed=listing(MANIFEST, {})
)


def ran(client, command="pytest tests/billing", status=0, **more):
    told = {"started_at": "2026-03-02T09:00:00Z", "duration_seconds": 1.5, "output": "3 passed", "files": FILES}
    return client.record_run(command, status, **told | more)


def test_a_run_is_an_observation_that_the_server_never_certifies(app):
    ada = app.join("ada")
    run = ran(ada, status=1)
    assert run == ada.observation(run) == ada.observations().items[0]
    assert (run.author, run.kind, run.standing, run.applies_here) == ("ada", "reported", "uncertified", None)
    assert (run.run.passed, run.run.exit_status, run.run.output) == (False, 1, "3 passed")
    assert (run.files, ada.observed_files(run)) == (FILES.summary(), FILES)
    with pytest.raises(Forbidden):
        ran(app.join("reed", "reader"))


def test_posts_replies_and_statuses_cite_runs(app):
    ada = app.join("ada")
    runs = [ran(ada).id for _ in range(4)]
    thread = ada.post(HANDOFF, cites=runs[0])
    lease = ada.claim(f"thread:{thread.id}")
    ada.reply(thread, REPLY, cites=runs[1])
    assert ada.status(lease, "working", cites=runs[2:3] * 2).status.cites == (runs[2],)
    with pytest.raises(Invalid, match=r"cites\[0\]"):
        ada.status(lease, "done", cites="ob_0")
    before = ada.status(lease, "working").seq
    ada.status(lease, "done", cites=[runs[3], runs[0]])
    for shown in (ada.thread(thread), ada.resume(thread.id)):
        assert sorted(each.id for each in shown.evidence) == sorted(runs)
    assert [each.id for each in ada.thread(thread, as_of=before).evidence] == runs[:3]


def test_a_measurement_that_is_tied_to_files_is_still_invalidated_by_its_apparatus(app):
    ada = app.join("ada")
    service = ada.register_apparatus("CERTIFIED_VERSION", kind="external", certified_version="v1")
    tied = ada.observe(service, "p99", 212, "ms", method="wrk", files=FILES)
    threads = [ada.add(title).id for title in ("Tune it", "Tune it further")]
    ada.status(ada.claim([f"thread:{each}" for each in threads]), "working", cites=[tied, ran(ada)])
    assert (tied.standing, ada.invalidated_threads().items) == ("uncertified", [])
    ada.change_apparatus(service, certified_version="v2")
    assert ada.observation(tied).standing == "invalidated"
    assert [each.id for each in ada.invalidated_threads().items] == threads[::-1]


def test_a_run_that_is_sent_again_after_its_key_has_lapsed_is_recorded_once(app):
    ada = app.join("ada")
    first = ran(ada, idempotency_key="kept-on-a-laptop")
    app.clock.move(3 * 24 * 3600)
    assert ran(ada, idempotency_key="kept-on-a-laptop") == first
    assert ran(app.join("bo"), idempotency_key="kept-on-a-laptop").id != first.id
    assert len(ada.observations().items) == 2


def test_withdrawal_hides_the_command_its_output_and_its_files(lite):
    ada = lite.join("ada")
    run = ran(ada, idempotency_key="once")
    ada.withdraw(run.seq)
    for hidden in (ada.observation(run), ran(ada, idempotency_key="once")):
        assert (hidden.withdrawn, hidden.run.passed) == (True, True)
        assert (hidden.run.command, hidden.run.output, hidden.measurement, hidden.files) == (None,) * 4
    with pytest.raises(NotFound):
        ada.observed_files(run)


@pytest.mark.parametrize(
    ("wrong", "refusal"),
    [
        ({"output": "ghp_" + "a1B2" * 9}, SecretDetected),
        ({"output": "x" * 4001}, Invalid),
        ({"started_at": "soon"}, Invalid),
        ({"files": replace(FILES, paths=("../elsewhere",))}, Invalid),
        ({"files": replace(FILES, commit="--output=" + "a" * 40)}, Invalid),
    ],
)
def test_a_bad_record_is_refused(lite, wrong, refusal):
    with pytest.raises(refusal):
        ran(lite.admin, **wrong)


def test_resume_stays_small_and_keeps_the_end_of_the_latest_output(lite):
    ada, long = lite.join("ada"), replace(FILES, paths=tuple(f"{'p' * 400}{n}" for n in range(100)))
    runs = []
    for _ in range(20):
        lite.clock.move(1)
        runs.append(ran(ada, "x" * 2000, output="noise\n" * 600 + "3 passed", files=long, changed=["c" * 500] * 20))
    thread = ada.post(HANDOFF, cites=[each.id for each in runs])
    assert len(lite.http().get(f"/api/threads/{thread.id}/resume").content) < 8000
    kept = ada.resume(thread.id).evidence[0]
    assert (kept.id, kept.run.output.endswith("3 passed")) == (runs[-1].id, True)


def test_a_cited_run_is_evidence_for_the_judge(lite):
    ada = lite.join("ada")
    bare = (
        "Goal: stop the billing worker from retrying declined cards. Done: I fixed the retry loop and the tests pass. "
        "Still open: refunds are retried too. Nothing that I tried has failed. "
        "Next step: add a case for refunds to the classifier. Progress means one attempt for a declined refund."
    )
    assert ada.check(bare).outcome == "reject"
    assert ada.check(bare, cites=ran(ada).id).outcome == "accept"
