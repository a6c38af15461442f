"""The benchmark runs, counts truly, and can fail. Nothing here depends on how fast anything is."""

import pytest

from tests.bench import attest, etcd, planning, run
from tests.bench.handoffs import handoff
from tests.bench.nodes import Passdown
from tests.bench.report import Target
from tests.bench.systems import Unfaithful
from tests.support.shared import unavailable


@pytest.fixture
def with_etcd():
    if not etcd.installed():
        unavailable("etcd is not installed, so the benchmark's tests did not run")


@pytest.mark.usefixtures("with_etcd", "cluster")
def test_a_short_run_reports_every_load_and_fails_exactly_if_a_target_is_missed(capsys, monkeypatch):
    monkeypatch.setattr(run.side_by_side, "IDLE_SUBSCRIBERS", 5)
    status = run.main(["--rounds=1", "--seconds=0.01", "--minutes=0.001", "--events=1500"])
    printed = capsys.readouterr().out
    for load in run.side_by_side.LOADS.values():
        assert printed.count(f"| {load} | 1 |") == printed.count(f"| {load} | 64 |") == 2
    assert printed.count("| met |") + printed.count("| MISSED") == 24
    assert status == ("MISSED" in printed)


@pytest.mark.parametrize("miscount", [lambda seqs: seqs.pop(), lambda seqs: seqs.append(max(seqs) + 1)])
def test_a_log_with_more_or_less_than_was_acknowledged_is_noticed(tmp_path, miscount):
    with Passdown(tmp_path / "home") as system:
        result = system.measure("contend", 16, 0.05)
        assert len(system.acknowledged["lease.granted"]) == len(result.latencies)
        assert result.refused >= 1
        system.verify()
        miscount(system.acknowledged["lease.released"])
        with pytest.raises(Unfaithful, match=r"lease\.released"):
            system.verify()


@pytest.mark.usefixtures("with_etcd")
def test_a_key_that_etcd_acknowledged_and_lacks_is_noticed(tmp_path):
    with etcd.Etcd(tmp_path / "etcd") as system:
        system.measure("claim", 4, 0.05)
        system.verify()
        system._http.post("/v3/kv/deleterange", json={"key": "AA==", "range_end": "AA=="}).raise_for_status()
        with pytest.raises(Unfaithful):
            system.verify()


def test_a_target_is_judged_by_the_median_of_its_rounds():
    assert [Target("", [0.1, 1.0, 1.1], least=bound).met for bound in (1, 1.01)] == [True, False]
    assert [Target("", [1, 2, 9], most=bound).met for bound in (2, 1.99)] == [True, False]


def test_a_miss_that_rounds_to_its_target_shows_more_digits():
    assert Target("", [0.998], least=1).row[1:] == ("1.00", "at least 1", "MISSED (0.9980)")


def test_posts_have_150_words_and_differ():
    posts = [handoff() for _ in range(100)]
    assert {len(post.split()) for post in posts} == {150}
    assert len(set(posts)) == 100


def test_the_planning_benchmark_runs_and_fails_if_a_target_is_missed(capsys, monkeypatch):
    monkeypatch.setattr(planning, "RENEWAL_TARGET_MS", 0)
    assert planning.main(["--small=110", "--large=120", "--dependants=5", "--requests=1", "--finishes=1"]) == 1
    assert capsys.readouterr().out.count("ms, ratio") == 4


def test_the_benchmark_of_attest_runs_and_fails_if_its_target_is_missed(capsys, monkeypatch):
    monkeypatch.setattr(attest, "TARGET_SECONDS", 0)
    assert attest.main(["--files=30", "--rounds=1"]) == 1
    assert "30 files, 1 rounds: attest adds" in capsys.readouterr().out
